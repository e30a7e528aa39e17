#include "engine/backends/cpu/block_vm.h"

#include <algorithm>
#include <utility>

#include "engine/backends/cpu/block_loop.h"
#include "engine/graph/faults.h"
#include "engine/storage/file_mappings.h"

namespace ndc {
namespace {

/// Where the registers' current blocks are.
struct Registers {
  std::vector<const std::byte*> readable;
  std::vector<std::byte*> writable;

  void execute(const Instruction& instruction, DType dtype, Index count) {
    std::array<const std::byte*, max_operands> operands{};
    for (int index = 0; index < instruction.arity; ++index) {
      operands[index] = readable[instruction.operands[index]];
    }
    std::byte* result = writable[instruction.result];
    readable[instruction.result] = result;
    const Fault fault = instruction.operation.kernel(operands.data(), result, count);
    if (fault != Fault::none) {
      const op::Map& map = instruction.operation;
      report_fault(fault, map.part_of.empty() ? map.name : map.part_of, dtype, map.span);
    }
  }
};

}  // namespace

BlockVm::BlockVm(Fusion fusion) : fusion_(std::move(fusion)), slots_(fusion_.program) {
  for (const DType dtype : fusion_.program.registers) {
    widest_itemsize_ = std::max(widest_itemsize_, itemsize(dtype));
  }
}

std::vector<const std::byte*> BlockVm::run(const Region& region, const Axes& order,
                                           ScratchFrame& frame, std::byte* destination) const {
  const Program& program = fusion_.program;
  const Shape shape = shape_of(region);
  const auto destination_of = [&](int reg) {
    return reg == program.outputs[0] ? destination : nullptr;
  };

  std::vector<const std::byte*> tiles(program.registers.size());
  std::vector<BlockLoop::Operand> operands;
  for (const Input& input : fusion_.inputs) {
    const Region part = operand_region(input.map, region);
    const std::optional<ConstBox> in_place =
        operands.size() < FileMappings::most_views ? input.source->try_view(part) : std::nullopt;
    const ConstBox box = in_place ? *in_place : view_region(*input.source, part, frame);
    operands.push_back({loop_box(input.map, region, box), itemsize(program.registers[input.reg])});
    if (contains(program.outputs, input.reg)) {
      tiles[input.reg] = densely(operands.back(), shape, order, frame, destination_of(input.reg));
      operands.back().box = {tiles[input.reg],
                             dense_strides(shape, order, operands.back().itemsize)};
    }
  }

  if (!program.instructions.empty()) {
    Registers registers{tiles, std::vector<std::byte*>(tiles.size())};
    std::vector<int> computed_outputs;
    for (const int reg : program.outputs) {
      if (tiles[reg] != nullptr) continue;
      std::byte* tile = destination_of(reg);
      if (tile == nullptr)
        tile = frame.take(element_count(shape) * itemsize(program.registers[reg]));
      tiles[reg] = registers.writable[reg] = tile;
      computed_outputs.push_back(reg);
    }

    ScratchFrame block_frame;
    BlockLoop loop(shape, order, operands, block_frame);
    const Index slot_bytes = round_up(loop.longest_block() * widest_itemsize_, 64);
    std::byte* slots = block_frame.take(slots_.count * slot_bytes);
    for (std::size_t reg = 0; reg < tiles.size(); ++reg) {
      const int slot = slots_.of_register[reg];
      if (slot != RegisterSlots::none) registers.writable[reg] = slots + slot * slot_bytes;
    }

    while (const Index count = loop.next()) {
      for (std::size_t index = 0; index < fusion_.inputs.size(); ++index) {
        registers.readable[fusion_.inputs[index].reg] = loop.block_of(index);
      }
      for (const Instruction& instruction : program.instructions) {
        registers.execute(instruction, program.registers[instruction.result], count);
      }
      for (const int reg : computed_outputs) {
        registers.writable[reg] += count * itemsize(program.registers[reg]);
      }
    }
  }

  std::vector<const std::byte*> outputs;
  outputs.reserve(program.outputs.size());
  for (const int reg : program.outputs) outputs.push_back(tiles[reg]);
  return outputs;
}

}  // namespace ndc
