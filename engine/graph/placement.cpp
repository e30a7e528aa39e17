#include "engine/graph/placement.h"

#include <algorithm>

namespace ndc::graph {
namespace {

/// NumPy counts an empty axis as 1 here. Only a sparse array's strides can overflow.
Placement new_placement(const ArrayType& type, const Axes& order) {
  Strides strides(type.ndim());
  Index stride = itemsize(type.dtype);
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[*axis] = stride;
    __builtin_mul_overflow(stride, std::max<Index>(type.shape[*axis], 1), &stride);
  }
  return {std::move(strides)};
}

}  // namespace

Placement placement_of(const Node& array) {
  if (array.placement() != nullptr) return *array.placement();
  const auto* leaf = array.as<op::Leaf>();
  if (leaf == nullptr || leaf->source->is_generated())
    return new_placement(array.type(), c_order(array.ndim()));
  Placement placement = new_placement(array.type(), leaf->source->layout().order);
  placement.is_in_file = !leaf->source->is_materialized();
  return placement;
}

NodePtr placed(NodePtr array, Placement placement) {
  if (placement_of(*array) == placement) return array;
  if (array.use_count() > 1) {
    const auto* leaf = array->as<op::Leaf>();
    array = leaf != nullptr
                ? make_leaf(leaf->source)
                : make_node(array->type(), op::View{broadcast_map(array->shape(), array->ndim())},
                            {array});
  }
  array->place(std::make_shared<Placement>(std::move(placement)));
  return array;
}

NodePtr as_new_array(NodePtr array) {
  const auto* leaf = array->as<op::Leaf>();
  if (array->placement() == nullptr && (leaf == nullptr || leaf->source->is_materialized()))
    return array;
  const Axes order = c_order(array->ndim());
  return as_new_array(std::move(array), order);
}

NodePtr as_new_array(NodePtr array, const Axes& order) {
  Placement placement = new_placement(array->type(), order);
  return placed(std::move(array), std::move(placement));
}

Axes stride_order(const Node& array) {
  const Strides strides = placement_of(array).strides;
  Axes order = c_order(array.ndim());
  if (is_contiguous(array)) return order;
  std::stable_sort(order.begin(), order.end(), [&](int left, int right) {
    return std::abs(strides[left]) > std::abs(strides[right]);
  });
  return order;
}

bool is_contiguous(const Node& array) {
  return array.size() == 0 ||
         same_strides(array.shape(), placement_of(array).strides,
                      new_placement(array.type(), c_order(array.ndim())).strides);
}

Placement reshaped_placement(const Node& array, const Shape& shape) {
  const Placement old = placement_of(array);
  Placement result = new_placement({array.dtype(), shape}, c_order(static_cast<int>(shape.size())));
  if (is_contiguous(array)) return {result.strides, old.is_in_file};

  // From the last axis on, each new one takes its elements from a run of evenly spaced ones.
  Strides strides(shape.size());
  int next = array.ndim();
  Index left_in_run = 1;
  Index stride = 0;
  const auto next_long_axis = [&] {
    while (next > 0 && array.shape()[next - 1] == 1) --next;
    return next - 1;
  };
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    if (left_in_run == 1 && (shape[axis] > 1 || axis == std::ssize(shape) - 1)) {
      stride = old.strides[next_long_axis()];
      left_in_run = array.shape()[--next];
    }
    while (left_in_run % shape[axis] != 0) {
      if (old.strides[next_long_axis()] != stride * left_in_run) return result;
      left_in_run *= array.shape()[--next];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left_in_run /= shape[axis];
  }
  return {std::move(strides), old.is_in_file};
}

}  // namespace ndc::graph
