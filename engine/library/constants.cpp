#include "engine/library/constants.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "engine/interpreter/values/classes.h"
#include "engine/library/support.h"

namespace ndc::library {
namespace {

Value package_named(std::string_view name) {
  return std::ranges::find(packages(), name, &Package::name)->members;
}

Value class_named(std::string_view name) { return ObjectPtr(std::make_shared<Class>(name)); }

Value unqualified_builtin(std::string_view name) {
  return find_builtin(unqualified_name(name)).value();
}

Constants single_constants() {
  using Name = std::string_view;
  return {
      {"pi", [](Name) -> Value { return Number(std::numbers::pi); }},
      {"e", [](Name) -> Value { return Number(std::numbers::e); }},
      {"euler_gamma", [](Name) -> Value { return Number(std::numbers::egamma); }},
      {"inf", [](Name) -> Value { return Number(infinite); }},
      {"nan", [](Name) -> Value { return Number(not_a_number); }},
      {"math.tau", [](Name) -> Value { return Number(2 * std::numbers::pi); }},
      {"newaxis", [](Name) -> Value { return None{}; }},
      {"Ellipsis", [](Name) -> Value { return Ellipsis{}; }},
      {"True_", [](Name) -> Value { return constant(true, DType::boolean); }},
      {"False_", [](Name) -> Value { return constant(false, DType::boolean); }},
      {"__name__", [](Name) -> Value { return std::string("__main__"); }},
      {"str_", [](Name) -> Value { return DType::text; }},
      {"ndarray", [](Name) { return class_named("numpy.ndarray"); }},
      {"IOError", [](Name) { return find_builtin("OSError").value(); }},
      {"np", [](Name) { return package_named("numpy"); }},
      {"xr", [](Name) { return package_named("xarray"); }},
      {"exceptions",
       [](Name) -> Value {
         return BuiltinNamespace{"exceptions.", nullptr, "AxisError"};
       }},
      {"special",
       [](Name) -> Value {
         return BuiltinNamespace{"special.", nullptr, "cbrt exp2 expm1 i0 log1p sinc"};
       }},
      {"scipy.fft", unqualified_builtin},
      {"scipy.integrate",
       [](Name) -> Value {
         return BuiltinNamespace{"scipy.integrate.", nullptr, "trapezoid"};
       }},
      {"scipy.linalg",
       [](Name) -> Value {
         return BuiltinNamespace{"scipy.linalg.", nullptr,
                                 "LinAlgError det eigh eigvalsh inv norm pinv solve svd svdvals",
                                 "linalg."};
       }},
  };
}

/// Their members are the built-in names that begin so.
constexpr std::array namespace_prefixes = std::to_array<std::string_view>(
    {"fft.", "lib.", "lib.stride_tricks.", "linalg.", "ndimage.", "optimize.", "os.path.",
     "random.", "scipy.sparse.", "signal.", "signal.windows.", "spatial.", "spatial.distance.",
     "stats.", "stats.norm.", "strings."});

Value namespace_named(std::string_view name) {
  return BuiltinNamespace{*std::ranges::find(
      namespace_prefixes, name, [](std::string_view prefix) { return trimmed_end(prefix, "."); })};
}

}  // namespace

const Constants& constants() {
  static const Constants table = [] {
    using Name = std::string_view;
    Constants all = single_constants();
    const auto add = [&](std::initializer_list<Name> names, Value (*value)(Name)) {
      for (const Name name : names) all.push_back({name, value});
    };
    add({"os.sep", "os.path.sep"}, [](Name) -> Value { return std::string("/"); });
    add({"uint", "uintp"}, [](Name) -> Value { return DType::uint64; });
    // Without an import, `glob` is the function.
    add({"numpy", "xarray", "scipy", "math", "os"}, package_named);
    add({"scipy.ndimage", "scipy.optimize", "scipy.signal", "scipy.spatial", "scipy.special",
         "scipy.stats", "linalg.LinAlgError"},
        unqualified_builtin);
    for (const Name prefix : namespace_prefixes) add({trimmed_end(prefix, ".")}, namespace_named);
    add({"generic"}, [](Name) { return class_named("numpy.generic"); });
    add({"NoneType", "object"}, class_named);
    for (const Name name : exception_class_names()) add({name}, class_named);
    const auto dtype_named = [](Name name) -> Value { return parse_dtype(name); };
    for (const DTypeInfo& info : number_dtypes) add({info.name}, dtype_named);
    add({"bool_", "int_", "intp", "half", "single", "double"}, dtype_named);
    for (const DTypeClass& group : dtype_classes)
      add({group.name}, [](Name name) -> Value { return std::string(name); });
    return all;
  }();
  return table;
}

std::span<const Package> packages() {
  static const std::array<Package, 6> all{{
      {"numpy", {}},
      // `xr.` may stand before any name, and has its own only where NumPy's means something else.
      {"xarray", {"xr.", nullptr, "*"}},
      {"scipy", {"scipy."}},
      {"math", {"math.", nullptr, "e inf nan pi"}},
      {"glob", {"glob."}},
      {"os", {"os."}},
  }};
  return all;
}

}  // namespace ndc::library
