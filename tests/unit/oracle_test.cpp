#include <doctest/doctest.h>

#include <cmath>
#include <fstream>

#include "cli/session/session.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/small_arrays.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "parser/literals.h"
#include "tests/unit/device_support.h"

namespace ndc::testing {
namespace {

/// With each complex element as two.
std::vector<Number> numbers_in(const NodePtr& array) {
  return read_numbers(
      is_complex(array->dtype()) ? stack({each("real", array), each("imag", array)}, -1) : array);
}

/// Floats may differ by a few dozen roundings, or by two for float16: roundings of the element
/// itself, or if `sums_cancel`, of the largest element or of 1.
bool agree(const std::vector<Number>& got, const std::vector<Number>& wanted, DType dtype,
           bool sums_cancel) {
  if (!is_inexact(dtype) || got.size() != wanted.size()) return got == wanted;
  const auto size_at = [&](std::size_t index) {
    const double value = real_value(wanted[index]);
    return std::isfinite(value) ? std::fabs(value) : 0;
  };
  double least_scale = sums_cancel ? 1 : 0;
  for (std::size_t index = 0; sums_cancel && index < wanted.size(); ++index)
    least_scale = std::max(least_scale, size_at(index));
  const int digits = info_of(dtype).digits;
  const double tolerance = std::ldexp(digits == 11 ? 4 : digits == 24 ? 32 : 128, -digits);
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const auto [x, y] = std::array{real_value(got[index]), real_value(wanted[index])};
    const double other_part = is_complex(dtype) ? size_at(index ^ 1) : 0;
    if (x != y && !(std::isnan(x) && std::isnan(y)) &&
        !(std::fabs(x - y) <= tolerance * std::max({least_scale, size_at(index), other_part})))
      return false;
  }
  return true;
}

bool has_any_phrase(std::string_view message, std::string_view phrases) {
  return std::ranges::any_of(split_text(phrases, "|"), [&](std::string_view phrase) {
    return message.find(phrase) != message.npos;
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
    return agree(got, wanted, array->dtype(), answer.back() == "~")
               ? ""
               : "it gave " + value_text(array);
  } catch (const Error& error) {
    return answer[1] == "error" && has_any_phrase(error.what(), answer[2]) ? "" : error.what();
  }
}

/// Checks the programs that are chosen, and gives how many that was.
int check_answers(const std::function<bool()>& is_chosen) {
  std::ifstream answers(NDC_ORACLE);
  std::string line;
  std::getline(std::getline(answers, line), line);
  Session setup({}, {});
  setup.run(setup.parse("", line));
  int programs = 0;
  while (std::getline(answers, line)) {
    if (!is_chosen()) continue;
    const std::string difference = difference_from(split_text(line, "\t"), setup.variables());
    CHECK_MESSAGE(difference.empty(), line, "\n", difference);
    ++programs;
  }
  return programs;
}

TEST_CASE("programs give NumPy's answers, with ordinary tiles and with tiny ones") {
  for (const Settings& chosen :
       {settings(), Settings{.threads = 1, .memory = 1, .block_elements = 2, .tile_bytes = 48}}) {
    const ChangedSettings changed(chosen);
    CHECK(check_answers([] { return true; }) > 1000);
  }
}

TEST_CASE("programs give NumPy's answers where small arrays are computed at once, as in a loop") {
  const EagerEvaluation eager = evaluate_small_arrays();
  CHECK(check_answers([] { return true; }) > 1000);
}

TEST_CASE("a sample of programs gives NumPy's answers on a device" *
          doctest::test_suite("device")) {
  // Nearly every program has kernels of its own to compile.
  const Index every = whole_text_as<int>(environment_variable("NDC_TEST_EVERY")).value_or(35);
  Random random(22);
  for (const Settings& chosen :
       {settings(), Settings{.threads = 2, .memory = 1, .block_elements = 2, .tile_bytes = 1}}) {
    const DeviceUnderTest device(chosen);
    CHECK(check_answers([&] { return random.between(1, every) == 1; }) > 1000 / every);
  }
}

}  // namespace
}  // namespace ndc::testing
