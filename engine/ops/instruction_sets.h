#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ndc::ops {

/// What kernels are compiled for, weakest first.
enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

std::string_view name_of(InstructionSet set);

/// Those that this build has and this processor can run, the best last.
std::vector<InstructionSet> runnable_instruction_sets();

struct InstructionSetChoice {
  InstructionSet light;
  InstructionSet heavy;  ///< For kernels that spend many instructions on each element.

  std::string_view name() const { return light == heavy ? name_of(light) : "avx2+avx512"; }
};

/// The best for this processor, or the one that NDC_ISA names.
const InstructionSetChoice& chosen_instruction_sets();

}  // namespace ndc::ops
