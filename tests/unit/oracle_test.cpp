#include <doctest/doctest.h>

#include <cmath>
#include <fstream>

#include "cli/session/session.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "parser/literals.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

/// With each complex element as two.
std::vector<Number> numbers_in(const NodePtr& array) {
  return read_numbers(
      is_complex(array->dtype()) ? stack({each("real", array), each("imag", array)}, -1) : array);
}

/// Floats may differ by a few dozen roundings of the largest value, or by two for float16.
bool agree(const std::vector<Number>& got, const std::vector<Number>& wanted, DType dtype) {
  if (!is_inexact(dtype)) return got == wanted;
  double largest = 0;
  for (const Number& number : wanted)
    largest = std::isfinite(real_value(number)) ? std::max(largest, std::fabs(real_value(number)))
                                                : largest;
  const double tolerance = std::max(largest, 1.0) * (dtype == DType::float16   ? 0x1p-9
                                                     : dtype == DType::float32 ? 0x1p-19
                                                                               : 0x1p-46);
  return std::equal(got.begin(), got.end(), wanted.begin(), wanted.end(),
                    [&](const Number& left, const Number& right) {
                      const auto [x, y] = std::array{real_value(left), real_value(right)};
                      return x == y || (std::isnan(x) && std::isnan(y)) ||
                             std::fabs(x - y) <= tolerance;
                    });
}

/// Empty if ndc does what the line says.
std::string difference_from(const std::vector<std::string_view>& answer, const Scope& inputs) {
  Session session({.warnings = WarningMode::hide}, {});
  session.variables().restore(inputs.variables());
  try {
    const NodePtr array = to_array(session.run(session.parse("", answer[0])).value_or(None{}));
    const std::vector<Number> got = numbers_in(array);
    const std::string type = formatted("{} {}", array->dtype(), array->shape());
    if (answer[1] == "error" || type != formatted("{} {}", answer[1], answer[2]))
      return "it gave " + type;
    const DType dtype = real_part_of(array->dtype());
    std::vector<Number> wanted;
    for (const std::string_view text : split_text(answer[3]))
      wanted.push_back(rounded_to(parse_number(text).value(), dtype));
    return agree(got, wanted, dtype) ? "" : "it gave " + value_text(array);
  } catch (const Error& error) {
    return answer[1] == "error" ? "" : error.what();
  }
}

TEST_CASE("programs give NumPy's answers, with ordinary tiles and with tiny ones") {
  for (const Settings& chosen :
       {settings(), Settings{.threads = 1, .memory = 1, .block_elements = 2, .tile_bytes = 48}}) {
    const ChangedSettings changed(chosen);
    std::ifstream answers(NDC_ORACLE);
    std::string line;
    std::getline(std::getline(answers, line), line);
    Session setup({}, {});
    setup.run(setup.parse("", line));
    int programs = 0;
    for (; std::getline(answers, line); ++programs) {
      const std::string difference = difference_from(split_text(line, "\t"), setup.variables());
      CHECK_MESSAGE(difference.empty(), line, "\n", difference);
    }
    CHECK(programs > 1000);
  }
}

}  // namespace
}  // namespace ndc::testing
