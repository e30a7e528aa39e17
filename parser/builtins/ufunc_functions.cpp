#include "parser/builtins/table.h"
#include "parser/values/convert.h"
#include "parser/values/plain_arithmetic.h"

namespace ndc {
namespace {

Builtin function_for(const Ufunc& ufunc, std::string_view name) {
  constexpr std::array<std::string_view, max_operands> signatures{"x", "x, y", "condition, x, y"};
  const auto run = [&ufunc](const Arguments& arguments) -> Value {
    std::vector<Operand> operands;
    for (const char* parameter : {"condition", "x", "y"}) {
      if (arguments.find(parameter)) operands.push_back(arguments.get(parameter, to_operand));
    }
    // No dtype holds such an integer, but Python's abs takes it.
    const auto* whole = std::get_if<Int128>(arguments["x"].as<Number>());
    if (ufunc.info.name == "absolute" && whole && !fits(*whole, default_dtype(*whole))) {
      return apply_plain(ufunc, *whole);
    }
    return apply_ufunc(ufunc, std::move(operands), arguments.span());
  };
  return {name, signatures[ufunc.arity - 1], run, name == "real" || name == "imag"};
}

}  // namespace

Builtins ufunc_functions() {
  Builtins functions;
  for (const Ufunc* ufunc : all_ufuncs()) {
    functions.push_back(function_for(*ufunc, ufunc->info.name));
    if (!ufunc->info.alias.empty()) functions.push_back(function_for(*ufunc, ufunc->info.alias));
  }
  return functions;
}

}  // namespace ndc
