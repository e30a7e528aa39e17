#pragma once

#include "engine/algorithms/stencil/window.h"

// Filters of real numbers on the window node. Each casts its results to `result`.

namespace ndc::algorithms {

/// Some of a window's elements, by their flat positions in it. For ranks they ascend.
using Footprint = std::vector<Index>;

// These two work in float64, and add their terms in SciPy's order. A result that is then cut to an
// integer would otherwise often differ by one.

/// The sum of the window's elements times `weights`, which are in C order. Those that are all but
/// zero are left out, with any NaN under them.
NodePtr weighted_sums(const NodePtr& array, const Window& window, std::span<const double> weights,
                      DType result);

/// The same for a window along one axis, with all of its weights.
NodePtr weighted_sums_along(const NodePtr& array, const Window& window,
                            std::span<const double> weights, DType result);

/// The mean of a window along one axis, in a time that follows the logarithm of its length.
NodePtr window_means(const NodePtr& array, const Window& window, DType result);

/// The fold of the footprint with `minimum` or `maximum`. It is not empty. `heights`, if there are
/// any, are added to its elements first.
NodePtr window_extremes(const NodePtr& array, const Window& window, const Footprint& footprint,
                        std::string_view ufunc, DType result, std::vector<double> heights = {});

/// The element that sorting the footprint would put at `rank`. NaN is the largest value.
NodePtr window_ranks(const NodePtr& array, const Window& window, const Footprint& footprint,
                     Index rank, DType result);

}  // namespace ndc::algorithms
