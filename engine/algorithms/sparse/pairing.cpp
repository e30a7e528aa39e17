#include "engine/algorithms/sparse/pairing.h"

#include <algorithm>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"
#include "engine/storage/stored_array.h"

namespace ndc::algorithms {
namespace {

constexpr std::string_view pairing = "pairing the elements of sparse arrays";

/// The positions of `pattern`, as those of the array of `shape` that broadcasts to it.
SparseArray seen_from(const Shape& shape, const SparseArray& pattern) {
  SparseArray seen{shape,
                   {pattern.positions.end() - std::ssize(shape), pattern.positions.end()},
                   pattern.values,
                   pattern.is_ordered && shape == pattern.shape};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) seen.positions[axis] = zeros({DType::int64, {pattern.count()}});
  }
  return seen;
}

}  // namespace

SparseArray with_positions_of_both(const SparseArray& first, const SparseArray& second) {
  if (first.positions == second.positions) return first;
  const SourcePtr left = exec::resident_source(in_c_order(first).flat_positions(), pairing);
  const SourcePtr right = exec::resident_source(in_c_order(second).flat_positions(), pairing);
  const auto* const from_left = reinterpret_cast<const Index*>(left->resident());
  const auto* const from_right = reinterpret_cast<const Index*>(right->resident());
  const auto merged = std::make_shared<StoredArray>(
      ArrayType{DType::int64, {first.count() + second.count()}}, "memory", pairing);
  merged->allocate();
  auto* const out = reinterpret_cast<Index*>(merged->data());
  const Index count = std::set_union(from_left, from_left + first.count(), from_right,
                                     from_right + second.count(), out) -
                      out;
  const NodePtr flat = slice_along(make_leaf(merged), 0, 0, count);
  SparseArray both{first.shape, unraveled(flat, first.shape), zeros({DType::boolean, {count}})};
  exec::compute(both.positions);
  return both;
}

NodePtr elements_at(const SparseArray& array, const SparseArray& pattern) {
  if (array.positions == pattern.positions) return array.values;
  if (array.count() == 0) return zeros({array.values->dtype(), {pattern.count()}});
  const SparseArray ordered = in_c_order(array);
  const SparseArray seen = seen_from(array.shape, pattern);
  const NodePtr known = ordered.flat_positions();
  const NodePtr wanted = seen.flat_positions();
  exec::compute({&known, 1});
  const Indices nearest{
      {0},
      {each("minimum", insertion_points(known, wanted, Side::left), array.count() - 1)},
      0,
      seen.is_ordered};
  exec::compute(nearest.positions);
  return where(equal(gather(known, nearest), wanted), gather(ordered.values, nearest),
               Number(false));
}

NodePtr elements_at(const NodePtr& array, const SparseArray& pattern) {
  if (array->size() == 1) return broadcast_to(reshape(array, {}), {pattern.count()});
  const SparseArray seen = seen_from(array->shape(), pattern);
  return gather(array, {c_order(array->ndim()), seen.positions, 0, seen.is_ordered});
}

}  // namespace ndc::algorithms
