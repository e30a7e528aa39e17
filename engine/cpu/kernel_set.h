#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/cpu/reducer.h"

namespace ndc {

struct Ufunc;

/// Everything that is compiled once for each instruction set. Reducers take the dtype that they
/// are asked for, which is never float16.
struct KernelSet {
  std::string_view name;
  std::span<std::span<const Ufunc> (*const)()> ufunc_families;
  Kernel (*cast)(DType from, DType to);

  /// Gives the 64-bit dtype of the same kind. Floats lose no accuracy with length.
  Reducer (*sum)(DType);

  /// Of float64 or complex128. Partial products neither overflow nor underflow.
  Reducer (*product)(DType);

  /// Of float32 or float64: the sum of squared distances from the mean, as float64.
  Reducer (*squared_deviations)(DType);

  Reducer (*argmin)(DType);
  Reducer (*argmax)(DType);

  /// For an operation whose operands may be regrouped and reordered.
  Reducer (*from_kernel)(DType, Kernel);
};

/// The sets that this processor can run, the best last.
std::vector<const KernelSet*> runnable_kernel_sets();

/// The best set, or the one that NDC_ISA names.
const KernelSet& kernels();

}  // namespace ndc
