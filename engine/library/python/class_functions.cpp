#include <algorithm>

#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/functions.h"
#include "engine/interpreter/kinds/named.h"
#include "engine/interpreter/values/classes.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

/// The built-in name of the class that Python would give it. Empty for a 0-d array, whose class
/// is its dtype.
std::string_view name_of_class(const Value& value) {
  if (const auto* number = value.as<Number>())
    return std::array{"builtins.bool", "int", "float", "complex"}[number->index()];
  if (kind_as<Named>(value) != nullptr) return "DataArray";
  if (value.is<NodePtr>()) return value.kind() ? "sparse" : has_items(value) ? "ndarray" : "";
  if (value.is<Sequence>()) return is_list(value) ? "list" : "tuple";
  if (value.is<GroupPtr>())
    return is_dict(value) ? "dict" : table_value(value) ? "table" : "Dataset";
  if (const auto* exception = object_as<Exception>(value)) return class_name(exception->type());
  if (value.is<std::string>()) return "str";
  if (value.is<Range>()) return "range";
  if (value.is<Slice>()) return "slice";
  if (value.is<DType>()) return "dtype";
  return value.is<None>() ? "NoneType" : "object";
}

bool is_instance(const Value& value, const Value& type) {
  if (is_tuple(type))
    return std::ranges::any_of(tuple_items(type),
                               [&](const Value& one) { return is_instance(value, one); });
  const std::string_view own = name_of_class(value);
  const bool is_scalar = own.empty();
  if (const auto* dtype = type.as<DType>()) {
    return is_scalar ? to_array(value)->dtype() == *dtype
                     : own == "builtins.bool" && *dtype == DType::boolean && !in_python();
  }
  // A string stands for a set of dtypes, such as np.integer.
  if (type.is<std::string>())
    return is_scalar && to_truth(call("issubdtype", {to_array(value)->dtype(), type}));
  if (const auto* named = object_as<Class>(type)) {
    const auto* const exception = object_as<Exception>(value);
    if (const auto base = named->exception_class())
      return exception && is_subclass(exception->type(), *base);
    return named->name() == own || named->name() == "object" ||
           (named->name() == "generic" && is_scalar);
  }
  if (!type.is<const Builtin*>())
    throw type_error("isinstance takes a class, but this is {}", describe(type));
  const Builtin& function = **type.as<const Builtin*>();
  // Of NumPy's scalars, only these derive from Python's numbers.
  if (is_scalar)
    return ndc::is_among(function.name, "float complex") &&
           function.traits.as_dtype == to_array(value)->dtype();
  return function.name == own || (function.name == "int" && own == "builtins.bool");
}

bool is_callable(const Value& value) {
  const auto* object = value.as<ObjectPtr>();
  return signature_in(value) != nullptr ||
         (object != nullptr && ndc::is_among((*object)->type_name(), "type method"));
}

}  // namespace

Builtins class_functions() {
  Builtins functions{
      {"isinstance", "x, classes",
       "Whether it is of a class, or of one in a tuple, as Python would say. A 0-d array counts as "
       "NumPy's scalar.",
       "isinstance(1.5, (int, float)), isinstance(ones(2), np.ndarray)",
       [](const Arguments& given) { return boolean(is_instance(given["x"], given["classes"])); }},
      {"type", "x", "Its class, or for a 0-d array its dtype.",
       "type('a') == str, type([]).__name__",
       [](const Arguments& given) {
         const std::string_view name = name_of_class(given["x"]);
         return name.empty() ? to_array(given["x"])->dtype() : find_builtin(name).value();
       }},
      {"callable", "x", "Whether it is a function or a class.", "callable(len)",
       [](const Arguments& given) { return boolean(is_callable(given["x"])); }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
