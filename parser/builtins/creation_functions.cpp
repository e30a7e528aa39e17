#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "parser/builtins/table.h"
#include "parser/values/convert.h"

namespace ndc {
namespace {

Value array_function(const Arguments& arguments) {
  const auto dtype = arguments.optional("dtype", to_dtype);
  return arguments.get("object", [&](const Value& value) { return to_array(value, dtype); });
}

Value arange_function(const Arguments& arguments) {
  auto start = arguments.optional("start", to_number);
  auto stop = arguments.optional("stop", to_number);
  if (!stop) stop = std::exchange(start, std::nullopt);
  if (!stop) throw Error("arange needs the argument 'stop'");
  return arange(start.value_or(Int128{0}), *stop,
                arguments.optional("step", to_number).value_or(Int128{1}),
                arguments.optional("dtype", to_dtype));
}

Value filled(const Arguments& arguments, const Value& fill) {
  const NodePtr element = to_array(fill, arguments.optional("dtype", to_dtype));
  const ArrayType type{element->dtype(), arguments.get("shape", to_indices)};
  type.validate();
  return broadcast_to(element, type.shape);
}

}  // namespace

Builtins creation_functions() {
  return {
      {"array", "object, dtype=", array_function},
      {"asarray", "object, dtype=", array_function},
      {"arange", "start=, stop=, step=, dtype=", arange_function},
      {"zeros", "shape, dtype=", [](const Arguments& given) { return filled(given, Number(0.0)); }},
      {"ones", "shape, dtype=", [](const Arguments& given) { return filled(given, Number(1.0)); }},
      {"full", "shape, fill_value, dtype=",
       [](const Arguments& given) { return filled(given, given["fill_value"]); }},
  };
}

}  // namespace ndc
