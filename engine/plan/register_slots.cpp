#include "engine/plan/register_slots.h"

namespace ndc::plan {

RegisterSlots::RegisterSlots(const LoopNest& nest, std::span<const std::vector<int>> fused)
    : of_register(nest.instructions.size(), none) {
  std::vector<int> uses_left(nest.instructions.size());
  for_each_instruction<ir::Apply>(nest, [&](const ir::Apply& apply) {
    for (const int reg : apply.operands()) ++uses_left[reg];
  });
  std::vector<int> free_slots;
  std::vector<int> free_after_run;
  for (int result = 0; result < std::ssize(nest.instructions); ++result) {
    const auto* apply = nest.instructions[result].as<ir::Apply>();
    if (apply == nullptr) continue;
    if (!contains(nest.outputs, result)) {
      if (free_slots.empty()) free_slots.push_back(count++);
      of_register[result] = free_slots.back();
      free_slots.pop_back();
    }
    for (const int reg : apply->operands()) {
      if (--uses_left[reg] > 0 || of_register[reg] == none) continue;
      const bool enters_run =
          !fused.empty() && reg < fused[0].front() && fused[0].front() <= result;
      (enters_run ? free_after_run : free_slots).push_back(of_register[reg]);
    }
    if (fused.empty() || result != fused[0].back()) continue;
    free_slots.insert(free_slots.end(), free_after_run.begin(), free_after_run.end());
    free_after_run.clear();
    fused = fused.subspan(1);
  }
}

}  // namespace ndc::plan
