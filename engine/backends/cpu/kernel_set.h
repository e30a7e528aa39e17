#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/backends/cpu/reducer.h"

namespace ndc {

struct Ufunc;

struct UfuncFamily {
  std::span<const Ufunc> (*members)();
  bool is_heavy = false;  ///< Whether an element takes many instructions.
};

/// The length of a row of the strip that KernelSet::sort_columns sorts.
inline constexpr Index sorting_strip_bytes = 64;

/// A matrix whose rows are dense. One of a single column is dense as a whole.
struct MatrixRows {
  const std::byte* data;
  Index stride;  ///< In elements.
};

/// Everything that is compiled once for each instruction set. Reducers take the dtype that they
/// are asked for, which is never float16.
struct KernelSet {
  std::string_view name;
  std::span<const UfuncFamily> ufunc_families;
  Kernel (*cast)(DType from, DType to);
  /// The same cast, watching for values that are lost. Null if none can be.
  Kernel (*checked_cast)(DType from, DType to);

  /// Gives the 64-bit dtype of the same kind. Floats lose no accuracy with length, and an
  /// integer total that does not fit is a Fault.
  Reducer (*sum)(DType);

  /// Of float64 or complex128. Partial products neither overflow nor underflow.
  Reducer (*product)(DType);

  /// Of float32 or float64: the sum of squared distances from the mean, as float64.
  Reducer (*squared_deviations)(DType);

  Reducer (*argmin)(DType);
  Reducer (*argmax)(DType);

  /// For an operation whose operands may be regrouped and reordered.
  Reducer (*from_kernel)(DType, Kernel);

  /// Of float32, float64 or uint64: adds to the dense `out` the product of matrices, (rows,
  /// depth) by (depth, columns). If `is_upper`, it may leave out elements below the diagonal.
  void (*add_product)(DType, MatrixRows left, MatrixRows right, std::byte* out, Index rows,
                      Index depth, Index columns, bool is_upper);
  /// Of float64 or uint64: `out[i]` is the sum of `x[i + j] * weights[j]`, from the first `j` to
  /// the last.
  void (*correlate)(DType, const std::byte* x, const std::byte* weights, std::byte* out,
                    Index count, Index taps);

  /// From a real dtype to unsigned keys of its size, or of 2 bytes, in NumPy's order for sorting.
  /// If equal values are to share a key, the two zeros and all NaNs can no longer be told apart.
  Kernel (*to_keys)(DType, bool equals_share_keys);
  /// From keys back to that dtype.
  Kernel (*from_keys)(DType);
  /// Sorts each column of `length` rows of keys.
  void (*sort_columns)(DType, std::byte* strip, Index length);
};

/// The sets that this processor can run, the best last.
std::vector<const KernelSet*> runnable_kernel_sets();

/// The best kernels for this processor, or the set that NDC_ISA names.
const KernelSet& kernels();

}  // namespace ndc
