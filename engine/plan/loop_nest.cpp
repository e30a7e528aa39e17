#include "engine/plan/loop_nest.h"

#include <algorithm>
#include <utility>

#include "engine/backends/cpu/register_slots.h"
#include "engine/base/settings.h"

namespace ndc {
namespace {

ArrayType part_read(const Input& input, const Shape& loop) {
  return {input.source->type().dtype, varying_shape(input.map, loop)};
}

}  // namespace

Layout Fusion::layout() const {
  std::vector<const Input*> by_size;
  for (const Input& input : inputs) {
    const ArrayType part = part_read(input, shape);
    if (part.shape == shape || part.nbytes() > largest_small_operand) by_size.push_back(&input);
  }
  std::stable_sort(by_size.begin(), by_size.end(), [&](const Input* left, const Input* right) {
    return part_read(*left, shape).nbytes() > part_read(*right, shape).nbytes();
  });

  const int ndim = static_cast<int>(shape.size());
  Layout result{c_order(ndim), Shape(ndim, 1), Shape(ndim, 1)};
  for (const Input* input : by_size) {
    const Layout wanted = loop_layout(input->map, ndim, input->source->layout());
    if (input == by_size.front()) result.order = wanted.order;
    result.accommodate(wanted);
  }
  return result;
}

ReadCost Fusion::cost() const {
  ReadCost total;
  Index tiles_per_element = 0;
  for (const Input& input : inputs) {
    ReadCost read = input.source->cost();
    const ArrayType part = part_read(input, shape);
    if (part.shape != shape && part.size() <= settings().block_elements) {
      read.fixed += part.size() * std::exchange(read.per_element, 0) + part.nbytes();
    } else {
      tiles_per_element += itemsize(part.dtype);
    }
    total.alternate_with(read);
  }
  total.per_element += tiles_per_element;
  total.fixed += (std::ssize(inputs) + RegisterSlots(program).count) * max_itemsize *
                 std::min(settings().block_elements, element_count(shape));
  return total;
}

bool Fusion::has_only_materialized_inputs() const {
  return std::ranges::all_of(inputs,
                             [](const Input& input) { return input.source->is_materialized(); });
}

bool Fusion::is_worth_threads() const {
  return !has_only_materialized_inputs() ||
         element_count(shape) > 4 * settings().tile_bytes / bytes_per_element();
}

Index Fusion::bytes_per_element() const {
  Index bytes = cost().per_element;
  for (const Instruction& instruction : program.instructions) {
    if (contains(program.outputs, instruction.result))
      bytes += itemsize(program.registers[instruction.result]);
  }
  return std::max(bytes, itemsize(output_dtype(0)));
}

}  // namespace ndc
