#include "engine/backends/device/products.h"

#include <algorithm>

#include "engine/backends/device/source/map_kernel.h"

namespace ndc::device {
namespace {

/// BLAS counts in 32 bits.
constexpr Index longest_for_blas = Index{1} << 30;

/// A stack of matrices along two of the loop's axes, copied if BLAS cannot take it where it lies.
DeviceBox as_matrices(Device& device, const DeviceBox& box, Shape shape, int first, int second) {
  const auto is_dense_along = [&](int inner, int outer) {
    return box.strides[inner] == 1 && box.strides[outer] >= shape[inner] &&
           box.strides[outer] <= longest_for_blas;
  };
  const auto goes_back = [](Index stride) { return stride < 0; };
  if ((is_dense_along(first, second) || is_dense_along(second, first)) &&
      std::ranges::none_of(box.strides, goes_back))
    return box;
  const Axes others = other_axes({first, second}, static_cast<int>(shape.size()));
  for (const int axis : others)
    if (box.strides[axis] == 0) shape[axis] = 1;
  Axes order = others;
  order.insert(order.end(), {first, second});
  DeviceBox dense = allocate_box(device, {box.dtype, shape}, order);
  copy(device, shape, dense, box);
  for (const int axis : others)
    if (shape[axis] == 1) dense.strides[axis] = 0;
  return dense;
}

}  // namespace

void run_matrix_product(Device& device, const SourcePtr& left, const SourcePtr& right,
                        bool is_for_float16, const Target& target, const Settings& settings) {
  const ArrayType& type = left->type();
  const int depth = type.ndim();
  const Shape shape =
      followed_by(without_last(type.shape), {right->type().shape.back(), type.shape.back()});
  IndexMap of_left = broadcast_map(type.shape, depth);
  IndexMap of_right = broadcast_map(right->type().shape, depth);
  of_left[depth - 1] = of_right[depth - 2] = AxisMap::along(depth, shape[depth]);
  const LoopNest nest{shape,
                      {{type.dtype, ir::Load{left, of_left}},
                       {type.dtype, ir::Load{right, of_right}},
                       {type.dtype, ir::Apply{{&ufunc_named("multiply")}, {0, 1}}}},
                      {2}};
  // Integers wrap on purpose here, and without a place there is no warning.
  const op::Reduce sum{{Reduction::Kind::sum}, {depth}, {}};
  run_pass(device, {nest, whole_region(shape), nest.outputs, {&sum, 1}, true, is_for_float16},
           {&target, 1}, settings);
}

bool suits_blas(Device& device, const ArrayType& loop) {
  // Smaller ones would not repay loading it, and with a vector the memory is the limit anyway.
  const std::span sides = std::span(loop.shape).last(3);
  const Index thinnest = std::min(sides[0], sides[1]);
  // One call takes the last axis of the stack.
  const Index count = loop.ndim() > 3 && thinnest >= 16 ? loop.shape[loop.ndim() - 4] : 1;
  return is_inexact(loop.dtype) && thinnest >= 8 &&
         count * sides[0] * sides[1] * sides[2] >= Index{1} << 18 && sides[1] <= longest_for_blas &&
         device.has_blas();
}

Shape product_block(Shape block, bool uses_blas,
                    const std::function<double(const Shape&)>& fullness) {
  // BLAS adds in the operands' precision, so a long sum is made of shorter ones.
  constexpr Index deepest = 16384;
  if (uses_blas) block.back() = ceil_div(block.back(), ceil_div(block.back(), deepest));
  while (element_count(block) > 1 && fullness(block) > 1) {
    const auto sides = block.end() - 3;
    auto cut = std::find_if(block.begin(), sides, [](Index length) { return length > 1; });
    if (cut == sides) cut = std::max_element(sides, block.end());
    *cut = ceil_div(*cut, 2);
  }
  return block;
}

void multiply(Device& device, const Binding& batch, bool adds_to_result, bool is_for_float16) {
  const Shape& shape = batch.shape;
  const int depth = static_cast<int>(shape.size()) - 1;
  const int columns = depth - 1;
  const int rows = depth - 2;
  const DeviceBox left = as_matrices(device, batch.inputs[0], shape, rows, depth);
  const DeviceBox right = as_matrices(device, batch.inputs[1], shape, depth, columns);
  const DeviceBox& result = batch.outputs[0];
  // One call takes the last axis of the stack.
  const Shape calls = without_last(shape, std::min(4, depth + 1));
  Shape call(calls.size());
  const auto matrices = [&](const DeviceBox& box, int first, int second) {
    Index offset = box.offset;
    for (std::size_t axis = 0; axis < call.size(); ++axis) offset += call[axis] * box.strides[axis];
    return MatrixProducts::Matrices{box.memory->handle, offset,
                                    rows > 0 ? box.strides[rows - 1] : 0, box.strides[first],
                                    box.strides[second]};
  };
  do {
    device.multiply({result.dtype, rows > 0 ? shape[rows - 1] : 1, shape[rows], shape[depth],
                     shape[columns], matrices(left, rows, depth), matrices(right, depth, columns),
                     matrices(result, rows, columns), adds_to_result, is_for_float16},
                    std::array{left.memory, right.memory, result.memory});
  } while (advance(call, calls));
}

}  // namespace ndc::device
