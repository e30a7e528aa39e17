#pragma once

#include "engine/plan/loop_nest.h"

// Sources that run loops for each region that is read from them.

namespace ndc::cpu {

/// The nest must have one output.
SourcePtr nest_source(LoopNest nest, const Settings& settings);

SourcePtr inner_loop_source(const std::shared_ptr<const InnerLoop>& loop, const Settings& settings);

}  // namespace ndc::cpu
