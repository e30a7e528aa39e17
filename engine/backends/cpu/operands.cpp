#include "engine/backends/cpu/operands.h"

#include "engine/graph/creation.h"
#include "engine/storage/file_mappings.h"

namespace ndc::cpu {

ConstBox operand_box(const Instruction& instruction, const Region& region, std::size_t earlier,
                     ScratchFrame& frame) {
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
  const std::optional<ConstBox> in_place =
      earlier < FileMappings::most_views ? source->try_view(part) : std::nullopt;
  return loop_box(map, region, in_place ? *in_place : view_region(*source, part, frame));
}

}  // namespace ndc::cpu
