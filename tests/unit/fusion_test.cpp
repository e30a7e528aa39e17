#include <doctest/doctest.h>

#include "cli/session/session.h"
#include "engine/exec/evaluate.h"
#include "engine/interpreter/values/convert.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

/// Each is one operation on `a`, and perhaps on `b`, an earlier value.
std::vector<std::string> random_steps(Random& random) {
  const std::vector<const Ufunc*>& ufuncs = all_ufuncs();
  const Ufunc& ufunc = *ufuncs[random.between(0, std::ssize(ufuncs) - 1)];
  const std::string axis = random.one_of({"0", "-1"});
  const std::string other = random.one_of({"b", "a[..., :1]", "a[0]", "3", "0.5"});
  switch (random.between(0, 5)) {
    case 0:
      return {formatted("a = a.astype({})",
                        number_dtypes[random.between(0, number_dtypes.size() - 1)].name)};
    case 1:
      return {formatted(
          random.one_of(
              {"a = a.T", "a = flip(a, {})", "a = a[::2]", "a = a.reshape(-1, a.shape[0])",
               "a = roll(a, 2, {})", "a = take(a, [-1, 0, 0, -1], {})", "a = repeat(a, 2, {})",
               "a = pad(a, 1, 'wrap')", "a = concatenate([a, b], {})", "a = a[argsort(a[:, 0])]",
               "a = argsort(a, {})", "a = a[a != b][None]", "a[a > b] = 1",
               "a[[0, -1, 0], -1] = [1, 2, 3]", "maximum.at(a, [0, 0], 1)", "a = cumsum(a, {})",
               "a = subtract.accumulate(a, {})", "a = searchsorted([-1, 0, 2], a)", "b = a"}),
          axis)};
    case 2:
      // The order of a sum follows the layout of its operand, so these get small whole numbers.
      return {"a = rint(clip(nan_to_num(real(a) * 1.0), -9, 9)) + 0.0", "a = float64(a)",
              formatted(random.one_of({"a = sum(a, {}, keepdims=True)",
                                       "a = a - max(a, {}, keepdims=True)", "a = a @ a.T",
                                       "a = median(a, {}, keepdims=True)", "a = sort(a, {})",
                                       "a = convolve(a[0], a[:, 0])[None]"}),
                        axis)};
    default:
      return {formatted("a = {}({}){}", ufunc.info.name,
                        ufunc.arity == 1   ? "a"
                        : ufunc.arity == 2 ? "a, " + other
                                           : "b, a, " + other,
                        ufunc.second != nullptr ? "[1]" : "")};
  }
}

class Evaluation {
 public:
  void run(const std::string& statement) { session_.run(session_.parse("", statement)); }
  NodePtr array() { return to_array(session_.variables().lookup("a")); }

  /// Its dtype, shape and every bit, except that all NaNs are alike.
  std::string text() {
    return formatted("{} {}", array()->dtype(), value_text(array(), {.shorten = false}));
  }

 private:
  Session session_{{.warnings = WarningMode::hide}, {}};
};

TEST_CASE("a fused program gives the same bits as storing the result of every step") {
  Index steps = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    Random random(seed);
    std::vector<std::string> program{formatted("a = b = random.normal(0, 4, ({}, {}), seed={})",
                                               random.between(1, 14), random.between(1, 14), seed)};
    Evaluation unfused;
    unfused.run(program[0]);
    for (int round = 0; round < 12 && unfused.array()->size() < 500; ++round) {
      for (const std::string& step : random_steps(random)) {
        compute(std::array{unfused.array()});
        unfused.run("before = a");
        try {
          unfused.run(step);
          compute(std::array{unfused.array()});
          program.push_back(step);
        } catch (const Error&) {
          unfused.run("a = before");  // Many steps do not suit the dtype or shape.
          break;
        }
      }
    }
    const std::string wanted = unfused.text();

    const ChangedSettings changed({.threads = static_cast<int>(random.between(1, 3)),
                                   .memory = random.one_of<Index>({1, 256 * mebibyte}),
                                   .block_elements = random.one_of<Index>({3, 16, 1024}),
                                   .tile_bytes = random.one_of<Index>({200, 4096, mebibyte})});
    Evaluation fused;
    INFO(joined(program, "; "));
    fused.run(joined(program, "; "));
    REQUIRE(fused.text() == wanted);
    steps += std::ssize(program);
  }
  CHECK(steps > 2500);
}

}  // namespace
}  // namespace ndc::testing
