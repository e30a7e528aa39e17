#include "engine/graph/reductions.h"
#include "parser/builtins/table.h"
#include "parser/values/convert.h"

namespace ndc {
namespace {

using Reduce = NodePtr (*)(const NodePtr&, const ReduceOptions&);

// The lists of parameters.
constexpr std::string_view plain = "a, axis=, *, keepdims=";
constexpr std::string_view typed = "a, axis=, dtype=, *, keepdims=";
constexpr std::string_view spread = "a, axis=, dtype=, *, ddof=, keepdims=";

ReduceOptions options_of(const Arguments& arguments) {
  return {.axes = arguments.optional("axis", to_indices),
          .keepdims = arguments.get("keepdims", to_truth),
          .dtype = arguments.optional("dtype", to_dtype),
          .ddof = real_value(arguments.optional("ddof", to_number).value_or(0.0))};
}

Builtin reduction(std::string_view name, std::string_view parameters, Reduce reduce) {
  return {name, parameters, [reduce](const Arguments& arguments) -> Value {
            return reduce(arguments.array("a"), options_of(arguments));
          }};
}

/// Python's `max(a, b)` is NumPy's `max(a, axis=b)`, and `min(3, 0)` would quietly give 3.
Builtin extreme(std::string_view name, std::string_view of_two, Reduce reduce) {
  return {name, plain, [=](const Arguments& arguments) -> Value {
            const NodePtr array = arguments.array("a");
            const Argument* axis = arguments.find("axis");
            if (axis != nullptr && axis->keyword.empty() && !axis->value.is<None>() &&
                (array->ndim() == 0 || axis->value.is<NodePtr>() ||
                 std::get_if<double>(axis->value.as<Number>()) != nullptr)) {
              throw Error("the second argument of {} is an axis, not a value to compare", name)
                  .at(axis->span)
                  .hint("write {}(a, b), or name the axis with axis=", of_two);
            }
            return reduce(array, options_of(arguments));
          }};
}

Builtin position(std::string_view name, Reduce reduce) {
  return {name, plain, [reduce](const Arguments& arguments) -> Value {
            arguments.optional("axis", to_index);  // Throws for a tuple.
            return reduce(arguments.array("a"), options_of(arguments));
          }};
}

}  // namespace

Builtins reduction_functions() {
  return {
      reduction("sum", typed, reduce_sum),   reduction("prod", typed, reduce_prod),
      reduction("mean", typed, reduce_mean), reduction("var", spread, reduce_var),
      reduction("std", spread, reduce_std),  reduction("all", plain, reduce_all),
      reduction("any", plain, reduce_any),   extreme("min", "minimum", reduce_min),
      extreme("max", "maximum", reduce_max), position("argmin", reduce_argmin),
      position("argmax", reduce_argmax),
  };
}

}  // namespace ndc
