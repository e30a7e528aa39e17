#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// Each position of `counts`, a 1-D array of int64 with none negative, that many times in a row.
/// The total is computed now.
NodePtr repeated_positions(const NodePtr& counts);

/// The same from the running totals of the counts, of which `count` is the last.
NodePtr run_numbers(const NodePtr& ends, Index count);

}  // namespace ndc::algorithms
