#pragma once

#include "engine/graph/formula.h"
#include "engine/library/support.h"

namespace ndc::library::stats {

/// Whether `nan_policy` is 'omit' and the array could have a NaN. Under 'raise', throws if it has.
bool omits_nan(const Arguments& given, const NodePtr& array);

/// The samples that lie along a call's `axis`, under its `nan_policy`. Their statistics are in
/// float64, and keep the reduced axes until they go through result().
class Samples {
 public:
  /// Several arrays are paired: they broadcast, and a NaN in one omits its partners.
  Samples(const Arguments& given, std::vector<NodePtr> arrays);
  /// Of the first parameter.
  explicit Samples(const Arguments& given) : Samples(given, {real_argument(given)}) {}

  /// That of SciPy's results.
  DType dtype() const { return dtype_; }
  bool omits() const { return options_.where != nullptr; }
  const Axes& axes() const { return axes_; }

  const NodePtr& array(std::size_t number = 0) const { return arrays_[number]; }
  NodePtr values(std::size_t number = 0) const { return in_double_precision(array(number)); }
  /// The first array, with each sample along the last axis in any order.
  NodePtr rows() const;

  NodePtr count() const;
  NodePtr sum(const NodePtr& terms) const;
  NodePtr mean(const NodePtr& terms) const;
  NodePtr variance(const NodePtr& terms, double ddof) const;
  /// The largest less the smallest.
  NodePtr range(const NodePtr& terms) const;

  /// A statistic that has one element for each of rows(), with the reduced axes put back.
  NodePtr from_rows(const NodePtr& statistic) const;
  /// Drops the reduced axes, unless the call has `keepdims`.
  NodePtr shaped(const NodePtr& statistic) const;
  NodePtr result(const NodePtr& statistic) const { return shaped(cast(statistic, dtype_)); }

 private:
  std::vector<NodePtr> arrays_;
  DType dtype_;
  Axes axes_;
  ReduceOptions options_;
  bool keeps_axes_;
};

/// Samples without a fraction of their lowest and of their highest values.
struct TrimmedSamples {
  TrimmedSamples(const Samples& samples, double fraction);

  NodePtr count;
  NodePtr mean;
  /// The sum of squared deviations, once the values that were cut have become the nearest one left.
  NodePtr winsorized_squares;
};

/// In the order of the names that `rankdata` takes.
enum class Ties : std::uint8_t { average, min, max, dense, ordinal };

/// From 1, along the last axis, as float64. A NaN gets NaN, and unless it is omitted so does its
/// row.
NodePtr ranks_in_rows(const NodePtr& rows, Ties ties, bool omits);

}  // namespace ndc::library::stats
