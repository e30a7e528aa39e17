#include "parser/builtins/table.h"

#include <limits>
#include <map>
#include <numbers>

namespace ndc {
namespace {

const Builtins& all_functions() {
  static const Builtins functions = [] {
    Builtins all;
    for (const auto family : {ufunc_functions, creation_functions, shape_functions,
                              reduction_functions, dtype_functions, python_functions}) {
      for (Builtin& function : family()) all.push_back(std::move(function));
    }
    return all;
  }();
  return functions;
}

const std::map<std::string_view, Value>& values_by_name() {
  static const auto values = [] {
    std::map<std::string_view, Value> all{
        {"pi", Number(std::numbers::pi)},
        {"e", Number(std::numbers::e)},
        {"inf", Number(std::numeric_limits<double>::infinity())},
        {"nan", Number(std::numeric_limits<double>::quiet_NaN())},
        {"newaxis", None{}},
        {"np", BuiltinNamespace{}},
        {"numpy", BuiltinNamespace{}},
    };
    for (const DTypeInfo& info : dtype_table) all[info.name] = info.dtype;
    for (const char* alias : {"bool_", "int_", "intp", "half", "single", "double"}) {
      all[alias] = parse_dtype(alias);
    }
    for (const Builtin& function : all_functions()) all[function.name] = &function;
    return all;
  }();
  return values;
}

}  // namespace

std::optional<Value> find_builtin(std::string_view name) {
  const auto found = values_by_name().find(name);
  return found == values_by_name().end() ? std::nullopt : std::optional(found->second);
}

const Builtin* find_function(std::string_view name) {
  const std::optional<Value> value = find_builtin(name);
  const auto* function = value ? value->as<const Builtin*>() : nullptr;
  return function != nullptr ? *function : nullptr;
}

std::vector<std::string> builtin_names() {
  std::vector<std::string> names;
  for (const auto& entry : values_by_name()) names.emplace_back(entry.first);
  return names;
}

}  // namespace ndc
