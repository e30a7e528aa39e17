#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

struct Components {
  NodePtr labels;  ///< 0 where the mask is false, and from 1 in C order of their first elements.
  NodePtr count;
};

/// The connected components of bools. Two elements touch if they are one of the `steps` apart,
/// either way; each step has -1, 0 or 1 for each axis. It needs two slices along the first axis in
/// memory, whatever the number of components.
Components connected_components(const NodePtr& mask, const std::vector<Shape>& steps);

}  // namespace ndc::algorithms
