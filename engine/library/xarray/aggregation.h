#pragma once

#include "engine/library/xarray/arguments.h"
#include "engine/ops/statistic.h"

namespace ndc::library {

/// One of xarray's reductions with its options, whether of whole dimensions, of groups or of
/// windows.
struct Aggregation {
  enum class Kind : std::uint8_t {
    count,
    sum,
    prod,
    mean,
    std,
    var,
    min,
    max,
    median,
    quantile,
    all,
    any,
    first,
    last,
    argmin,
    argmax
  };

  Kind kind = Kind::mean;
  bool skips_nan = true;
  Index min_count = 1;  ///< A sum or a product of fewer values is a gap.
  double ddof = 0;
  NodePtr q = nullptr;  ///< float64, with at most one axis.
  Value method = {};
  std::optional<bool> keeps_attributes = {};

  /// The one that the function is named after, with any options that the call has.
  static Aggregation from(const Arguments& given);
  static Aggregation named(std::string_view name);

  bool is_spread() const { return kind == Kind::std || kind == Kind::var; }

  /// Whether a variable of a dataset takes part. If not, it is dropped, as in xarray.
  bool applies_to(const Variable& variable) const;

  /// The same in one streaming pass, if there is one. from_statistic() finishes its result.
  std::optional<Statistic> statistic() const;
  NodePtr from_statistic(const NodePtr& result) const;

  /// Several quantiles lie along a new first axis.
  NodePtr reduce(const NodePtr& array, ReduceOptions options) const;

  /// What reduce() or from_statistic() made of the variable, on these dimensions.
  Variable result_for(const Variable& variable, NodePtr result, Strings dims) const;

  /// Adds the coordinate of any quantiles.
  Value finished(Dataset dataset) const;
};

ReduceOptions over_axes(const Axes& axes, bool keepdims = false);

/// The Aggregation of whole dimensions.
Value aggregated_along(const Dataset& dataset, const Strings& dims, const Aggregation& how);

}  // namespace ndc::library
