#include "engine/backends/cpu/compiled_fold.h"

#include <algorithm>

#include "engine/backends/cpu/block_loop.h"
#include "engine/backends/cpu/operands.h"
#include "engine/plan/costs.h"

namespace ndc::cpu {
namespace {

/// The box, or a copy in which the elements along `row` follow one another. `shape` is 1 where the
/// operand stands still.
ConstBox with_dense_rows(const ConstBox& box, Index size, Shape shape, const Shape& row,
                         const Axes& order, ScratchFrame& frame) {
  if (same_strides(row, box.strides, dense_strides(row, order, size))) return box;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = std::max(shape[axis], row[axis]);
  Box copy{frame.take(element_count(shape) * size), dense_strides(shape, order, size)};
  copy_box(shape, size, copy, box);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == 1) copy.strides[axis] = 0;
  return {copy.data, std::move(copy.strides)};
}

Index offset_of(const Shape& position, const Strides& strides) {
  Index offset = 0;
  for (std::size_t axis = 0; axis < position.size(); ++axis)
    offset += position[axis] * strides[axis];
  return offset;
}

}  // namespace

CompiledFold::CompiledFold(jit::LoweredFold lowered, const Settings& settings)
    : fold_(std::move(lowered)),
      result_size_(itemsize(fold_.program.steps()[fold_.program.outputs()[0]].dtype)),
      program_(std::move(fold_.program), fold_.work, settings) {}

bool CompiledFold::run(const Region& region, const Axes& order, std::byte* out) const {
  Region whole = whole_region(fold_.shape);
  std::ranges::copy(region, whole.begin());
  const Shape shape = shape_of(whole);
  Axes whole_order = other_axes(order, static_cast<int>(shape.size()));
  whole_order.insert(whole_order.end(), order.begin(), order.end());

  // One call of the code computes a row: the last axis if that is long, and otherwise everything.
  Shape row(shape.size(), 1);
  Shape rows = shape_of(region);
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const bool is_first = element_count(row) == 1;
    row[*axis] = std::exchange(rows[*axis], 1);
    if (is_first && row[*axis] >= long_row) break;
  }
  const Index length = element_count(row);
  if (length < jit::MachineCode::shortest_of_any) return false;

  const auto map_of = [](const Instruction& read) {
    return read_map(read) != nullptr ? *read_map(read) : IndexMap();
  };
  const auto is_uniform = [&](const Instruction& read) {
    return element_count(varying_shape(map_of(read), row)) == 1;
  };
  std::vector<bool> uniform;
  uniform.reserve(fold_.inputs.size());
  for (const auto& input : fold_.inputs) uniform.push_back(is_uniform(fold_.reads[input.read]));
  const double share = static_cast<double>(element_count(shape_of(region))) /
                       static_cast<double>(element_count(permuted(fold_.shape, order)));
  const auto code = program_.code_for(uniform, share * fold_.work);
  if (!code || length < code->shortest()) return false;

  ScratchFrame frame;
  std::vector<ConstBox> boxes;
  boxes.reserve(fold_.reads.size());
  for (const Instruction& read : fold_.reads) {
    const ConstBox box = operand_box(read, whole, boxes.size(), frame);
    boxes.push_back(is_uniform(read) ? box
                                     : with_dense_rows(box, itemsize(read.dtype),
                                                       varying_shape(map_of(read), shape), row,
                                                       whole_order, frame));
  }
  std::vector<Index> loops;
  for (const int axis : fold_.loop_axes) {
    loops.push_back(shape[axis]);
    for (const auto& input : fold_.inputs) loops.push_back(boxes[input.read].strides[axis]);
  }

  const Strides out_strides = dense_strides(shape_of(region), order, result_size_);
  std::vector<const std::byte*> inputs(fold_.inputs.size());
  Shape position(rows.size());
  do {
    std::ranges::transform(fold_.inputs, inputs.begin(), [&](const auto& input) {
      const ConstBox& box = boxes[input.read];
      const std::byte* start = box.data + offset_of(position, box.strides);
      for (const auto& [axis, place] : input.positions) start += place * box.strides[axis];
      return start;
    });
    std::byte* const output = out + offset_of(position, out_strides);
    if (!code->run({inputs.data(), &output, loops.data()}, length)) return false;
  } while (advance(position, rows));
  return true;
}

}  // namespace ndc::cpu
