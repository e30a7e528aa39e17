#include "engine/backends/cpu/register_slots.h"

#include <span>

namespace ndc {

RegisterSlots::RegisterSlots(const Program& program) : of_register(program.registers.size(), none) {
  std::vector<int> uses_left(program.registers.size());
  for (const Instruction& instruction : program.instructions) {
    for (const int reg : std::span(instruction.operands).first(instruction.arity)) ++uses_left[reg];
  }
  std::vector<int> free_slots;
  for (const Instruction& instruction : program.instructions) {
    if (!contains(program.outputs, instruction.result)) {
      if (free_slots.empty()) free_slots.push_back(count++);
      of_register[instruction.result] = free_slots.back();
      free_slots.pop_back();
    }
    for (const int reg : std::span(instruction.operands).first(instruction.arity)) {
      if (--uses_left[reg] == 0 && of_register[reg] != none) free_slots.push_back(of_register[reg]);
    }
  }
}

}  // namespace ndc
