#include "engine/algorithms/sparse/sparse_reductions.h"

#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"

namespace ndc::algorithms {

SparseLanes::SparseLanes(const SparseArray& array, const Axes& reduced, bool skips_nan)
    : array_(array),
      reduced_(reduced),
      length_(element_count(permuted(array.shape, reduced))),
      lane_positions_(array.flat_positions(other_axes(reduced, array.ndim()))),
      numbering_(lane_positions_, element_count(array.shape) / length_),
      lanes_{{0}, {numbering_.numbers_of(lane_positions_)}},
      is_skipped_(skips_nan && is_inexact(values()->dtype()) ? each("isnan", values()) : nullptr) {}

NodePtr SparseLanes::sum(const NodePtr& terms) const {
  return scatter_summed({numbering_.count()}, lanes_,
                        is_skipped_ ? where(is_skipped_, Number(false), terms) : terms);
}

NodePtr SparseLanes::zero_counts() const {
  return length_ - scatter_summed({numbering_.count()}, lanes_, constant(true, DType::int64));
}

NodePtr SparseLanes::lengths() const {
  const NodePtr all = constant(Int128{length_}, DType::int64);
  return is_skipped_ ? all - scatter_summed({numbering_.count()}, lanes_, is_skipped_) : all;
}

NodePtr SparseLanes::combined(const Ufunc& ufunc, const NodePtr& terms) const {
  const DType dtype = terms->dtype();
  // Those without an identity are the extremes, which may meet an element twice.
  const NodePtr neutral =
      ufunc.info.identity == Identity::none
          ? scatter_assigned(zeros({dtype, {numbering_.count()}}), lanes_, terms)
          : reduce_regrouped(ufunc, zeros({dtype, {0}}), {.dtype = dtype});
  const bool must_skip = is_skipped_ && neutral->ndim() == 0;
  return scatter_combined(ufunc, where(zero_counts(), Number(false), neutral), lanes_,
                          must_skip ? where(is_skipped_, neutral, terms) : terms);
}

NodePtr SparseLanes::mean() const { return sum(in_double_precision(values())) / lengths(); }

NodePtr SparseLanes::variance(double ddof) const {
  const NodePtr centre = mean();
  const NodePtr squares = sum(squared_magnitude(values() - of_own_lane(centre))) +
                          zero_counts() * squared_magnitude(centre);
  return squares / each("maximum", lengths() - ddof, 0);
}

NodePtr SparseLanes::least(const NodePtr& integers) const {
  return scatter_combined(ufunc_named("minimum"),
                          full({DType::int64, {numbering_.count()}}, highest(DType::int64)), lanes_,
                          integers);
}

NodePtr SparseLanes::position_of(const Ufunc& extreme) const {
  const NodePtr best = combined(extreme, values());
  const NodePtr places = array_.flat_positions(reduced_);
  const NodePtr first_stored =
      least(where(equal(values(), of_own_lane(best)) | each("isnan", values()), places, length_));

  // Up to a lane's first gap, each value's place is its rank in the lane.
  const NodePtr order = sorting_positions(lane_positions_ * length_ + places);
  const NodePtr ranks =
      scatter_assigned(zeros(order->type()), {{0}, {order}}, counting(order->size()));
  const NodePtr first_gap = sum(equal(ranks - of_own_lane(least(ranks)), places));
  return each("minimum", first_stored, where(equal(best, 0), first_gap, length_));
}

}  // namespace ndc::algorithms
