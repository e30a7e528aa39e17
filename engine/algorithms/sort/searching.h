#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

enum class Side : std::uint8_t { left, right };

/// NumPy's `searchsorted`. The table, which is 1-D, must fit in memory; the keys stream.
NodePtr insertion_points(const NodePtr& table, const NodePtr& keys, Side side);

}  // namespace ndc::algorithms
