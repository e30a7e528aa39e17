#pragma once

#include "engine/interpreter/calls/registry.h"

namespace ndc::library {

// The families, each in the file of its name.
Builtins ufunc_functions();
std::optional<Builtin> find_ufunc_function(std::string_view name);
Builtins ufunc_methods();
Builtins masking_functions();
Builtins elementwise_functions();
Builtins creation_functions();
Builtins range_functions();
Builtins diagonal_functions();
Builtins shape_functions();
Builtins joining_functions();
Builtins editing_functions();
Builtins padding_functions();
Builtins indexing_functions();
Builtins assignment_functions();
Builtins reduction_functions();
Builtins difference_functions();
Builtins quantile_functions();
Builtins statistics_functions();
Builtins groupby_functions();
Builtins histogram_functions();
Builtins sorting_functions();
Builtins set_functions();
Builtins product_functions();
Builtins einsum_functions();
Builtins linalg_functions();
Builtins norm_functions();
Builtins polynomial_functions();
Builtins signal_functions();
Builtins fft_functions();
Builtins random_functions();
Builtins dtype_functions();
Builtins text_functions();
Builtins time_functions();
Builtins python_functions();
Builtins list_functions();
Builtins iteration_functions();
Builtins class_functions();
Builtins builtin_functions();
Builtins math_functions();
Builtins string_functions();
Builtins path_functions();
Builtins setting_functions();
Builtins scipy_spellings();
Builtins picture_functions();
Builtins group_functions();
Builtins named_functions();
Builtins dataset_functions();
Builtins selection_functions();
Builtins combining_functions();
Builtins dimension_functions();
Builtins window_functions();
Builtins weighted_functions();
Builtins interpolation_functions();
Builtins date_functions();
Builtins sparse_functions();
Builtins layout_functions();

namespace ndimage {
Builtins linear_filter_functions();
Builtins rank_filter_functions();
Builtins morphology_functions();
Builtins measurement_functions();
Builtins geometric_functions();
}  // namespace ndimage

namespace stats {
Builtins special_functions();
Builtins descriptive_functions();
Builtins rank_functions();
Builtins clipping_functions();
Builtins binning_functions();
Builtins hypothesis_functions();
Builtins distance_functions();
}  // namespace stats

namespace optimize {
Builtins fitting_functions();
Builtins root_functions();
}  // namespace optimize

namespace signal {
Builtins convolution_functions();
Builtins design_functions();
Builtins window_functions();
Builtins filter_functions();
Builtins smoothing_functions();
Builtins resampling_functions();
Builtins spectral_functions();
Builtins peak_functions();
}  // namespace signal

/// Makes these families, and the constants, the built-in names of the interpreter. It builds no
/// row.
void install_standard_library();

}  // namespace ndc::library
