#pragma once

#include <vector>

#include "engine/backends/cpu/register_slots.h"
#include "engine/plan/loop_nest.h"

namespace ndc {

/// Runs a Fusion, a tile at a time. It keeps no state, so threads may share one.
class BlockVm {
 public:
  explicit BlockVm(Fusion fusion);

  const Fusion& fusion() const { return fusion_; }

  /// Returns each output over `region`, dense in `order`. They are valid while `frame` is. If there
  /// is a `destination`, the first output goes there.
  std::vector<const std::byte*> run(const Region& region, const Axes& order, ScratchFrame& frame,
                                    std::byte* destination = nullptr) const;

 private:
  Fusion fusion_;
  RegisterSlots slots_;
  Index widest_itemsize_ = 1;
};

}  // namespace ndc
