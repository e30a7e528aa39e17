#pragma once

// For files that are compiled once for each instruction set, with NDC_ISA as their namespace.
// The linker keeps one copy of each inline function, whichever flags it was built with, so these
// files must leave no code outside that namespace: no std::vector, no strings, no exceptions, and
// only constant initialisers. tests/isolated_kernels.sh checks it.

#include "engine/backends/cpu/kernel_set.h"

// Kernels join conditions with | and & so that they do not branch.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#pragma clang diagnostic ignored "-Wbitwise-conditional-parentheses"
#endif

namespace ndc::NDC_ISA {

std::span<const Ufunc> arithmetic_ufuncs();
std::span<const Ufunc> power_ufuncs();
std::span<const Ufunc> division_ufuncs();
std::span<const Ufunc> comparison_ufuncs();
std::span<const Ufunc> logic_ufuncs();
std::span<const Ufunc> rounding_ufuncs();
std::span<const Ufunc> floating_point_ufuncs();
std::span<const Ufunc> exponential_ufuncs();
std::span<const Ufunc> trigonometric_ufuncs();
std::span<const Ufunc> special_ufuncs();

Kernel cast_kernel(DType from, DType to);
Kernel checked_cast_kernel(DType from, DType to);

Reducer sum_reducer(DType dtype);
Reducer product_reducer(DType dtype);
Reducer squared_deviations_reducer(DType dtype);
Reducer argmin_reducer(DType dtype);
Reducer argmax_reducer(DType dtype);
Reducer kernel_reducer(DType dtype, Kernel combine);
void add_product(DType dtype, MatrixRows left, MatrixRows right, std::byte* out, Index rows,
                 Index depth, Index columns, bool is_upper);
void correlate(DType dtype, const std::byte* x, const std::byte* weights, std::byte* out,
               Index count, Index taps);

Kernel to_keys_kernel(DType dtype, bool equals_share_keys);
Kernel from_keys_kernel(DType dtype);
void sort_columns(DType dtype, std::byte* strip, Index length);

}  // namespace ndc::NDC_ISA
