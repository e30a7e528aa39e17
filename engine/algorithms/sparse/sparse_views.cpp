#include "engine/algorithms/sparse/sparse_views.h"

#include <algorithm>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/repeats.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/scalars.h"
#include "engine/graph/views.h"
#include "engine/storage/groups/structure.h"

namespace ndc::algorithms {
namespace {

/// Drops the entries before and after some rows by searching, so that a loop over rows is linear.
SparseArray near_rows(SparseArray array, const Interval& rows) {
  const auto* const first = reinterpret_cast<const Index*>(resident_elements(*array.positions[0]));
  if (!array.is_ordered || first == nullptr) return array;
  const Index* const last = first + array.count();
  const Index start = std::lower_bound(first, last, std::min(rows.start, rows.last())) - first;
  const Index stop = std::upper_bound(first, last, std::max(rows.start, rows.last())) - first;
  for (NodePtr& positions : array.positions) positions = slice_along(positions, 0, start, stop);
  return array.with_values(slice_along(array.values, 0, start, stop));
}

SparseArray without_entries(const Shape& shape, DType dtype) {
  return {shape, Positions(shape.size(), index_array({})), zeros({dtype, {0}})};
}

}  // namespace

SparseArray select(const SparseArray& array, const Selection& selection) {
  if (element_count(selection.shape) == 0)
    return without_entries(selection.shape, array.values->dtype());
  const CurrentSpan cannot_wrap({});
  SparseArray part = near_rows(array, selection.parts[0].positions);
  NodePtr is_chosen;
  int last_target = AxisMap::fixed;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const auto& [range, target] = selection.parts[axis];
    const Index step = range.count > 1 ? range.step : 1;
    NodePtr& positions = part.positions[axis];
    const NodePtr offsets = range.start == 0 ? positions : positions - range.start;
    positions = step == 1 ? offsets : each("floor_divide", offsets, step);
    if (range.count > 1) {
      part.is_ordered = part.is_ordered && step > 0 && target > last_target;
      last_target = target;
    }
    if (range.count == array.shape[axis]) continue;
    NodePtr is_inside = less_equal(0, positions) & less(positions, range.count);
    if (step != 1) is_inside = is_inside & equal(positions * step, offsets);
    is_chosen = is_chosen ? is_chosen & is_inside : is_inside;
  }
  if (is_chosen) part = entries_where(part, is_chosen);
  Positions positions(selection.shape.size(), zeros({DType::int64, {part.count()}}));
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (selection.parts[axis].axis != AxisMap::fixed)
      positions[selection.parts[axis].axis] = part.positions[axis];
  }
  return {selection.shape, std::move(positions), part.values, part.is_ordered};
}

SparseArray transpose(const SparseArray& array, const Axes& order) {
  Positions positions;
  for (const int axis : order) positions.push_back(array.positions[axis]);
  return {permuted(array.shape, order), std::move(positions), array.values,
          array.is_ordered && order == c_order(array.ndim())};
}

SparseArray reshape(const SparseArray& array, const Shape& shape) {
  if (shape == array.shape) return array;
  return {shape, unraveled(array.flat_positions(), shape), array.values, array.is_ordered};
}

SparseArray broadcast_to(const SparseArray& array, const Shape& shape) {
  validate_sparse_shape(shape);
  SparseArray result = array;
  result.shape.insert(result.shape.begin(), shape.size() - array.shape.size(), 1);
  result.positions.insert(result.positions.begin(), shape.size() - array.shape.size(),
                          zeros({DType::int64, {array.count()}}));
  for (int axis = 0; axis < result.ndim(); ++axis) {
    if (result.shape[axis] == shape[axis]) continue;
    const Shape copies{shape[axis], result.count()};
    for (NodePtr& positions : result.positions)
      positions = flattened(broadcast_to(positions, copies));
    result.positions[axis] = flattened(broadcast_to(counting_along(0, copies), copies));
    result.values = flattened(broadcast_to(result.values, copies));
    result.shape[axis] = shape[axis];
    result.is_ordered = result.is_ordered && axis == 0;
  }
  return result;
}

SparseArray take(const SparseArray& array, int axis, const NodePtr& indices) {
  const Shape shape = with_length(array.shape, axis, indices->size());
  validate_sparse_shape(shape);
  const CurrentSpan cannot_wrap({});
  // Each entry appears once for each index of its position, and sorting puts those side by side.
  const NodePtr order = sorting_positions(indices);
  const NodePtr sorted_indices = gather_rows(indices, order);
  const NodePtr firsts = insertion_points(sorted_indices, array.positions[axis], Side::left);
  const NodePtr ends = insertion_points(sorted_indices, array.positions[axis], Side::right);
  exec::compute(std::array{firsts, ends});
  const NodePtr owners = repeated_positions(ends - firsts);
  const NodePtr shifts = ends - accumulate(ufunc_named("add"), ends - firsts, 0, {});
  SparseArray result = entries_at(array, owners, true);
  result.shape = shape;
  result.positions[axis] =
      gather_rows(order, counting(owners->size()) + gather_nearby(shifts, 0, owners));
  result.is_ordered =
      array.is_ordered &&
      !exec::holds_anywhere(less_equal(slice_along(indices, 0, 1), slice_along(indices, 0, 0, -1)));
  return result;
}

SparseArray concatenate(const std::vector<SparseArray>& parts, Index axis) {
  std::vector<NodePtr> models;
  std::vector<NodePtr> values;
  for (const SparseArray& part : parts) {
    models.push_back(zeros({DType::boolean, part.shape}));
    values.push_back(part.values);
  }
  SparseArray result{
      concatenate(std::move(models), axis)->shape(), {}, concatenate(std::move(values), 0)};
  const int joined_axis = normalize_axis(axis, result.ndim());
  for (int next = 0; next < result.ndim(); ++next) {
    std::vector<NodePtr> pieces;
    Index offset = 0;
    for (const SparseArray& part : parts) {
      pieces.push_back(part.positions[next] + offset);
      offset += next == joined_axis ? part.shape[next] : 0;
      result.is_ordered = result.is_ordered && part.is_ordered && joined_axis == 0;
    }
    result.positions.push_back(concatenate(std::move(pieces), 0));
  }
  return result;
}

}  // namespace ndc::algorithms
