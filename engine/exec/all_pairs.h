#pragma once

#include <optional>

#include "engine/plan/plan.h"

namespace ndc::exec {

/// For a reduction over all pairs from two small arrays, such as `min(abs(a[:, None] - b),
/// axis=1)`: the same results from an inner loop, which machine code runs without storing any pair.
/// The choice follows from the stage alone, so it is the same where no code is generated.
std::optional<MapStage> as_loop_over_pairs(const ReduceStage& stage, const Settings& settings);

}  // namespace ndc::exec
