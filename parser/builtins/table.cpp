#include "parser/builtins/table.h"

#include <deque>
#include <numbers>
#include <unordered_map>

#include "parser/builtins/support.h"

namespace ndc {
namespace {

constexpr std::array families = std::to_array<Family>({
    {"Ufuncs", ufunc_functions},
    {"Methods of ufuncs", ufunc_methods},
    {"Other element-wise functions", elementwise_functions},
    {"Creation", creation_functions},
    {"Creation", range_functions},
    {"Diagonals and triangles", diagonal_functions},
    {"Shape", shape_functions},
    {"Joining and splitting", joining_functions},
    {"Adding, removing and moving elements", editing_functions},
    {"Adding, removing and moving elements", padding_functions},
    {"Indexing", indexing_functions},
    {"Assignment", assignment_functions},
    {"Reductions", reduction_functions},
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
    {"dtypes", dtype_functions},
    {"Plain values", python_functions},
    {"Plain values", list_functions},
});

struct Table {
  std::deque<Builtin> functions;
  std::unordered_map<std::string_view, Value> values{
      {"pi", Number(std::numbers::pi)},
      {"e", Number(std::numbers::e)},
      {"euler_gamma", Number(std::numbers::egamma)},
      {"inf", Number(std::numeric_limits<double>::infinity())},
      {"nan", Number(std::numeric_limits<double>::quiet_NaN())},
      {"newaxis", None{}},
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

  Table() {
    values.reserve(1024);
    for (const DTypeInfo& info : dtype_table) values[info.name] = info.dtype;
    for (const char* alias : {"bool_", "int_", "intp", "half", "single", "double"})
      values[alias] = parse_dtype(alias);
    for (const DTypeClass& group : dtype_classes) values[group.name] = std::string(group.name);
    for (const Family& family : families) {
      for (const Builtin& function : family.functions()) add(function);
    }
  }

  void add(const Builtin& function) {
    const std::string_view aliases = function.ufunc != nullptr ? function.ufunc->info.alias : "";
    for (const std::string_view names : {function.name, aliases}) {
      for (const std::string_view name : split_text(names)) {
        functions.emplace_back(function).name = name;
        values[name] = &functions.back();
      }
    }
  }
};

const Table& table() {
  // Never destroyed, which would only slow the exit.
  static const Table& all = *new Table;
  return all;
}

std::string_view type_name(const Value& value) {
  if (const auto* function = value.as<const Builtin*>(); function && (*function)->ufunc != nullptr)
    return "ufunc";
  if (value.is<DType>()) return "dtype";
  return value.is<Sequence>() && !is_tuple(value) ? "list" : "ndarray";
}

}  // namespace

std::span<const Family> builtin_families() { return families; }

std::optional<Value> find_builtin(std::string_view name) {
  const auto found = table().values.find(name);
  return found == table().values.end() ? std::nullopt : std::optional(found->second);
}

const Builtin* find_function(std::string_view name) {
  const std::optional<Value> value = find_builtin(name);
  const auto* function = value ? value->as<const Builtin*>() : nullptr;
  return function != nullptr ? *function : nullptr;
}

const Builtin* find_method(const Value& receiver, std::string_view name) {
  for (const std::string_view type : {type_name(receiver), std::string_view("ndarray")}) {
    if (const Builtin* method = find_function(formatted("{}.{}", type, name))) return method;
  }
  return find_function(name);
}

std::vector<std::string> builtin_names() {
  std::vector<std::string> names;
  for (const auto& entry : table().values) names.emplace_back(entry.first);
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace ndc
