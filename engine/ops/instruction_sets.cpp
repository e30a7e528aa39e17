#include "engine/ops/instruction_sets.h"

#include <array>

#include "engine/base/error.h"
#include "engine/base/machine.h"

namespace ndc::ops {
namespace {

InstructionSetChoice choose_instruction_sets() {
  const std::vector<InstructionSet> sets = runnable_instruction_sets();
  const std::string_view wanted = environment_variable("NDC_ISA");
  if (wanted.empty()) {
#ifdef NDC_VECTOR_ISAS
    // The processors with AVX-512 from before Ice Lake, which brought VBMI, lower their clock for a
    // while after any 512-bit instruction. Light kernels gain less than that takes from the work
    // around them: decompression slows by a fifth.
    if (sets.back() == InstructionSet::avx512 && !__builtin_cpu_supports("avx512vbmi"))
      return {InstructionSet::avx2, InstructionSet::avx512};
#endif
    return {sets.back(), sets.back()};
  }
  std::vector<std::string> names;
  for (const InstructionSet set : sets) {
    if (name_of(set) == wanted) return {set, set};
    names.emplace_back(name_of(set));
  }
  throw Error("NDC_ISA is '{}', and this processor runs only {}", wanted, joined(names));
}

}  // namespace

std::string_view name_of(InstructionSet set) {
  constexpr std::array<std::string_view, 3> names{"baseline", "avx2", "avx512"};
  return names[static_cast<std::size_t>(set)];
}

std::vector<InstructionSet> runnable_instruction_sets() {
  std::vector<InstructionSet> sets{InstructionSet::baseline};
#ifdef NDC_VECTOR_ISAS
  // These match the flags in cmake/Kernels.cmake. Every processor with AVX2 has F16C.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  sets.push_back(InstructionSet::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    sets.push_back(InstructionSet::avx512);
  }
#endif
  return sets;
}

const InstructionSetChoice& chosen_instruction_sets() {
  static const InstructionSetChoice chosen = choose_instruction_sets();
  return chosen;
}

}  // namespace ndc::ops
