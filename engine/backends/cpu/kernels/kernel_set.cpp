#include "engine/ops/simd/per_isa.h"

namespace ndc::NDC_ISA {

constexpr auto ufunc_families = std::to_array<UfuncFamily>({
    {arithmetic_ufuncs},
    {.members = power_ufuncs, .is_heavy = true},
    {division_ufuncs},
    {comparison_ufuncs},
    {logic_ufuncs},
    {rounding_ufuncs},
    {floating_point_ufuncs},
    {.members = exponential_ufuncs, .is_heavy = true},
    {.members = trigonometric_ufuncs, .is_heavy = true},
    {.members = special_ufuncs, .is_heavy = true},
});

extern constinit const KernelSet kernel_set{
    .name = NDC_ISA_NAME,
    .ufunc_families = ufunc_families,
    .cast = cast_kernel,
    .checked_cast = checked_cast_kernel,
    .sum = sum_reducer,
    .product = product_reducer,
    .squared_deviations = squared_deviations_reducer,
    .argmin = argmin_reducer,
    .argmax = argmax_reducer,
    .from_kernel = kernel_reducer,
    .add_product = add_product,
    .correlate = correlate,
    .to_keys = to_keys_kernel,
    .from_keys = from_keys_kernel,
    .sort_columns = sort_columns,
};

}  // namespace ndc::NDC_ISA
