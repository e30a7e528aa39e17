#include <cmath>

#include "engine/interpreter/calls/registry.h"
#include "parser/literals.h"
#include "parser/parse.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

std::string repeated(const std::string& text, int times) {
  return joined(std::vector<std::string>(times, text), "");
}

TEST_CASE("every built-in name has a value") {
  for (const std::string& name : builtin_names()) {
    CAPTURE(name);
    CHECK(find_builtin(name).has_value());
  }
}

TEST_CASE("no function hides an array's method of the same name") {
  const std::string prefix = "ndarray.";
  int methods = 0;
  for (const std::string& name : builtin_names()) {
    if (!name.starts_with(prefix)) continue;
    CAPTURE(name);
    CHECK((find_method(Value(constant(0.0, DType::float64)), name.substr(prefix.size())) ==
           find_function(name)));
    ++methods;
  }
  CHECK(methods > 0);
}

TEST_CASE("every kind of nesting works up to the limit, and is refused past it") {
  using Nesting = std::array<std::string, 2>;
  for (const Nesting& kind :
       {Nesting{"(", ")"}, Nesting{"abs(", ")"}, Nesting{"- ", ""}, Nesting{"1 ** ", ""},
        Nesting{"not ", ""}, Nesting{"0 if 0 else ", ""}, Nesting{"f'{", "}'"},
        Nesting{"(1, 1)[", "]"}}) {
    const auto nested = [&](int depth) {
      return outcome_of(repeated(kind[0], depth) + "1" + repeated(kind[1], depth));
    };
    CAPTURE(kind[0]);
    CHECK(nested(max_nesting) == (kind[0] == "not " ? "True" : "1"));
    CHECK(nested(100'000) == "error: this is nested more than 200 levels deep, which is the limit");
  }
  CHECK(outcome_of("a = 1\n" + repeated("a = (a,)\n", 300)).starts_with("error: this is nested"));
}

TEST_CASE("long chains are not nesting") {
  CHECK(outcome_of("0" + repeated(" + 1", 100'000)) == "100000");
  CHECK(outcome_of("(zeros(2, int)" + repeated(" + 1", 20'000) + ")[1]") == "20000");
  CHECK(outcome_of("arange(3)" + repeated("[::-1].T", 20'001) + "[0]") == "2");
  CHECK(outcome_of("a = ones(2)\n" + repeated("a = a + a - a\n", 2000) + "sum(a)") == "2.0");
}

TEST_CASE("any sequence of tokens gives a value or an error") {
  Random random(6);
  int values = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string program = "a = arange(6).reshape(2, 3); ";
    for (Index left = random.between(1, 7); left > 0; --left) {
      program += random.one_of(
          {"a",      "a",    "a",     "1",      "0",    "-1",   "2.5",    "1j",      "None",
           "...",    "int8", "'s'",   "sum",    "np",   "()",   "[]",     "(a)",     "[0]",
           "[::-1]", ".T",   ".max",  ".shape", "(",    ")",    "[",      "]",       ",",
           ":",      "=",    "+=",    "+",      "*",    "**",   "//",     "@",       "<",
           "==",     "~",    " and ", " in ",   " is ", " if ", " else ", " for ",   " not ",
           "del ",   ";",    "f'{",   "}'",     "\\",   "\n",   "\xff",   "range(2)"});
    }
    values += outcome_of(program).starts_with("error: ") ? 0 : 1;
  }
  CHECK(values > 1000);
}

TEST_CASE("printed floats read back exactly") {
  Random random(7);
  const auto check = [](DType dtype, std::uint64_t bits) {
    const Number number = load_number(dtype, reinterpret_cast<const std::byte*>(&bits));
    if (std::isnan(real_value(number))) return;
    const std::string text = number_text(number, dtype);
    std::uint64_t back = 0;
    store_number(parse_number(text).value(), dtype, reinterpret_cast<std::byte*>(&back));
    CAPTURE(text);
    REQUIRE(back == bits);
  };
  for (std::uint64_t bits = 0; bits < 65536; ++bits) {
    check(DType::float16, bits);
    check(DType::float32, random.bits() >> 32);
    check(DType::float64, random.bits());
  }
}

TEST_CASE("plain integer division agrees with multiplication, and with arrays") {
  Random random(8);
  for (int round = 0; round < 300; ++round) {
    const Index left = static_cast<Index>(random.bits()) >> random.between(1, 62);
    const Index right = (static_cast<Index>(random.bits()) >> random.between(1, 62)) | 1;
    CHECK(outcome_of(formatted("a, b = {}, {}; a // b * b + a % b == a, (a // b, a % b) == "
                               "(int64(a) // b, int64(a) % b)",
                               left, right)) == "(True, True)");
  }
}

}  // namespace
}  // namespace ndc::testing
