#pragma once

#include <vector>

#include "engine/plan/register_slots.h"

namespace ndc::cpu {

/// Runs a LoopNest a tile at a time, with one call of a kernel for each instruction and block. It
/// keeps no state, so threads may share one.
class BlockVm {
 public:
  BlockVm(LoopNest nest, const Settings& settings);

  /// Here each inner loop has become a Load from a source that runs it.
  const LoopNest& nest() const { return nest_; }

  /// Returns each output over `region`, dense in `order`. They are valid while `frame` is. If there
  /// is a `destination`, the first output goes there.
  std::vector<const std::byte*> run(const Region& region, const Axes& order, ScratchFrame& frame,
                                    std::byte* destination = nullptr) const;

 private:
  struct Step {
    int result;
    Kernel kernel;
  };

  ConstBox input_box(int reg, const Region& region, bool may_view, ScratchFrame& frame) const;

  LoopNest nest_;
  RegisterSlots slots_;
  std::vector<int> inputs_;  ///< The registers that no kernel writes.
  std::vector<Step> steps_;
  Index block_elements_;
  Index widest_itemsize_ = 1;
};

}  // namespace ndc::cpu
