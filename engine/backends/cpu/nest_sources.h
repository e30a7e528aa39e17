#pragma once

#include "engine/plan/loop_nest.h"

// Sources that run loops for each region that is read from them.

namespace ndc::cpu {

/// The source that the nest copies whole, if that is all that it does. Otherwise null.
const SourcePtr* copied_source(const LoopNest& nest);

/// The nest must have one output.
SourcePtr nest_source(LoopNest nest, const Settings& settings);

SourcePtr inner_loop_source(const std::shared_ptr<const InnerLoop>& loop, const Settings& settings);

/// What a source from either of those computes, for another back end. Nothing for any other source.
std::optional<LoopNest> nest_of(const Source& source);

}  // namespace ndc::cpu
