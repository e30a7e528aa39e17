#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

// The signal `x` is a vector of float64, and `peaks` are int64 positions in it.

/// The first and the last position of each run of equal samples that has lower ones on both sides.
/// They are counted at once.
std::pair<NodePtr, NodePtr> local_maxima(const NodePtr& x);

/// Which of the ascending peaks remain when each in turn, from the highest down, removes those that
/// are nearer than `distance`. Of equal peaks the later comes first. The peaks must fit in memory.
NodePtr spaced_peaks(const NodePtr& peaks, const NodePtr& heights, Index distance);

// These walk from each peak through `x`, which they store at once, in memory or a spill file.

/// The prominences, and the left and right bases. It looks at most `reach` samples to each side.
std::vector<NodePtr> peak_prominences(const NodePtr& x, const NodePtr& peaks, Index reach);

/// Where `x` first falls to each peak's `level`, to the left and to the right, by linear
/// interpolation. It looks no further than the bases, which are in range and on their own sides.
std::vector<NodePtr> level_crossings(const NodePtr& x, const NodePtr& peaks, const NodePtr& levels,
                                     const NodePtr& left_bases, const NodePtr& right_bases);

}  // namespace ndc::algorithms
