#include "engine/graph/views.h"
#include "parser/builtins/table.h"
#include "parser/values/convert.h"

namespace ndc {
namespace {

/// Lengths or axes, given in one sequence or one by one: `reshape(x, (2, 3))`, `x.reshape(2, 3)`.
std::vector<Index> gathered(const Arguments& arguments, std::string_view first) {
  if (arguments.rest().empty()) return arguments.get(first, to_indices);
  std::vector<Index> indices{arguments.get(first, to_index)};
  for (const Value& value : arguments.rest()) indices.push_back(to_index(value));
  return indices;
}

Value transpose_function(const Arguments& arguments) {
  if (arguments["axes"].is<None>()) return transpose(arguments.array("a"));
  return transpose(arguments.array("a"), gathered(arguments, "axes"));
}

Value reshape_function(const Arguments& arguments) {
  return reshape(arguments.array("a"), gathered(arguments, "shape"));
}

Value shape_of_array(const NodePtr& array) {
  std::vector<Value> lengths;
  for (const Index length : array->shape()) lengths.push_back(integer(length));
  return tuple_of(std::move(lengths));
}

Builtin attribute(std::string_view name, Value (*get)(const NodePtr&)) {
  return {name, "a", [get](const Arguments& given) { return get(given.array("a")); }, true};
}

}  // namespace

Builtins shape_functions() {
  return {
      {"transpose", "a, axes=, *more", transpose_function},
      {"reshape", "a, shape, *more", reshape_function},
      attribute("T", [](const NodePtr& array) { return Value(transpose(array)); }),
      attribute("shape", shape_of_array),
      attribute("ndim", [](const NodePtr& array) { return integer(array->ndim()); }),
      attribute("size", [](const NodePtr& array) { return integer(array->size()); }),
      attribute("nbytes", [](const NodePtr& array) { return integer(array->type().nbytes()); }),
  };
}

}  // namespace ndc
