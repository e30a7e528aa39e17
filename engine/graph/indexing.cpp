#include "engine/graph/indexing.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/base/error.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"

namespace ndc::graph {
namespace {

template <class Kind>
Index count_of(const std::vector<Subscript>& subscripts) {
  return std::count_if(subscripts.begin(), subscripts.end(),
                       [](const Subscript& item) { return std::holds_alternative<Kind>(item); });
}

}  // namespace

IndexMap Selection::map() const {
  IndexMap entries;
  for (const auto& [positions, axis] : parts)
    entries.push_back(AxisMap::along(axis, positions.count, positions.start, positions.step));
  return entries;
}

Selection selection_of(const Shape& shape, std::vector<Subscript> subscripts) {
  const Index indexed = count_of<Index>(subscripts) + count_of<Slice>(subscripts);
  if (indexed > std::ssize(shape)) {
    throw index_error("too many indices: {} for an array of shape {}", indexed, shape);
  }
  const Index ellipses = count_of<Ellipsis>(subscripts);
  if (ellipses > 1) throw index_error("an index can have only one '...'");
  if (ellipses == 0) subscripts.emplace_back(Ellipsis{});

  Selection selection;
  const auto add_slice = [&](const Slice& slice) {
    const Interval range = slice.within(shape[selection.parts.size()]);
    selection.parts.push_back({range, static_cast<int>(selection.shape.size())});
    selection.shape.push_back(range.count);
  };
  for (const Subscript& item : subscripts) {
    if (const auto* position = std::get_if<Index>(&item)) {
      const Index length = shape[selection.parts.size()];
      require_in_bounds(*position, std::ssize(selection.parts), length);
      selection.parts.push_back({{*position < 0 ? *position + length : *position}});
    } else if (const auto* slice = std::get_if<Slice>(&item)) {
      add_slice(*slice);
    } else if (std::holds_alternative<NewAxis>(item)) {
      selection.shape.push_back(1);
    } else {
      for (Index left = std::ssize(shape) - indexed; left > 0; --left) add_slice({});
    }
  }
  return selection;
}

void require_in_bounds(Int128 position, Index axis, Index length) {
  if (position < -length || position >= length) {
    throw index_error("index {} is out of bounds for axis {}, which has length {}",
                      integer_text(position), axis, length);
  }
}

Interval Slice::within(Index length) const {
  const Index stride = std::max(step.value_or(1), -std::numeric_limits<Index>::max());
  if (stride == 0) throw Error("the step of a slice cannot be zero");
  const Index low = stride > 0 ? 0 : -1;
  const Index high = low + length;
  const auto bound = [&](const std::optional<Index>& given, Index otherwise) {
    return given ? std::clamp(*given < 0 ? *given + length : *given, low, high) : otherwise;
  };
  const Index first = bound(start, stride > 0 ? low : high);
  const Index end = bound(stop, stride > 0 ? high : low);
  const Index distance = std::max<Index>(stride > 0 ? end - first : first - end, 0);
  return {first, ceil_div(distance, std::abs(stride)), stride};
}

NodePtr subscript(const NodePtr& array, const std::vector<Subscript>& subscripts) {
  const Selection selection = selection_of(array->shape(), subscripts);
  const Placement old = placement_of(*array);
  Strides strides(selection.shape.size());
  for (int axis = 0; axis < array->ndim(); ++axis) {
    const auto& [positions, target] = selection.parts[axis];
    if (target == AxisMap::fixed) continue;
    // A step that overflows selects one element, so the stride does not matter.
    __builtin_mul_overflow(old.strides[axis], positions.count > 0 ? positions.step : 1,
                           &strides[target]);
  }
  return placed(view(array, selection.shape, selection.map()),
                {std::move(strides), old.is_in_file});
}

NodePtr with_assigned(const NodePtr& array, const std::vector<Subscript>& subscripts,
                      const NodePtr& value) {
  const Selection selection = selection_of(array->shape(), subscripts);
  const NodePtr filled = fitted_to(cast(value, array->dtype()), selection.shape);
  if (filled->size() == 0) return array;

  // The patch has the array's axes and runs forward along each of them.
  const IndexMap map = selection.map();
  Region region = operand_region(map, whole_region(selection.shape));
  IndexMap inverse(selection.shape.size());
  for (int axis = 0; axis < array->ndim(); ++axis) {
    const AxisMap& entry = map[axis];
    if (entry.axis == AxisMap::fixed) continue;
    inverse[entry.axis] =
        entry.step > 0 ? AxisMap{0, 1, axis} : AxisMap{region[axis].count - 1, -1, axis};
  }
  NodePtr patch = view(filled, shape_of(region), std::move(inverse));
  if (patch->shape() == array->shape()) return as_new_array(std::move(patch));
  return make_node(array->type(), op::Patch{std::move(region)}, {array, patch});
}

NodePtr reversed_along(const NodePtr& array, Index axis) {
  return subscript_axis(array, axis, Slice{.step = -1});
}

NodePtr slice_along(const NodePtr& array, Index axis, std::optional<Index> start,
                    std::optional<Index> stop) {
  return subscript_axis(array, axis, Slice{start, stop});
}

NodePtr cycled(const NodePtr& array, Index count) {
  if (count <= array->size()) return slice_along(array, 0, 0, count);
  return slice_along(
      flattened(broadcast_to(array, {ceil_div(count, array->size()), array->size()})), 0, 0, count);
}

NodePtr fitted_to(const NodePtr& value, const Shape& shape) {
  Shape trimmed = value->shape();
  while (trimmed.size() > shape.size() && trimmed.front() == 1) trimmed.erase(trimmed.begin());
  return broadcast_to(reshape(value, trimmed), shape);
}

NodePtr subscript_axis(const NodePtr& array, Index axis, const Subscript& item) {
  std::vector<Subscript> subscripts(normalize_axis(axis, array->ndim()), Slice{});
  subscripts.push_back(item);
  return subscript(array, subscripts);
}

}  // namespace ndc::graph
