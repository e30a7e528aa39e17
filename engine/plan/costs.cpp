#include "engine/plan/costs.h"

#include <algorithm>
#include <utility>

#include "engine/plan/register_slots.h"

namespace ndc::plan {
namespace {

/// What an instruction reads in the whole nest.
ArrayType part_read(const Instruction& instruction, const Shape& loop) {
  return {instruction.dtype, varying_shape(*read_map(instruction), loop)};
}

Layout layout_read(const Instruction& instruction, int ndim) {
  const IndexMap& map = *read_map(instruction);
  if (const auto* load = instruction.as<ir::Load>())
    return loop_layout(map, ndim, load->source->layout());
  const auto* inner = instruction.as<ir::Reduce>();
  return loop_layout(map, ndim, inner != nullptr ? inner->loop->layout : Layout{{0}, {1}, {1}});
}

ReadCost cost_of_reading(const Instruction& instruction) {
  if (const auto* load = instruction.as<ir::Load>()) return load->source->cost();
  const auto* inner = instruction.as<ir::Reduce>();
  return inner != nullptr ? inner->loop->cost : ReadCost();
}

}  // namespace

const IndexMap* read_map(const Instruction& instruction) {
  if (const auto* load = instruction.as<ir::Load>()) return &load->map;
  if (const auto* index = instruction.as<ir::LoopIndex>()) return &index->map;
  const auto* inner = instruction.as<ir::Reduce>();
  return inner != nullptr ? &inner->map : nullptr;
}

double step_count(const LoopNest& nest) {
  auto steps = static_cast<double>(element_count(nest.shape));
  for_each_instruction<ir::Reduce>(
      nest, [&](const ir::Reduce& inner) { steps += step_count(inner.loop->body); });
  return steps;
}

Layout layout_of(const LoopNest& nest) {
  std::vector<std::pair<Index, const Instruction*>> by_size;
  for (const Instruction& instruction : nest.instructions) {
    if (read_map(instruction) == nullptr) continue;
    const ArrayType part = part_read(instruction, nest.shape);
    if (part.shape == nest.shape || part.nbytes() > largest_small_operand)
      by_size.emplace_back(-part.nbytes(), &instruction);
  }
  std::sort(by_size.begin(), by_size.end());
  const int ndim = static_cast<int>(nest.shape.size());
  Layout result{c_order(ndim), Shape(ndim, 1), Shape(ndim, 1)};
  for (const auto& [size, input] : by_size) {
    const Layout wanted = layout_read(*input, ndim);
    if (input == by_size.front().second) result.order = wanted.order;
    result.accommodate(wanted);
  }
  return result;
}

ReadCost cost_of(const LoopNest& nest, const Settings& settings) {
  ReadCost total;
  Index tiles_per_element = 0;
  Index blocks = RegisterSlots(nest).count;
  for (const Instruction& instruction : nest.instructions) {
    if (!instruction.as<ir::Apply>()) ++blocks;
    if (read_map(instruction) == nullptr) continue;
    ReadCost read = cost_of_reading(instruction);
    const ArrayType part = part_read(instruction, nest.shape);
    if (part.shape != nest.shape && part.size() <= settings.block_elements) {
      read.fixed += part.size() * std::exchange(read.per_element, 0) + part.nbytes();
    } else {
      tiles_per_element += itemsize(part.dtype);
    }
    total.alternate_with(read);
  }
  total.per_element += tiles_per_element;
  total.fixed +=
      blocks * max_itemsize * std::min(settings.block_elements, element_count(nest.shape));
  return total;
}

Index bytes_per_element(const LoopNest& nest, const Settings& settings) {
  Index bytes = cost_of(nest, settings).per_element;
  for (int reg = 0; reg < std::ssize(nest.instructions); ++reg) {
    const Instruction& instruction = nest.instructions[reg];
    if (instruction.as<ir::Apply>() && contains(nest.outputs, reg))
      bytes += itemsize(instruction.dtype);
  }
  return std::max(bytes, itemsize(nest.output_dtype(0)));
}

double bytes_read(const LoopNest& nest) {
  double bytes = 0;
  for (const Instruction& instruction : nest.instructions)
    if (read_map(instruction) != nullptr)
      bytes += static_cast<double>(part_read(instruction, nest.shape).nbytes());
  return std::max(bytes, static_cast<double>(element_count(nest.shape)));
}

bool broadcasts_all_inputs(const LoopNest& nest) {
  return std::ranges::all_of(nest.instructions, [&](const Instruction& instruction) {
    if (const auto* inner = instruction.as<ir::Reduce>())
      return broadcasts_all_inputs(inner->loop->body);
    return read_map(instruction) == nullptr ||
           part_read(instruction, nest.shape).shape != nest.shape;
  });
}

bool has_only_materialized_inputs(const LoopNest& nest) {
  return std::ranges::all_of(nest.instructions, [](const Instruction& instruction) {
    const auto* load = instruction.as<ir::Load>();
    return load != nullptr ? load->source->is_materialized() : read_map(instruction) == nullptr;
  });
}

bool is_worth_threads(const LoopNest& nest, const Settings& settings) {
  return !has_only_materialized_inputs(nest) ||
         element_count(nest.shape) > 4 * settings.tile_bytes / bytes_per_element(nest, settings);
}

ReductionOrder::ReductionOrder(const LoopNest& nest, std::span<const op::Reduce> reductions,
                               const Shape& tile) {
  // Fewer columns than this leave most of a vector idle.
  constexpr Index narrowest_useful_fold = 16;
  const Axes& axes = reductions.front().axes;
  // In storage order: the axes that stay before the last reduced one that varies, and those after
  // it.
  Axes outer;
  Axes reduced;
  Axes inner;
  for (const int axis : layout_of(nest).order) {
    const bool is_reduced = contains(axes, axis);
    (is_reduced ? reduced : inner).push_back(axis);
    if (is_reduced && tile[axis] > 1) {
      outer.insert(outer.end(), inner.begin(), inner.end());
      inner.clear();
    }
  }
  // A short, narrow fold, as over the last axis of (n, 3), is transposed so that the long side is
  // the innermost loop.
  if (element_count(permuted(tile, reduced)) <= longest_short_fold &&
      element_count(permuted(tile, inner)) < narrowest_useful_fold) {
    inner.insert(inner.begin(), outer.begin(), outer.end());
    outer.clear();
  }
  if (std::ranges::any_of(reductions, &Reduction::needs_positions, &op::Reduce::reduction))
    reduced = axes;
  first_reduced = outer.size();
  order = std::move(outer);
  order.insert(order.end(), reduced.begin(), reduced.end());
  order.insert(order.end(), inner.begin(), inner.end());
}

Shape folded_tile(const op::Reduce& reduce, Shape shape) {
  for (const int axis : reduce.axes) shape[axis] = std::min(shape[axis], longest_short_fold);
  return shape;
}

InnerLoop inner_loop(op::Reduce reduce, LoopNest body, const Settings& settings,
                     bool is_folded_in_parts) {
  Layout layout = layout_of(body);
  layout.order = ReductionOrder(body, {&reduce, 1}, folded_tile(reduce, body.shape)).order;
  for (const int axis : reduce.axes) layout.grain[axis] = layout.chunk[axis] = 1;
  const DType dtype = body.output_dtype(0);
  const Index length = element_count(permuted(body.shape, reduce.axes));
  ReadCost cost = cost_of(body, settings);
  cost.per_element += itemsize(dtype);
  if (!is_folded_in_parts) {
    cost.per_element *= length;
  } else {
    // It is folded a few rows at a time. Beyond that, a higher cost only keeps a tile from taking
    // longer than some milliseconds, while it still fills many vectors.
    constexpr Index fewest_rows = 8;
    cost.per_element = std::max(std::min(length, fewest_rows) * cost.per_element,
                                std::min(length / 8, settings.tile_bytes / 64));
  }
  cost.per_element += reduce.reduction.state_bytes(dtype);
  return {std::move(reduce), std::move(body), std::move(layout), cost, is_folded_in_parts};
}

}  // namespace ndc::plan
