#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// Combines dense rows with a binary ufunc, one after another, as `accumulate` does.
class RunningFold {
 public:
  /// Rows narrower than this are not worth a call of the kernel each.
  static constexpr Index narrow = 8;

  /// For elements of `dtype`. Sums of floats are in double precision.
  RunningFold(const Ufunc& ufunc, DType dtype);

  /// Of the rows that it takes and gives.
  DType dtype() const { return dtype_; }

  bool is_quick_on_narrow_rows() const { return running_ != nullptr; }

  /// Gives a row of `out` for each row of `x`. `last` is the row of totals before these, unless
  /// they are the first, and becomes the last of them.
  void run(const std::byte* x, std::byte* out, Index rows, Index row_bytes, bool are_first,
           std::byte* last) const;

 private:
  void combine(const std::byte* earlier, const std::byte* values, std::byte* out,
               Index count) const;
  void report(Fault fault) const;

  op::Map map_;
  Kernel kernel_;
  RunningKernel running_;
  DType dtype_;
};

}  // namespace ndc::algorithms
