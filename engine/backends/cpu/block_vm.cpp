#include "engine/backends/cpu/block_vm.h"

#include <algorithm>
#include <utility>

#include "engine/backends/cpu/block_loop.h"
#include "engine/backends/cpu/nest_sources.h"
#include "engine/graph/creation.h"
#include "engine/storage/file_mappings.h"

namespace ndc::cpu {
namespace {

/// Where the registers' current blocks are.
struct Registers {
  std::vector<const std::byte*> readable;
  std::vector<std::byte*> writable;

  void execute(const Instruction& instruction, int result, Kernel kernel, Index count) {
    const ir::Apply& apply = *instruction.as<ir::Apply>();
    std::array<const std::byte*, max_operands> operands{};
    // Those past the ufunc's arity are 0, and so harmless.
    for (int index = 0; index < max_operands; ++index)
      operands[index] = readable[apply.registers[index]];
    readable[result] = writable[result];
    const Fault fault = kernel(operands.data(), writable[result], count);
    if (fault != Fault::none) apply.operation.report(fault, instruction.dtype);
  }
};

Kernel kernel_for(const ir::Apply& apply, DType result, const LoopNest& nest) {
  std::array<DType, max_operands> room;
  const std::span inputs(room.begin(),
                         std::ranges::transform(apply.operands(), room.begin(), [&](int reg) {
                           return nest.instructions[reg].dtype;
                         }).out);
  return apply.operation.kernel_in(loop_with(*apply.operation.ufunc, inputs, result));
}

}  // namespace

BlockVm::BlockVm(LoopNest nest, const Settings& settings)
    : nest_(std::move(nest)), slots_(nest_), block_elements_(settings.block_elements) {
  for (int reg = 0; reg < std::ssize(nest_.instructions); ++reg) {
    Instruction& instruction = nest_.instructions[reg];
    widest_itemsize_ = std::max(widest_itemsize_, itemsize(instruction.dtype));
    if (const auto* inner = instruction.as<ir::Reduce>())
      instruction.operation = ir::Load{inner_loop_source(inner->loop, settings), inner->map};
    if (const auto* apply = instruction.as<ir::Apply>()) {
      steps_.push_back({reg, kernel_for(*apply, instruction.dtype, nest_)});
    } else {
      inputs_.push_back(reg);
    }
  }
}

ConstBox BlockVm::input_box(int reg, const Region& region, bool may_view,
                            ScratchFrame& frame) const {
  const Instruction& instruction = nest_.instructions[reg];
  if (const auto* constant = instruction.as<ir::Constant>())
    return {constant->bytes.data(), Strides(region.size())};
  if (const auto* index = instruction.as<ir::LoopIndex>()) {
    const Interval positions = operand_region(index->map, region)[0];
    std::byte* const values = frame.take(positions.count * Index{sizeof(Index)});
    write_positions(positions, values);
    return loop_box(index->map, region, {values, {sizeof(Index)}});
  }
  const auto& [source, map] = *instruction.as<ir::Load>();
  const Region part = operand_region(map, region);
  const std::optional<ConstBox> in_place = may_view ? source->try_view(part) : std::nullopt;
  return loop_box(map, region, in_place ? *in_place : view_region(*source, part, frame));
}

std::vector<const std::byte*> BlockVm::run(const Region& region, const Axes& order,
                                           ScratchFrame& frame, std::byte* destination) const {
  const Shape shape = shape_of(region);
  const auto size_of = [&](int reg) { return itemsize(nest_.instructions[reg].dtype); };
  const auto destination_of = [&](int reg) {
    return reg == nest_.outputs[0] ? destination : nullptr;
  };

  std::vector<const std::byte*> tiles(nest_.instructions.size());
  std::vector<BlockLoop::Operand> operands;
  for (const int reg : inputs_) {
    operands.push_back(
        {input_box(reg, region, operands.size() < FileMappings::most_views, frame), size_of(reg)});
    if (contains(nest_.outputs, reg)) {
      tiles[reg] = densely(operands.back(), shape, order, frame, destination_of(reg));
      operands.back().box = {tiles[reg], dense_strides(shape, order, size_of(reg))};
    }
  }

  if (!steps_.empty()) {
    Registers registers{tiles, std::vector<std::byte*>(tiles.size())};
    std::vector<int> computed_outputs;
    for (const int reg : nest_.outputs) {
      if (tiles[reg] != nullptr) continue;
      std::byte* tile = destination_of(reg);
      if (tile == nullptr) tile = frame.take(element_count(shape) * size_of(reg));
      tiles[reg] = registers.writable[reg] = tile;
      computed_outputs.push_back(reg);
    }

    ScratchFrame block_frame;
    BlockLoop loop(shape, order, operands, block_elements_, block_frame);
    const Index slot_bytes = round_up(loop.longest_block() * widest_itemsize_, 64);
    std::byte* slots = block_frame.take(slots_.count * slot_bytes);
    for (std::size_t reg = 0; reg < tiles.size(); ++reg) {
      const int slot = slots_.of_register[reg];
      if (slot != RegisterSlots::none) registers.writable[reg] = slots + slot * slot_bytes;
    }

    while (const Index count = loop.next()) {
      for (std::size_t index = 0; index < inputs_.size(); ++index)
        registers.readable[inputs_[index]] = loop.block_of(index);
      for (const auto& [result, kernel] : steps_)
        registers.execute(nest_.instructions[result], result, kernel, count);
      for (const int reg : computed_outputs) registers.writable[reg] += count * size_of(reg);
    }
  }

  std::vector<const std::byte*> outputs;
  outputs.reserve(nest_.outputs.size());
  for (const int reg : nest_.outputs) outputs.push_back(tiles[reg]);
  return outputs;
}

}  // namespace ndc::cpu
