#pragma once

#include "engine/graph/node.h"
#include "engine/ops/statistic.h"

namespace ndc::algorithms {

/// The Statistic of each group of slices along an axis, in one pass over float32 or float64. The
/// slices are read in runs that share a group, which begin at `starts` and belong to `groups`.
/// Those two are read at once, and held in memory.
NodePtr statistic_of_runs(const NodePtr& array, int axis, const NodePtr& starts,
                          const NodePtr& groups, Index group_count, const Statistic& statistic);

}  // namespace ndc::algorithms
