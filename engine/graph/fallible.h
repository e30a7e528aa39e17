#pragma once

#include "engine/graph/node.h"

// A lazy array reports an error in its elements only when it is computed, which is too late for a
// `try`. The few nodes that can fail in that way are therefore listed as they are made.

namespace ndc::graph {

void note_fallible(const NodePtr& node);

bool is_noted_as_fallible(const NodePtr& node);

/// Those that this thread has noted since the last call, and that are still lazy, oldest first.
std::vector<NodePtr> take_fallible_nodes();

}  // namespace ndc::graph
