#include "engine/plan/register_slots.h"

namespace ndc::plan {

RegisterSlots::RegisterSlots(const LoopNest& nest) : of_register(nest.instructions.size(), none) {
  std::vector<int> uses_left(nest.instructions.size());
  for_each_instruction<ir::Apply>(nest, [&](const ir::Apply& apply) {
    for (const int reg : apply.operands()) ++uses_left[reg];
  });
  std::vector<int> free_slots;
  for (int result = 0; result < std::ssize(nest.instructions); ++result) {
    const auto* apply = nest.instructions[result].as<ir::Apply>();
    if (apply == nullptr) continue;
    if (!contains(nest.outputs, result)) {
      if (free_slots.empty()) free_slots.push_back(count++);
      of_register[result] = free_slots.back();
      free_slots.pop_back();
    }
    for (const int reg : apply->operands()) {
      if (--uses_left[reg] == 0 && of_register[reg] != none) free_slots.push_back(of_register[reg]);
    }
  }
}

}  // namespace ndc::plan
