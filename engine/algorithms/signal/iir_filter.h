#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

struct RecursiveFilter {
  /// (sections, 2, order + 1): each section's `b`, and then its `a`, whose first element is 1.
  NodePtr coefficients;
  /// Whether it rounds as SciPy's `sosfilt` does, and not as its `lfilter`. The order is then 2.
  bool is_biquads = false;
};

/// The output along `axis`, and if wanted the final state. A state has an axis of sections, and
/// then the axes of `x`, with the order as the length of `axis`. `x` is not empty, and all have its
/// dtype: a float or complex one, of single or double precision. Rows of any length stream.
std::vector<NodePtr> filtered_recursively(const RecursiveFilter& filter, const NodePtr& x, int axis,
                                          const NodePtr& state, bool gives_state);

}  // namespace ndc::algorithms
