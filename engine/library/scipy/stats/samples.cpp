#include "engine/library/scipy/stats/samples.h"

#include "engine/algorithms/gather/gather_along.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"

namespace ndc::library::stats {

bool omits_nan(const Arguments& given, const NodePtr& array) {
  enum Policy : std::uint8_t { propagate, omit, raise };
  if (!given.has("nan_policy")) return false;
  const std::size_t policy = given.choice("nan_policy", "propagate omit raise");
  if (!has_nan(array->dtype())) return false;
  if (policy == raise && exec::holds_anywhere(is_nan(array)))
    throw given.error("nan_policy", "the input has a NaN");
  return policy == omit;
}

Samples::Samples(const Arguments& given, std::vector<NodePtr> arrays)
    : arrays_(broadcast_together(std::move(arrays))),
      dtype_(inexact_dtype(promote(arrays_.front()->dtype(), arrays_.back()->dtype()))),
      keeps_axes_(given.flag("keepdims")) {
  for (NodePtr& array : arrays_) {
    array = with_ndim(array, 1);
    if (omits_nan(given, array))
      options_.where = omits() ? options_.where & ~is_nan(array) : ~is_nan(array);
  }
  axes_ = given.axes(array());
  options_.axes = Shape(axes_.begin(), axes_.end());
  options_.keepdims = true;
}

NodePtr Samples::rows() const {
  Axes as_stored = stride_order(*array());
  std::erase_if(as_stored, [&](int axis) { return !contains(axes_, axis); });
  return merge_last(array(), as_stored);
}

NodePtr Samples::count() const {
  if (omits())
    return in_double_precision(reduce_sum(options_.where, {options_.axes, options_.keepdims}));
  return full({DType::float64, reduced_shape(array()->shape(), options_)},
              Int128{element_count(permuted(array()->shape(), axes_))});
}

NodePtr Samples::sum(const NodePtr& terms) const { return reduce_sum(terms, options_); }

NodePtr Samples::mean(const NodePtr& terms) const { return reduce_mean(terms, options_); }

NodePtr Samples::variance(const NodePtr& terms, double ddof) const {
  ReduceOptions options = options_;
  options.ddof = ddof;
  return where(less(ddof, count()), reduce_var(terms, options), not_a_number);
}

NodePtr Samples::range(const NodePtr& terms) const {
  ReduceOptions options = options_;
  options.initial = Number(-infinite);
  return reduce_max(terms, options) + reduce_max(-terms, options);
}

NodePtr Samples::from_rows(const NodePtr& statistic) const {
  return reshape(statistic, reduced_shape(array()->shape(), options_));
}

NodePtr Samples::shaped(const NodePtr& statistic) const {
  if (keeps_axes_) return statistic;
  return reshape(statistic, permuted(statistic->shape(), other_axes(axes_, statistic->ndim())));
}

TrimmedSamples::TrimmedSamples(const Samples& samples, double fraction) {
  const NodePtr rows = samples.rows();
  const Index length = rows->length(-1);
  if (length == 0) {
    count = mean = winsorized_squares = samples.count() * not_a_number;
    return;
  }
  // NaNs sort last, and so lie past the count of a sample that omits them.
  const NodePtr ordered = in_double_precision(sorted(rows));
  const NodePtr all = reshape(samples.count(), with_length(rows->shape(), rows->ndim() - 1, 1));
  const NodePtr cut = each("floor", all * fraction);
  const auto value_at = [&](const NodePtr& rank) {
    return gather_along(ordered, rows->ndim() - 1,
                        cast(clipped(rank, 0, length - 1), DType::int64));
  };
  const auto sum_between = [&](const NodePtr& terms, const Term& first, const Term& end) {
    const NodePtr ranks = counting(length);
    return reduce_sum(where(less_equal(first, ranks) & less(ranks, end), terms, 0),
                      along(-1, true));
  };
  const NodePtr left = where(is_nan(value_at(all - 1)), not_a_number, all - 2 * cut);
  const NodePtr winsorized = clipped(ordered, value_at(cut), value_at(all - cut - 1));
  count = samples.from_rows(left);
  mean = samples.from_rows(sum_between(ordered, cut, all - cut) / left);
  winsorized_squares = samples.from_rows(
      sum_between(each("square", winsorized - sum_between(winsorized, 0, all) / all), 0, all));
}

}  // namespace ndc::library::stats
