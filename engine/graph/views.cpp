#include "engine/graph/views.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/placement.h"
#include "engine/graph/scalars.h"

namespace ndc::graph {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

NodePtr rearranged(const NodePtr& array, Shape shape) {
  if (array->as<op::Reshape>()) return rearranged(array->operands()[0], std::move(shape));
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

}  // namespace

NodePtr view(const NodePtr& array, Shape shape, IndexMap map) {
  if (const auto* inner = array->as<op::View>()) {
    return view(array->operands()[0], std::move(shape), compose(inner->map, map));
  }
  if (shape == array->shape() && map == broadcast_map(shape, array->ndim())) return array;
  if (shape.empty() && resident_elements(*array) != nullptr) {
    Shape position(map.size());
    std::transform(map.begin(), map.end(), position.begin(), std::mem_fn(&AxisMap::start));
    return scalar_leaf(array->dtype(), resident_element(*array, position));
  }
  return make_node({array->dtype(), std::move(shape)}, op::View{std::move(map)}, {array});
}

NodePtr broadcast_to(const NodePtr& array, const Shape& shape) {
  const Shape& from = array->shape();
  const auto stretches = [](Index length, Index target) { return length == target || length == 1; };
  if (from.size() > shape.size() ||
      !std::equal(from.rbegin(), from.rend(), shape.rbegin(), stretches)) {
    throw Error("shape {} does not broadcast to {}", from, shape);
  }
  if (shape == from) return array;
  const Placement old = placement_of(*array);
  Strides strides(shape.size());
  for (std::size_t back = 1; back <= from.size(); ++back)
    strides[shape.size() - back] =
        from[from.size() - back] == 1 ? 0 : old.strides[from.size() - back];
  return placed(view(array, shape, broadcast_map(from, static_cast<int>(shape.size()))),
                {std::move(strides), old.is_in_file});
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
  const Placement old = placement_of(*array);
  return placed(view(array, permuted(array->shape(), order), std::move(map)),
                {permuted(old.strides, order), old.is_in_file});
}

Shape resolved_shape(const Shape& from, Shape shape) {
  const auto is_unknown = [](Index length) { return length < 0; };
  if (std::count_if(shape.begin(), shape.end(), is_unknown) > 1) {
    throw Error("shape {} has more than one unknown length", shape);
  }
  const Index size = element_count(from);
  const Shape given = shape;
  const auto unknown = std::find_if(shape.begin(), shape.end(), is_unknown);
  if (unknown != shape.end()) *unknown = 1;
  ArrayType{DType::boolean, shape}.validate();
  const Index known = element_count(shape);
  if (unknown != shape.end() && known > 0) *unknown = size / known;
  if (element_count(shape) != size || (unknown != shape.end() && known == 0)) {
    throw Error("cannot reshape {}, which has {}, to {}", from, counted(size, "element"), given);
  }
  return shape;
}

NodePtr reshape(const NodePtr& array, Shape shape) {
  if (shape == array->shape()) return array;
  shape = resolved_shape(array->shape(), std::move(shape));
  if (shape == array->shape()) return array;
  return placed(rearranged(array, shape), reshaped_placement(*array, shape));
}

NodePtr expand_dims(const NodePtr& array, Index axis) {
  Shape shape = array->shape();
  shape.insert(shape.begin() + normalize_axis(axis, array->ndim() + 1), 1);
  return reshape(array, std::move(shape));
}

NodePtr flattened(const NodePtr& array) { return reshape(array, {array->size()}); }

NodePtr flattened_as_stored(const NodePtr& array) {
  const Axes order = stride_order(*array);
  return flattened(transpose(array, {order.begin(), order.end()}));
}

NodePtr with_ndim(const NodePtr& array, int ndim) {
  Shape shape = array->shape();
  shape.insert(shape.begin(), std::max(ndim - array->ndim(), 0), 1);
  return reshape(array, std::move(shape));
}

NodePtr along_axis(const NodePtr& array, int axis, int ndim) {
  Shape shape(ndim, 1);
  shape[axis] = array->size();
  return reshape(array, std::move(shape));
}

NodePtr swap_axes(const NodePtr& array, Index first, Index second) {
  Axes order = c_order(array->ndim());
  const int one = normalize_axis(first, array->ndim());
  std::swap(order[one], order[normalize_axis(second, array->ndim())]);
  return transpose(array, {order.begin(), order.end()});
}

NodePtr move_axis(const NodePtr& array, Index from, Index to) {
  const int moved = normalize_axis(from, array->ndim());
  Axes order = other_axes({moved}, array->ndim());
  order.insert(order.begin() + normalize_axis(to, array->ndim()), moved);
  return transpose(array, {order.begin(), order.end()});
}

NodePtr merge_last(const NodePtr& array, const Axes& axes) {
  Axes order = other_axes(axes, array->ndim());
  Shape shape = permuted(array->shape(), order);
  shape.push_back(element_count(permuted(array->shape(), axes)));
  order.insert(order.end(), axes.begin(), axes.end());
  return reshape(transpose(array, {order.begin(), order.end()}), std::move(shape));
}

NodePtr stack(std::vector<NodePtr> parts, Index axis) {
  for (const NodePtr& part : parts) {
    if (part->shape() != parts.front()->shape())
      throw Error("shapes {} and {} differ, so they cannot be stacked", parts.front()->shape(),
                  part->shape());
  }
  for (NodePtr& part : parts) part = expand_dims(part, axis);
  return concatenate(std::move(parts), axis);
}

std::vector<NodePtr> broadcast_together(std::vector<NodePtr> arrays) {
  Shape shape;
  for (const NodePtr& array : arrays) shape = broadcast_shapes(shape, array->shape());
  for (NodePtr& array : arrays) array = broadcast_to(array, shape);
  return arrays;
}

NodePtr concatenate(std::vector<NodePtr> parts, Index given_axis) {
  if (parts.empty()) throw Error("there are no arrays to join");
  ArrayType type = parts.front()->type();
  if (type.ndim() == 0)
    throw Error("scalars have no axis to be joined along").hint("use stack or hstack");
  const int axis = normalize_axis(given_axis, type.ndim());
  const Axes others = other_axes({axis}, type.ndim());
  type.shape[axis] = 0;
  for (const NodePtr& part : parts) {
    if (part->ndim() != type.ndim() ||
        permuted(part->shape(), others) != permuted(type.shape, others)) {
      throw Error("shapes {} and {} cannot be joined along axis {}", parts.front()->shape(),
                  part->shape(), axis)
          .hint("all their other lengths must be equal");
    }
    type.dtype = promote(type.dtype, part->dtype());
    if (__builtin_add_overflow(type.shape[axis], part->shape()[axis], &type.shape[axis])) {
      throw Error("the joined array is too large: its size does not fit in 64 bits");
    }
  }
  std::erase_if(parts, [](const NodePtr& part) { return part->size() == 0; });
  for (NodePtr& part : parts) part = cast(part, type.dtype);
  if (parts.size() == 1) return parts.front();
  return make_node(std::move(type), op::Concatenate{axis}, std::move(parts));
}

}  // namespace ndc::graph
