#include "engine/ops/instruction_sets.h"

#ifdef NDC_HAS_AVX2
#include <cpuid.h>
#endif

#include <array>

#include "engine/base/error.h"
#include "engine/base/machine.h"

namespace ndc::ops {
namespace {

#ifdef NDC_HAS_AVX2
/// What both the processor and the system support. The first two match cmake/Kernels.cmake.
struct VectorFeatures {
  bool avx2 = false;
  bool avx512 = false;
  bool vbmi = false;
};

/// In a virtual machine each CPUID traps. `__builtin_cpu_supports` runs a dozen of them at every
/// start, and this runs two.
VectorFeatures detect_vector_features() {
  const auto has_all = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  __cpuid(1, eax, ebx, ecx, edx);
  // A processor with FMA has leaf 7.
  if (!has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return {};
  unsigned saved_registers = 0;
  asm("xgetbv" : "=a"(saved_registers), "=d"(edx) : "c"(0));
  constexpr unsigned ymm_state = 0x06;
  constexpr unsigned zmm_state = 0xE6;
  __cpuid_count(7, 0, eax, ebx, ecx, edx);
  return {has_all(saved_registers, ymm_state) && has_all(ebx, bit_AVX2),
          has_all(saved_registers, zmm_state) &&
              has_all(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL),
          has_all(ecx, bit_AVX512VBMI)};
}

const VectorFeatures& vector_features() {
  static const VectorFeatures features = detect_vector_features();
  return features;
}
#endif

InstructionSetChoice choose_instruction_sets() {
  const std::vector<InstructionSet> sets = runnable_instruction_sets();
  const std::string_view wanted = environment_variable("NDC_ISA");
  if (wanted.empty()) {
#ifdef NDC_HAS_AVX2
    // The processors with AVX-512 from before Ice Lake, which brought VBMI, lower their clock for a
    // while after any 512-bit instruction. Light kernels gain less than that takes from the work
    // around them: decompression slows by a fifth.
    if (sets.back() == InstructionSet::avx512 && !vector_features().vbmi)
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
#ifdef NDC_HAS_AVX2
  if (!vector_features().avx2) return sets;
  sets.push_back(InstructionSet::avx2);
#endif
#ifdef NDC_HAS_AVX512
  if (vector_features().avx512) sets.push_back(InstructionSet::avx512);
#endif
  return sets;
}

const InstructionSetChoice& chosen_instruction_sets() {
  static const InstructionSetChoice chosen = choose_instruction_sets();
  return chosen;
}

}  // namespace ndc::ops
