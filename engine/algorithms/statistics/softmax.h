#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// The softmax of each row of float32 or float64, in one pass and with one exponential for each
/// element. A row must fit in memory.
NodePtr softmax_of_rows(const NodePtr& array);

}  // namespace ndc::algorithms
