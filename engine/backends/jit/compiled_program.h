#pragma once

#include <string>

#include "engine/backends/jit/machine_code.h"

namespace ndc::jit {

/// Whether the settings and the processor allow any code to be generated.
bool is_enabled(const Settings& settings);

/// A Program and its machine code, which is generated once the work repays that, and kept for equal
/// programs. Threads may share one.
class CompiledProgram {
 public:
  /// `whole_work` is how many elements the pass has, times the length of its inner loops.
  CompiledProgram(Program program, double whole_work, const Settings& settings);

  /// For `work` of those. Null if the block kernels should do it. See MachineCode::generate().
  std::shared_ptr<const MachineCode> code_for(const std::vector<bool>& is_uniform,
                                              double work) const;

 private:
  Program program_;
  std::string key_;
  InstructionSet set_;
  double whole_work_;
  double least_work_;
};

}  // namespace ndc::jit
