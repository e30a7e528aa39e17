#include "engine/library/table.h"

#include <array>
#include <numbers>

#include "engine/interpreter/values/classes.h"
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
    {"Plain values", class_functions},
    {"Lists and loops", iteration_functions},
    {"Lists and loops", list_functions},
    {"Strings and paths", string_functions},
    {"Strings and paths", path_functions},
    {"Python's and SciPy's own", builtin_functions},
    {"Python's and SciPy's own", math_functions},
    {"Python's and SciPy's own", setting_functions},
    {"Python's and SciPy's own", scipy_spellings},
    {"Pictures", picture_functions},
    {"Groups and tables", group_functions},
    {"SciPy: filters", ndimage::linear_filter_functions},
    {"SciPy: filters", ndimage::rank_filter_functions},
    {"SciPy: objects in images", ndimage::morphology_functions},
    {"SciPy: objects in images", ndimage::measurement_functions},
    {"SciPy: moving and scaling images", ndimage::geometric_functions},
    {"SciPy: special functions and the normal distribution", stats::special_functions},
    {"SciPy: statistics", stats::descriptive_functions},
    {"SciPy: statistics", stats::rank_functions},
    {"SciPy: statistics", stats::clipping_functions},
    {"SciPy: statistics", stats::binning_functions},
    {"SciPy: statistics", stats::hypothesis_functions},
    {"SciPy: distances", stats::distance_functions},
    {"SciPy: fits and roots", optimize::fitting_functions},
    {"SciPy: fits and roots", optimize::root_functions},
    {"SciPy: convolution", signal::convolution_functions},
    {"SciPy: filter design", signal::design_functions},
    {"SciPy: windows", signal::window_functions},
    {"SciPy: filtering", signal::filter_functions},
    {"SciPy: filtering", signal::smoothing_functions},
    {"SciPy: resampling", signal::resampling_functions},
    {"SciPy: spectra", signal::spectral_functions},
    {"SciPy: peaks", signal::peak_functions},
});

const std::array<Package, 6> packages{{
    {"numpy", {}},
    // `xr.` may stand before any name, and has its own only where NumPy's means something else.
    {"xarray", {"xr.", nullptr, "*"}},
    {"scipy", {"scipy."}},
    {"math", {"math.", nullptr, "e inf nan pi"}},
    {"glob", {"glob."}},
    {"os", {"os."}},
}};

const Constants& constants() {
  static const Constants values = [] {
    Constants all{
        {"pi", Number(std::numbers::pi)},
        {"e", Number(std::numbers::e)},
        {"euler_gamma", Number(std::numbers::egamma)},
        {"inf", Number(infinite)},
        {"nan", Number(not_a_number)},
        {"newaxis", None{}},
        {"True_", constant(true, DType::boolean)},
        {"False_", constant(false, DType::boolean)},
        {"__name__", std::string("__main__")},
        {"math.tau", Number(2 * std::numbers::pi)},
        {"os.sep", std::string("/")},
        {"os.path.sep", std::string("/")},
        {"Ellipsis", Ellipsis{}},
        {"uint", DType::uint64},
        {"uintp", DType::uint64},
        {"np", packages[0].members},
        {"xr", packages[1].members},
        {"os.path", BuiltinNamespace{"os.path."}},
        {"exceptions", BuiltinNamespace{"exceptions.", nullptr, "AxisError"}},
        {"scipy.linalg",
         BuiltinNamespace{"scipy.linalg.", nullptr,
                          "LinAlgError det eigh eigvalsh inv norm pinv solve svd svdvals",
                          "linalg."}},
        {"scipy.fft", BuiltinNamespace{"fft."}},
        {"ndimage", BuiltinNamespace{"ndimage."}},
        {"optimize", BuiltinNamespace{"optimize."}},
        {"signal", BuiltinNamespace{"signal."}},
        {"signal.windows", BuiltinNamespace{"signal.windows."}},
        {"spatial", BuiltinNamespace{"spatial."}},
        {"spatial.distance", BuiltinNamespace{"spatial.distance."}},
        {"special", BuiltinNamespace{"special.", nullptr, "cbrt exp2 expm1 i0 log1p sinc"}},
        {"stats", BuiltinNamespace{"stats."}},
        {"stats.norm", BuiltinNamespace{"stats.norm."}},
        {"scipy.integrate", BuiltinNamespace{"scipy.integrate.", nullptr, "trapezoid"}},
        {"scipy.sparse", BuiltinNamespace{"scipy.sparse."}},
        {"linalg", BuiltinNamespace{"linalg."}},
        {"fft", BuiltinNamespace{"fft."}},
        {"random", BuiltinNamespace{"random."}},
        {"strings", BuiltinNamespace{"strings."}},
        {"str_", DType::text},
        {"lib", BuiltinNamespace{"lib."}},
        {"lib.stride_tricks", BuiltinNamespace{"lib.stride_tricks."}},
    };
    // Without an import, `glob` is the function.
    for (const auto& [name, members] : packages) {
      if (name != "glob") all[name] = members;
    }
    for (const std::string_view name : {"numpy.ndarray", "numpy.generic", "NoneType", "object"})
      all[unqualified_name(name)] = ObjectPtr(std::make_shared<Class>(name));
    for (const std::string_view name : exception_class_names())
      all[name] = ObjectPtr(std::make_shared<Class>(name));
    for (const std::string_view name : {"scipy.ndimage", "scipy.optimize", "scipy.signal",
                                        "scipy.spatial", "scipy.special", "scipy.stats"})
      all[name] = all[unqualified_name(name)];
    all["IOError"] = all["OSError"];
    all["linalg.LinAlgError"] = all["LinAlgError"];
    for (const DTypeInfo& info : number_dtypes) all[info.name] = info.dtype;
    for (const char* alias : {"bool_", "int_", "intp", "half", "single", "double"})
      all[alias] = parse_dtype(alias);
    for (const DTypeClass& group : dtype_classes) all[group.name] = std::string(group.name);
    return all;
  }();
  return values;
}

}  // namespace

void install_standard_library() { install_builtins(families, constants, packages); }

}  // namespace ndc::library
