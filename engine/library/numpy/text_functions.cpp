#include <limits>

#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

NodePtr text_argument(const Arguments& given, std::string_view parameter = "a") {
  NodePtr text = given.array(parameter);
  if (!is_text(text->dtype()))
    throw given
        .error(parameter, "{} needs text, but this is of {}", given.function_name(), text->dtype())
        .hint("convert it with astype(str)");
  return text;
}

/// The ufunc of that name on the parameters.
auto by_ufunc(std::string_view ufunc, std::string_view parameters) {
  return [=](const Arguments& given) {
    std::vector<Operand> operands;
    for (const std::string_view name : split_text(parameters))
      operands.emplace_back(text_argument(given, name));
    return apply_ufunc(ufunc, std::move(operands));
  };
}

auto stripping(std::string_view ufuncs) {
  return [=](const Arguments& given) {
    const NodePtr unwanted =
        given.has("chars") ? text_argument(given, "chars") : text_constant(unicode_blanks);
    NodePtr text = text_argument(given);
    for (const std::string_view ufunc : split_text(ufuncs)) text = each(ufunc, text, unwanted);
    return text;
  };
}

Value slice_of_strings(const Arguments& given) {
  const bool has_only_stop = given.find("stop") == nullptr;
  const Index step = given.optional("step", to_index).value_or(1);
  if (step == 0) throw given.error("step", "the step of a slice cannot be zero");
  const auto bound = [&](std::string_view name, Index usual) -> Operand {
    if (name.empty() || !given.has(name)) return Number(Int128{usual});
    // A slice that goes backward is one of the reversed string, whose positions are these.
    return step > 0 ? given.operand(name) : ~Term(given.operand(name));
  };
  const NodePtr text =
      step > 0 ? text_argument(given) : each("every_nth", text_argument(given), -1);
  const NodePtr part = apply_ufunc(
      "substring", {text, bound(has_only_stop ? "" : "start", 0),
                    bound(has_only_stop ? "start" : "stop", std::numeric_limits<Index>::max())});
  return step == 1 || step == -1 ? part : each("every_nth", part, step > 0 ? step : ~step + 1);
}

}  // namespace

Builtins text_functions() {
  Builtins functions{
      {"strings.str_len", "a", "The number of characters in each string.",
       "strings.str_len(['Oslo', 'Tromsø'])", by_ufunc("str_len", "a")},
      {"strings.upper", "a", "In upper case.", "strings.upper(['Tromsø'])", by_ufunc("upper", "a")},
      {"strings.lower", "a", "In lower case.", "strings.lower(['OSLO'])", by_ufunc("lower", "a")},
      {"strings.strip", "a, chars=None", "Without blanks, or any of `chars`, at either end.",
       "strings.strip([' a ', 'b '])", stripping("lstrip rstrip")},
      {"strings.lstrip", "a, chars=None", "The same at the start.", "strings.lstrip(['007'], '0')",
       stripping("lstrip")},
      {"strings.rstrip", "a, chars=None", "The same at the end.", "strings.rstrip(['5%'], '%')",
       stripping("rstrip")},
      {"strings.add", "x1, x2", "Each pair of strings joined, as by `+`.",
       "strings.add(['a', 'b'], '_1')", by_ufunc("add", "x1 x2")},
      {"strings.startswith", "a, prefix", "Whether each string begins so.",
       "strings.startswith(['dark_1', 'flat_1'], 'dark')", by_ufunc("startswith", "a prefix")},
      {"strings.endswith", "a, suffix", "Whether each string ends so.",
       "strings.endswith(['a.h5', 'b.nc'], '.nc')", by_ufunc("endswith", "a suffix")},
      {"strings.find", "a, sub", "Where `sub` first is in each string, or -1.",
       "strings.find(['banana', 'fig'], 'an')", by_ufunc("find", "a sub")},
      {"strings.rfind", "a, sub", "Where it last is.", "strings.rfind(['banana'], 'an')",
       by_ufunc("rfind", "a sub")},
      {"strings.count", "a, sub", "How often it is there, without overlaps.",
       "strings.count(['banana'], 'an')", by_ufunc("count", "a sub")},
      {"strings.replace", "a, old, new", "With every `old` replaced.",
       "strings.replace(['a_b_c'], '_', '-')", by_ufunc("replace", "a old new")},
      {"strings.slice", "a, start=None, stop=None, step=None",
       "`s[start:stop:step]` of each string. A lone bound is the stop.",
       "strings.slice(['run_12', 'run_7'], 4, None)", slice_of_strings},
  };
  return all_with(Method::call, std::move(functions));
}

}  // namespace ndc::library
