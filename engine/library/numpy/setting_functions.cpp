#include "engine/interpreter/text/numpy_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Value set_print_options(const Arguments& given) {
  if (!in_python())
    throw Error("set_printoptions is for a program that imports")
        .hint("use --precision, or a format")
        .uncatchable();
  NumpyPrintOptions& options = numpy_print_options();
  constexpr Index most_digits = 400;
  if (given.has("precision"))
    options.precision = static_cast<int>(std::min(given.count("precision"), most_digits));
  if (given.has("threshold"))
    options.limits.most_in_full =
        static_cast<Index>(std::min(0x1p62, std::max(0.0, given.real("threshold"))));
  if (given.has("edgeitems"))
    options.limits.edge = std::clamp<Index>(given.count("edgeitems"), 1, 1 << 20);
  if (given.has("linewidth")) options.line_width = given.count("linewidth");
  if (given.has("suppress")) options.suppresses_exponents = given.flag("suppress");
  return None{};
}

Value set_error_state(const Arguments& given) {
  for (const std::string_view condition : {"all", "divide", "over", "under", "invalid"}) {
    if (given.has(condition)) given.choice(condition, "ignore warn");
  }
  return dictionary_of({});
}

}  // namespace

Builtins setting_functions() {
  Builtins functions{
      {"set_printoptions",
       "precision=None, threshold=None, edgeitems=None, linewidth=None, suppress=None",
       "How a program that imports prints arrays.",
       "import numpy as np; np.set_printoptions(precision=2); str(np.array([pi]))",
       set_print_options},
      {"errstate seterr", "all=None, divide=None, over=None, under=None, invalid=None",
       "Takes 'ignore' and 'warn', and changes nothing: arithmetic on floats never warns or "
       "raises.",
       "with errstate(divide='ignore') { y = 1 / zeros(1) }; y", set_error_state},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
