#include "engine/ops/ufuncs/families.h"

namespace ndc::ops::NDC_ISA {

std::span<const Ufunc> cast_ufuncs();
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
std::span<const Ufunc> sort_key_ufuncs();

constexpr auto family_list = std::to_array<UfuncFamily>({
    {cast_ufuncs},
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
    {sort_key_ufuncs},
});

constinit const std::span<const UfuncFamily> ufunc_families = family_list;

}  // namespace ndc::ops::NDC_ISA
