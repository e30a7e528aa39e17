#pragma once

#include "engine/plan/loop_nest.h"

namespace ndc::cpu {

/// Gives each small operand that many tiles use a copy in the order of the loops, so that its
/// blocks need no gathering. No tile and no bit of a result depends on this.
LoopNest with_transposed_operands(LoopNest nest, const Axes& loop_order, const Settings& settings);

}  // namespace ndc::cpu
