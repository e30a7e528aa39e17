#pragma once

#include <span>

#include "engine/graph/node.h"

// A loop's element-wise steps, such as `z = z * z + c`, wait until several have gathered. They then
// fuse, and only the last one's result goes through memory. So do those of a stencil on a large
// array (stencil_steps.h).

namespace ndc::exec {

constexpr Index most_deferred_nodes = 2000;

/// False if the step should be taken now.
bool defer_step(const NodePtr& next);

/// For the end of each step of a loop. It takes the deferred steps if enough have gathered.
void limit_deferred_steps();

bool has_deferred_steps();

/// For the end of a loop. Its last steps become ordinary lazy arrays, and fuse with what follows.
void release_deferred_steps();

/// Takes the deferred steps if one of the arrays needs any, and the joined ones that they would
/// repeat. It comes before every plan, so that no step is computed again and again.
void take_steps_below(std::span<const NodePtr> arrays);

}  // namespace ndc::exec
