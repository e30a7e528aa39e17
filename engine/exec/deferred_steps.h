#pragma once

#include <span>

#include "engine/graph/node.h"

// A loop's element-wise steps, such as `z = z * z + c`, wait until several have gathered. They then
// fuse, and only the last one's result goes through memory.

namespace ndc::exec {

/// False if the step should be taken now.
bool defer_step(const NodePtr& next);

/// For the end of each step of a loop. It takes the deferred steps if enough have gathered.
void limit_deferred_steps();

/// Materialises, together, those that are still in use.
void take_deferred_steps();

/// Does that if one of the arrays needs any of them. It comes before every plan, so that no step is
/// computed twice.
void take_deferred_steps_below(std::span<const NodePtr> arrays);

}  // namespace ndc::exec
