#pragma once

// For files that are compiled once for each instruction set, with NDC_ISA as their namespace.
// The linker keeps one copy of each inline function, whichever flags it was built with, so these
// files must leave no code outside that namespace: no std::vector, no strings, no exceptions, and
// only constant initialisers. tests/isolated_kernels.sh checks it.

#include "engine/cpu/kernel_set.h"

namespace ndc::NDC_ISA {

std::span<const Ufunc> arithmetic_ufuncs();
std::span<const Ufunc> division_ufuncs();
std::span<const Ufunc> comparison_ufuncs();
std::span<const Ufunc> logic_ufuncs();
std::span<const Ufunc> transcendental_ufuncs();

Kernel cast_kernel(DType from, DType to);

Reducer sum_reducer(DType dtype);
Reducer product_reducer(DType dtype);
Reducer squared_deviations_reducer(DType dtype);
Reducer argmin_reducer(DType dtype);
Reducer argmax_reducer(DType dtype);
Reducer kernel_reducer(DType dtype, Kernel combine);

}  // namespace ndc::NDC_ISA
