#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// NumPy's `view`: the same bytes as another dtype. The last axis makes up for a change of size.
NodePtr reinterpreted(const NodePtr& array, DType dtype);

}  // namespace ndc::algorithms
