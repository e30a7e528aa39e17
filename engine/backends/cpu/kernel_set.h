#pragma once

#include "engine/backends/cpu/statistic_kernels.h"
#include "engine/ops/reduction.h"

namespace ndc::cpu {

/// The length of a row of the strip that KernelSet::sort_columns sorts.
inline constexpr Index sorting_strip_bytes = 64;

/// The length of each of the two rows, of real and of imaginary parts, that a point has in the
/// strip that KernelSet::transform_columns transforms.
inline constexpr Index fourier_strip_bytes = 32;
inline constexpr int largest_fourier_radix = 61;

/// KernelSet::add_product is fastest on a multiple of so many rows.
inline constexpr Index product_rows_at_once = 6;

/// A matrix whose rows are dense. One of a single column is dense as a whole.
struct MatrixRows {
  const std::byte* data;
  Index stride;  ///< In elements.
  /// Between the elements of a row. Only the left operand of a product with at least 8 rows and
  /// columns may have another, and its stride is then 1.
  Index step = 1;
};

/// The bytes of the widest vector in which KernelSet::run_cascade has one row to a lane.
inline constexpr Index cascade_vector_bytes = 64;

/// Recursive filters in series, each in transposed direct form II.
struct Cascade {
  DType dtype;                    ///< A float or complex one, of single or double precision.
  const std::byte* coefficients;  ///< For each section, order + 1 of `b`, and then as many of `a`.
  Index sections;
  Index order;
  /// SciPy's second-order sections add their terms in another order than its other filters.
  bool is_biquads;
};

/// The terms of a linear filter, which are added in this order.
struct Taps {
  const Index* offsets;
  const double* weights;
  Index count;
  /// If it is 1 or -1, each term but the first also takes the element that lies as far on the
  /// other side of the first, with that sign.
  int symmetry;
};

/// The kernels, other than those of ufuncs, that are compiled for one instruction set.
struct KernelSet {
  /// For each Reduction::Kind, by the dtype of the elements.
  Reducer (*sum)(DType);
  Reducer (*product)(DType);
  Reducer (*squared_deviations)(DType);
  Reducer (*argmin)(DType);
  Reducer (*argmax)(DType);

  Reducer (*from_kernel)(DType, Kernel);

  StatisticKernels (*statistic)(ops::Statistic::Kind, DType);

  /// Of float32, float64 or uint64: adds to the dense `out` the product of matrices, (rows,
  /// depth) by (depth, columns). If `is_upper`, it may leave out elements below the diagonal.
  void (*add_product)(DType, MatrixRows left, MatrixRows right, std::byte* out, Index rows,
                      Index depth, Index columns, bool is_upper);
  /// Of float64 or uint64: `out[i]` is the sum of `x[i + j] * weights[j]`, from the first `j` to
  /// the last.
  void (*correlate)(DType, const std::byte* x, const std::byte* weights, std::byte* out,
                    Index count, Index taps);
  /// Filters the dense (outer, length, inner) `data` in place, along its middle axis. `states` is
  /// (sections, order, outer, inner), and `spare` has room for a vector of each section's states.
  void (*run_cascade)(const Cascade&, std::byte* data, Index outer, Index length, Index inner,
                      std::byte* states, std::byte* spare);

  /// `out[i]` is the sum of the terms `x[i + offset] * weight`. There is at least one.
  void (*sum_taps)(const double* x, const Taps& taps, double* out, Index count);

  /// From keys back to that dtype: the inverse of the ufunc `sort_key`.
  Kernel (*from_keys)(DType);
  /// Sorts each column of `length` rows of keys.
  void (*sort_columns)(DType, std::byte* strip, Index length);

  /// Of float32 or float64: the forward Fourier transform of each column of a strip, which it
  /// leaves there or in `spare`, and returns. The length is the product of the `radices`, which are
  /// 2, 4 or odd. `roots` are its complex roots of unity, clockwise.
  std::byte* (*transform_columns)(DType, std::span<const int> radices, const std::byte* roots,
                                  Index length, std::byte* strip, std::byte* spare);
};

/// The kernels of the chosen instruction sets.
const KernelSet& kernels();

/// The code for a reduction of elements of that dtype.
Reducer reducer_for(const Reduction& reduction, DType elements);

}  // namespace ndc::cpu
