#include "engine/graph/views.h"

#include <algorithm>
#include <utility>

#include "engine/core/error.h"

namespace ndc {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

Shape resolve_unknown_length(const ArrayType& from, Shape shape) {
  const auto is_unknown = [](Index length) { return length < 0; };
  if (std::count_if(shape.begin(), shape.end(), is_unknown) > 1) {
    throw Error("shape {} has more than one unknown length", shape);
  }
  const Shape given = shape;
  const auto unknown = std::find_if(shape.begin(), shape.end(), is_unknown);
  if (unknown != shape.end()) *unknown = 1;
  ArrayType{from.dtype, shape}.validate();
  const Index known = element_count(shape);
  if (unknown != shape.end() && known > 0) *unknown = from.size() / known;
  if (element_count(shape) != from.size() || (unknown != shape.end() && known == 0)) {
    throw Error("cannot reshape {}, which has {}, to {}", from.shape,
                counted(from.size(), "element"), given);
  }
  return shape;
}

}  // namespace

NodePtr view(const NodePtr& array, Shape shape, IndexMap map) {
  if (const auto* inner = array->as<op::View>()) {
    return view(array->operands()[0], std::move(shape), compose(inner->map, map));
  }
  if (shape == array->shape() && map == broadcast_map(shape, array->ndim())) return array;
  return make_node({array->dtype(), std::move(shape)}, op::View{std::move(map)}, {array});
}

NodePtr broadcast_to(const NodePtr& array, const Shape& shape) {
  const Shape& from = array->shape();
  const auto stretches = [](Index length, Index target) { return length == target || length == 1; };
  if (from.size() > shape.size() ||
      !std::equal(from.rbegin(), from.rend(), shape.rbegin(), stretches)) {
    throw Error("shape {} does not broadcast to {}", from, shape);
  }
  return view(array, shape, broadcast_map(from, static_cast<int>(shape.size())));
}

NodePtr transpose(const NodePtr& array) {
  const Axes reversed = fortran_order(array->ndim());
  return transpose(array, {reversed.begin(), reversed.end()});
}

NodePtr transpose(const NodePtr& array, const std::vector<Index>& axes) {
  if (std::ssize(axes) != array->ndim()) {
    throw Error("axes {} do not match an array of shape {}", axes, array->shape());
  }
  const Axes order = normalize_axes(axes, array->ndim());
  IndexMap map(order.size());
  for (int axis = 0; axis < array->ndim(); ++axis) {
    map[order[axis]] = AxisMap::along(axis, array->shape()[order[axis]]);
  }
  return view(array, permuted(array->shape(), order), std::move(map));
}

NodePtr reshape(const NodePtr& array, Shape shape) {
  shape = resolve_unknown_length(array->type(), std::move(shape));
  if (array->as<op::Reshape>()) return reshape(array->operands()[0], std::move(shape));
  if (array->size() == 0 || without_ones(shape) != without_ones(array->shape())) {
    return make_node({array->dtype(), std::move(shape)}, op::Reshape{}, {array});
  }
  IndexMap map;
  int axis = 0;
  for (const Index length : array->shape()) {
    while (length > 1 && shape[axis] == 1) ++axis;
    map.push_back(AxisMap::along(length > 1 ? axis++ : axis, length));
  }
  return view(array, std::move(shape), std::move(map));
}

NodePtr expand_dims(const NodePtr& array, Index axis) {
  Shape shape = array->shape();
  shape.insert(shape.begin() + normalize_axis(axis, array->ndim() + 1), 1);
  return reshape(array, std::move(shape));
}

NodePtr concatenate(std::vector<NodePtr> parts, int axis) {
  ArrayType type = parts.front()->type();
  type.shape[axis] = 0;
  for (const NodePtr& part : parts) {
    if (__builtin_add_overflow(type.shape[axis], part->shape()[axis], &type.shape[axis])) {
      throw Error("the joined array is too large: its size does not fit in 64 bits");
    }
  }
  std::erase_if(parts, [](const NodePtr& part) { return part->size() == 0; });
  if (parts.size() == 1) return parts.front();
  return make_node(std::move(type), op::Concatenate{axis}, std::move(parts));
}

}  // namespace ndc
