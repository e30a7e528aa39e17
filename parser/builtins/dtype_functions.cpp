#include "engine/ufunc/casting.h"
#include "parser/builtins/table.h"
#include "parser/values/convert.h"

namespace ndc {
namespace {

/// The dtype of an array, or the one that the value names.
DType dtype_of(const Value& value) {
  const bool names_one = value.is<DType>() || value.is<std::string>() || value.is<const Builtin*>();
  return names_one ? to_dtype(value) : to_array(value)->dtype();
}

Value astype(const Arguments& arguments) {
  const NodePtr array = arguments.array("a");
  const DType dtype = arguments.get("dtype", to_dtype);
  const auto rule = arguments.optional(
      "casting", [](const Value& name) { return parse_casting(to_string(name)); });
  require_cast(array->dtype(), dtype, rule.value_or(Casting::unsafe));
  return cast(array, dtype);
}

}  // namespace

Value call_dtype(DType dtype, const std::vector<Argument>& given) {
  const Builtin convert{info_of(dtype).name, "x", [dtype](const Arguments& arguments) -> Value {
                          return to_array(arguments["x"], dtype);
                        }};
  return call(convert, given);
}

Builtins dtype_functions() {
  return {
      // Values never alias, so `copy` changes nothing.
      {"astype", "a, dtype, *, casting=, copy=", astype},
      {"dtype", "a", [](const Arguments& given) -> Value { return given.get("a", dtype_of); },
       true},
      {"itemsize", "a",
       [](const Arguments& given) { return integer(itemsize(given.get("a", dtype_of))); }, true},
  };
}

}  // namespace ndc
