#pragma once

#include "engine/backends/jit/compiled_program.h"
#include "engine/backends/jit/lowering.h"

namespace ndc::cpu {

/// Runs an inner loop as machine code, which keeps the partial results in registers. Each lane of a
/// vector has an output of its own.
class CompiledFold {
 public:
  CompiledFold(jit::LoweredFold lowered, const Settings& settings);

  /// Writes a region of the results, dense in `order`. False if the block kernels must do that.
  bool run(const Region& region, const Axes& order, std::byte* out) const;

 private:
  jit::LoweredFold fold_;
  Index result_size_;
  jit::CompiledProgram program_;
};

}  // namespace ndc::cpu
