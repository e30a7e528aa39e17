#pragma once

#include <algorithm>
#include <vector>

#include "engine/backends/jit/compiled_program.h"
#include "engine/plan/register_slots.h"

namespace ndc::cpu {

/// Runs a LoopNest a tile at a time. For each block it calls machine code for each run of ufuncs
/// that has any, and a kernel for each other instruction. It keeps no state, so threads may share
/// one.
class BlockVm {
 public:
  BlockVm(LoopNest nest, const Settings& settings);

  /// Here each inner loop has become a Load from a source that runs it.
  const LoopNest& nest() const { return nest_; }

  /// Returns each output over `region`, dense in `order`. They are valid while `frame` is.
  std::vector<const std::byte*> run(const Region& region, const Axes& order,
                                    ScratchFrame& frame) const;

  /// Puts each output into its box, which no input overlaps.
  void run_into(const Region& region, const Axes& order, std::span<const Box> outputs) const;
  /// Puts the only output there, dense in `order`.
  void run_into(const Region& region, const Axes& order, std::byte* output) const;

 private:
  class Tile;

  struct Step {
    int result;
    Kernel kernel;
  };

  /// Consecutive steps.
  struct CompiledRun {
    std::size_t first;
    std::size_t count;
    std::vector<int> inputs;  ///< Registers.
    std::vector<int> outputs;
    jit::CompiledProgram program;
  };

  BlockVm(LoopNest& nest, const std::vector<std::vector<int>>& runs, const Settings& settings);

  RegisterSlots slots_;
  LoopNest nest_;
  std::vector<int> inputs_;  ///< The registers that no kernel writes.
  std::vector<Step> steps_;
  std::vector<CompiledRun> runs_;
  Index block_elements_;
  Index widest_itemsize_ = 1;
  /// Whether it works on text, and none of that is an output.
  bool drops_its_text_ =
      find_dtype_in(nest_, is_text) && std::ranges::none_of(nest_.outputs, [this](int reg) {
        return is_text(nest_.instructions[reg].dtype);
      });
};

}  // namespace ndc::cpu
