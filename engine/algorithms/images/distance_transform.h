#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

struct NearestZeros {
  NodePtr squared_distances;       ///< Infinite if there is no zero.
  std::vector<NodePtr> positions;  ///< For each axis, if they were asked for.
};

/// The exact Euclidean distance from each of some bools to the nearest false one, where a step
/// along each axis has that `spacing`. It works axis by axis, on lines that are in memory.
NearestZeros nearest_zeros(const NodePtr& mask, const std::vector<double>& spacing,
                           bool with_positions);

}  // namespace ndc::algorithms
