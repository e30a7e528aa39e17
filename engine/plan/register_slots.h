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

  explicit RegisterSlots(const LoopNest& nest);
};

}  // namespace ndc::plan
