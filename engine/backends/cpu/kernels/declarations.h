#pragma once

#include "engine/backends/cpu/kernel_set.h"
#include "engine/ops/simd/elements.h"

// The members of this instruction set's KernelSet.

namespace ndc::cpu::NDC_ISA {

using namespace ops::NDC_ISA;

Reducer sum_reducer(DType dtype);
Reducer product_reducer(DType dtype);
Reducer squared_deviations_reducer(DType dtype);
Reducer argmin_reducer(DType dtype);
Reducer argmax_reducer(DType dtype);
Reducer kernel_reducer(DType dtype, Kernel combine);
StatisticKernels statistic_kernels(ops::Statistic::Kind kind, DType dtype);
void add_product(DType dtype, MatrixRows left, MatrixRows right, std::byte* out, Index rows,
                 Index depth, Index columns, bool is_upper);
void correlate(DType dtype, const std::byte* x, const std::byte* weights, std::byte* out,
               Index count, Index taps);
void run_cascade(const Cascade& cascade, std::byte* data, Index outer, Index length, Index inner,
                 std::byte* states, std::byte* spare);
void sum_taps(const double* x, const Taps& taps, double* out, Index count);

Kernel from_keys_kernel(DType dtype);
void sort_columns(DType dtype, std::byte* strip, Index length);

std::byte* transform_columns(DType dtype, std::span<const int> radices, const std::byte* roots,
                             Index length, std::byte* strip, std::byte* spare);

}  // namespace ndc::cpu::NDC_ISA
