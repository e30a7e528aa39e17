#include "engine/backends/cpu/kernels/declarations.h"

namespace ndc::cpu::NDC_ISA {

extern constinit const KernelSet kernel_set{
    .sum = sum_reducer,
    .product = product_reducer,
    .squared_deviations = squared_deviations_reducer,
    .argmin = argmin_reducer,
    .argmax = argmax_reducer,
    .from_kernel = kernel_reducer,
    .statistic = statistic_kernels,
    .add_product = add_product,
    .correlate = correlate,
    .run_cascade = run_cascade,
    .sum_taps = sum_taps,
    .from_keys = from_keys_kernel,
    .sort_columns = sort_columns,
    .transform_columns = transform_columns,
};

}  // namespace ndc::cpu::NDC_ISA
