#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// The squared Euclidean distance from each row of one matrix of float64 to each row of another.
/// They are computed as they are read, and from differences, so that near points keep their digits.
NodePtr squared_distances(const NodePtr& left, const NodePtr& right);

}  // namespace ndc::algorithms
