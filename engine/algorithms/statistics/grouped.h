#pragma once

#include "engine/graph/node.h"
#include "engine/ops/statistic.h"

namespace ndc::algorithms {

/// The group of each position along an axis. A group may be empty.
struct Groups {
  NodePtr codes;  ///< 1-D, int64, and from 0 to below `count`.
  Index count = 0;

  NodePtr sizes() const;
};

/// The dtype of a Statistic of such elements, as NumPy's reduction has it.
DType statistic_dtype(Statistic::Kind kind, DType elements);

/// A slice along the axis for each group. Where the dtype has no NaN, the extreme of an empty group
/// is arbitrary.
NodePtr group_statistic(const NodePtr& array, int axis, const Groups& groups,
                        const Statistic& statistic);

/// The median of each group of a 1-D array of real numbers, or NaN for an empty group. As in
/// SciPy's medians by label and by bin, NaN counts as the largest value and does not spread.
NodePtr group_medians(const NodePtr& values, const Groups& groups);

/// Any other reduction. `reduce` gets the slices of several groups, which lie along `axis` and have
/// their members along the next, and bools that broadcast to say which of those are members and
/// which are padding. It removes the members' axis, and may put new ones in front.
using ReduceMembers = std::function<NodePtr(const NodePtr& members, const NodePtr& is_member)>;
NodePtr reduce_each_group(const NodePtr& array, int axis, const Groups& groups,
                          const ReduceMembers& reduce);

}  // namespace ndc::algorithms
