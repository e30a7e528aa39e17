#pragma once

#include "engine/library/scipy/signal/common.h"

namespace ndc::library::signal {

/// A filter as SciPy's functions take it: the ratio of two polynomials, or biquads in series.
class LinearFilter {
 public:
  /// From the arguments `b` and `a`, or from `sos`.
  explicit LinearFilter(const Arguments& given);
  /// From an array of shape (sections, 6).
  explicit LinearFilter(const NodePtr& sos);

  bool is_biquads() const { return is_biquads_; }
  Index sections() const { return b_->length(0); }
  Index order() const { return std::max(b_->length(1), a_->length(1)) - 1; }

  /// The output and the final state, which is null unless it is wanted. A state is as in
  /// filtered_recursively(), and the initial one may be null, or broadcast.
  std::pair<NodePtr, NodePtr> applied(NodePtr x, int axis, NodePtr state = nullptr,
                                      bool gives_state = false) const;

  /// The state after a long run of ones, as (sections, order).
  NodePtr steady_state() const;

  /// How many samples SciPy adds at each end before it filters in both directions.
  Index usual_padding() const;

  /// Forward and then backward, each from the steady state for its first sample.
  NodePtr applied_both_ways(const NodePtr& x, int axis, Extension how, Index padding) const;

  /// The complex gain at a vector of frequencies, in radians for each sample.
  NodePtr response(const NodePtr& frequencies) const;

 private:
  /// Divided by the first of `a`, and padded to the order.
  NodePtr normalized(const NodePtr& coefficients, DType dtype) const;

  NodePtr b_;  ///< A row for each section.
  NodePtr a_;
  bool is_biquads_ = false;
};

}  // namespace ndc::library::signal
