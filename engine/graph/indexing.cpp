#include "engine/graph/indexing.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/core/error.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/views.h"

namespace ndc {
namespace {

struct Selection {
  Shape shape;
  IndexMap map;

  void add_slice(const Slice& slice, Index length) {
    const Interval range = slice.within(length);
    map.push_back(
        AxisMap::along(static_cast<int>(shape.size()), range.count, range.start, range.step));
    shape.push_back(range.count);
  }

  void add_position(Index position, Index length) {
    require_in_bounds(position, std::ssize(map), length);
    map.push_back({position < 0 ? position + length : position});
  }
};

template <class Kind>
Index count_of(const std::vector<Subscript>& subscripts) {
  return std::count_if(subscripts.begin(), subscripts.end(),
                       [](const Subscript& item) { return std::holds_alternative<Kind>(item); });
}

Selection select(const Shape& shape, std::vector<Subscript> subscripts) {
  const Index indexed = count_of<Index>(subscripts) + count_of<Slice>(subscripts);
  if (indexed > std::ssize(shape)) {
    throw Error("too many indices: {} for an array of shape {}", indexed, shape);
  }
  const Index ellipses = count_of<Ellipsis>(subscripts);
  if (ellipses > 1) throw Error("an index can have only one '...'");
  if (ellipses == 0) subscripts.emplace_back(Ellipsis{});

  Selection selection;
  const auto next_length = [&] { return shape[selection.map.size()]; };
  for (const Subscript& item : subscripts) {
    if (const auto* position = std::get_if<Index>(&item)) {
      selection.add_position(*position, next_length());
    } else if (const auto* slice = std::get_if<Slice>(&item)) {
      selection.add_slice(*slice, next_length());
    } else if (std::holds_alternative<NewAxis>(item)) {
      selection.shape.push_back(1);
    } else {
      for (Index left = std::ssize(shape) - indexed; left > 0; --left) {
        selection.add_slice({}, next_length());
      }
    }
  }
  return selection;
}

}  // namespace

void require_in_bounds(Int128 position, Index axis, Index length) {
  if (position < -length || position >= length) {
    throw Error("index {} is out of bounds for axis {}, which has length {}",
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
  Selection selection = select(array->shape(), subscripts);
  return view(array, std::move(selection.shape), std::move(selection.map));
}

NodePtr with_assigned(const NodePtr& array, const std::vector<Subscript>& subscripts,
                      const NodePtr& value) {
  const Selection selection = select(array->shape(), subscripts);
  const NodePtr filled = fitted_to(cast(value, array->dtype()), selection.shape);
  if (filled->size() == 0) return array;

  // The patch has the array's axes and runs forward along each of them.
  Region region = operand_region(selection.map, whole_region(selection.shape));
  IndexMap inverse(selection.shape.size());
  for (int axis = 0; axis < array->ndim(); ++axis) {
    const AxisMap& entry = selection.map[axis];
    if (entry.axis == AxisMap::fixed) continue;
    inverse[entry.axis] =
        entry.step > 0 ? AxisMap{0, 1, axis} : AxisMap{region[axis].count - 1, -1, axis};
  }
  NodePtr patch = view(filled, shape_of(region), std::move(inverse));
  if (patch->shape() == array->shape()) return patch;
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

}  // namespace ndc
