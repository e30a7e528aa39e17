#include "engine/library/table.h"

#include <algorithm>
#include <map>
#include <numbers>
#include <unordered_map>

#include "engine/library/support.h"

namespace ndc {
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
    {"Fourier transforms", fft_functions},
    {"Random numbers", random_functions},
    {"Names, sparse arrays and layout", kind_functions},
    {"dtypes", dtype_functions},
    {"Plain values", python_functions},
    {"Plain values", list_functions},
    {"Strings and paths", string_functions},
    {"Pictures", picture_functions},
    {"Groups and tables", group_functions},
});

using Values = std::unordered_map<std::string_view, Value>;

/// Every built-in name but those of functions.
const Values& constants() {
  static const Values values = [] {
    Values all{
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
        {"linalg", BuiltinNamespace{"linalg."}},
        {"fft", BuiltinNamespace{"fft."}},
        {"random", BuiltinNamespace{"random."}},
        {"lib", BuiltinNamespace{"lib."}},
        {"lib.stride_tricks", BuiltinNamespace{"lib.stride_tricks."}},
    };
    for (const DTypeInfo& info : dtype_table) all[info.name] = info.dtype;
    for (const char* alias : {"bool_", "int_", "intp", "half", "single", "double"})
      all[alias] = parse_dtype(alias);
    for (const DTypeClass& group : dtype_classes) all[group.name] = std::string(group.name);
    return all;
  }();
  return values;
}

std::optional<Builtin> search_families(std::string_view wanted, bool common) {
  static std::array<Builtins, families.size()> made;
  for (std::size_t number = 0; number < families.size(); ++number) {
    if (families[number].is_common != common) continue;
    if (made[number].empty()) made[number] = families[number].functions();
    for (const Builtin& function : made[number]) {
      const auto mentions = [&](std::string_view names) {
        return names.find(wanted) != names.npos;
      };
      if (!mentions(function.name) &&
          (function.ufunc == nullptr || !mentions(function.ufunc->info.alias)))
        continue;
      for (const std::string_view name : names_of(function)) {
        if (name != wanted) continue;
        Builtin found = function;
        found.name = name;
        return found;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::string_view type_name(const Value& value) {
  if (const auto* function = value.as<const Builtin*>(); function && (*function)->ufunc != nullptr)
    return "ufunc";
  if (value.is<DType>()) return "dtype";
  if (value.is<std::string>()) return "str";
  return is_list(value) ? "list" : "ndarray";
}

Builtins all_with(Method method, Builtins functions) {
  for (Builtin& function : functions) function.method = method;
  return functions;
}

std::span<const Family> builtin_families() { return families; }

std::vector<std::string_view> names_of(const Builtin& function) {
  std::vector<std::string_view> names = split_text(function.name);
  for (const std::string_view alias :
       split_text(function.ufunc != nullptr ? function.ufunc->info.alias : ""))
    names.push_back(alias);
  return names;
}

std::optional<Value> find_builtin(std::string_view name) {
  if (const auto found = constants().find(name); found != constants().end()) return found->second;
  const Builtin* function = find_function(name);
  return function != nullptr ? std::optional<Value>(function) : std::nullopt;
}

const Builtin* find_function(std::string_view name) {
  // A program uses few of them, and a table of all would make every run start a tenth slower.
  static std::map<std::string, std::optional<Builtin>, std::less<>> known;
  auto found = known.find(name);
  if (found == known.end()) {
    const std::optional<Builtin> common = search_families(name, true);
    found = known.emplace(name, common ? common : search_families(name, false)).first;
  }
  const std::optional<Builtin>& function = found->second;
  return function ? &*function : nullptr;
}

const Builtin* find_method(const Value& receiver, std::string_view name) {
  const auto method_of = [&](std::string_view type) {
    return find_function(std::string(type).append(".").append(name));
  };
  // A search that fails builds every family, so arrays' few methods are looked for last, except
  // those that differ from the function of their name.
  constexpr std::array<std::string_view, 4> own_methods{"compress", "copy", "resize", "where"};
  const std::string_view type = type_name(receiver);
  if (const Builtin* method = type != "ndarray" ? method_of(type) : nullptr) return method;
  const Builtin* function =
      std::ranges::count(own_methods, name) == 0 ? find_function(name) : nullptr;
  return function != nullptr ? function : method_of("ndarray");
}

std::vector<std::string> builtin_names() {
  std::vector<std::string> names;
  for (const auto& entry : constants()) names.emplace_back(entry.first);
  for (const Family& family : families) {
    for (const Builtin& function : family.functions()) {
      for (const std::string_view name : names_of(function)) names.emplace_back(name);
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace ndc
