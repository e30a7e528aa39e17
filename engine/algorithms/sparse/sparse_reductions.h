#pragma once

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/sparse/numbering.h"
#include "engine/algorithms/sparse/sparse_array.h"
#include "engine/graph/reductions.h"

namespace ndc::algorithms {

/// A sparse array that has elements, sorted into lanes: one for each element of a reduction's
/// result. The methods give something for each lane, often in a wider dtype than NumPy's.
class SparseLanes {
 public:
  /// With `skips_nan`, the lanes lack their NaNs.
  SparseLanes(const SparseArray& array, const Axes& reduced, bool skips_nan);

  const NodePtr& values() const { return array_.values; }

  /// The result, in one row, from what the methods give.
  NodePtr spread(const NodePtr& of_lanes) const { return numbering_.spread(of_lanes); }

  /// `terms` has one for each of values(). The others count as zero.
  NodePtr sum(const NodePtr& terms) const;

  /// For a ufunc whose operands may be regrouped, and that gives 0 for 0 and 0.
  NodePtr combined(const Ufunc& ufunc, const NodePtr& terms) const;

  NodePtr mean() const;
  NodePtr variance(double ddof) const;

  /// Where each lane first has what `extreme`, a ufunc, takes from it.
  NodePtr position_of(const Ufunc& extreme) const;

 private:
  /// How many elements of each lane are not among values().
  NodePtr zero_counts() const;
  NodePtr lengths() const;
  NodePtr least(const NodePtr& integers) const;
  NodePtr of_own_lane(const NodePtr& of_lanes) const { return gather(of_lanes, lanes_); }

  SparseArray array_;
  Axes reduced_;
  Index length_;
  NodePtr lane_positions_;
  Numbering numbering_;
  Indices lanes_;
  NodePtr is_skipped_;  ///< Null if none can be.
};

}  // namespace ndc::algorithms
