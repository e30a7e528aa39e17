#pragma once

#include <vector>

#include "engine/plan/loop_nest.h"

namespace ndc::plan {

/// Shares a few blocks of memory among a LoopNest's temporary registers, so that they stay in the
/// first-level cache. An instruction's result never shares one with its operands.
struct RegisterSlots {
  static constexpr int none = -1;

  std::vector<int> of_register;  ///< `none` for inputs and outputs.
  int count = 0;

  /// `fused` has runs of registers, ascending, that are each computed in one go. No result of one
  /// shares a block with its operands from outside.
  explicit RegisterSlots(const LoopNest& nest, std::span<const std::vector<int>> fused = {});
};

}  // namespace ndc::plan
