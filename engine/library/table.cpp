#include "engine/library/table.h"

#include <array>
#include <numbers>

#include "engine/library/support.h"

namespace ndc::library {
namespace {

constexpr std::array families = std::to_array<Family>({
    {"Ufuncs", ufunc_functions, true},
    {"Methods of ufuncs", ufunc_methods},
    {"Other element-wise functions", elementwise_functions},
    {"Creation", creation_functions, true},
    {"Creation", range_functions, true},
    {"Diagonals and triangles", diagonal_functions},
    {"Shape", shape_functions, true},
    {"Joining and splitting", joining_functions},
    {"Adding, removing and moving elements", editing_functions},
    {"Adding, removing and moving elements", padding_functions},
    {"Indexing", indexing_functions},
    {"Assignment", assignment_functions},
    {"Reductions", reduction_functions, true},
    {"Running totals and differences", difference_functions},
    {"Statistics", quantile_functions},
    {"Statistics", statistics_functions},
    {"Statistics", histogram_functions},
    {"Sorting and searching", sorting_functions},
    {"Sets", set_functions},
    {"Products", product_functions},
    {"Products", einsum_functions},
    {"Linear algebra", linalg_functions},
    {"Linear algebra", norm_functions},
    {"Polynomials", polynomial_functions},
    {"Signals", signal_functions},
    {"Dates", time_functions},
    {"Dates", date_functions},
    {"Arrays of text", text_functions},
    {"Fourier transforms", fft_functions},
    {"Random numbers", random_functions},
    {"Names, sparse arrays and layout", named_functions},
    {"Names, sparse arrays and layout", sparse_functions},
    {"Names, sparse arrays and layout", layout_functions},
    {"Datasets", dataset_functions},
    {"Datasets", combining_functions},
    {"Selecting by label", selection_functions},
    {"Along dimensions", dimension_functions},
    {"Groups, windows and weights", groupby_functions},
    {"Groups, windows and weights", window_functions},
    {"Groups, windows and weights", weighted_functions},
    {"Gaps and interpolation", masking_functions},
    {"Gaps and interpolation", interpolation_functions},
    {"dtypes", dtype_functions},
    {"Plain values", python_functions},
    {"Plain values", list_functions},
    {"Strings and paths", string_functions},
    {"Pictures", picture_functions},
    {"Groups and tables", group_functions},
});

const Constants& constants() {
  static const Constants values = [] {
    Constants all{
        {"pi", Number(std::numbers::pi)},
        {"e", Number(std::numbers::e)},
        {"euler_gamma", Number(std::numbers::egamma)},
        {"inf", Number(infinite)},
        {"nan", Number(not_a_number)},
        {"newaxis", None{}},
        {"pass", None{}},
        {"Ellipsis", Ellipsis{}},
        {"uint", DType::uint64},
        {"uintp", DType::uint64},
        {"np", BuiltinNamespace{}},
        {"numpy", BuiltinNamespace{}},
        {"xr", BuiltinNamespace{"xr."}},
        {"xarray", BuiltinNamespace{"xr."}},
        {"linalg", BuiltinNamespace{"linalg."}},
        {"fft", BuiltinNamespace{"fft."}},
        {"random", BuiltinNamespace{"random."}},
        {"strings", BuiltinNamespace{"strings."}},
        {"str_", DType::text},
        {"lib", BuiltinNamespace{"lib."}},
        {"lib.stride_tricks", BuiltinNamespace{"lib.stride_tricks."}},
    };
    for (const DTypeInfo& info : number_dtypes) all[info.name] = info.dtype;
    for (const char* alias : {"bool_", "int_", "intp", "half", "single", "double"})
      all[alias] = parse_dtype(alias);
    for (const DTypeClass& group : dtype_classes) all[group.name] = std::string(group.name);
    return all;
  }();
  return values;
}

}  // namespace

void install_standard_library() { install_builtins(families, constants); }

}  // namespace ndc::library
