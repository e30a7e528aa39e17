#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// For each slice along the first axis, whether it is the first or differs from the one before it.
NodePtr differs_from_previous(const NodePtr& slices, bool nan_equals_nan);

/// `unique`, with its defaults.
NodePtr distinct_values(const NodePtr& array);

}  // namespace ndc::algorithms
