#include <algorithm>
#include <set>

#include "cli/output/progress_bar.h"
#include "cli/plots/axis.h"
#include "engine/storage/buffer.h"
#include "io/glob.h"
#include "parser/tree.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

std::string random_slice(Random& random, Index count) {
  const Index step = random.between(1, 2);
  const Index start = random.between(0, 7 - (count - 1) * step);
  return formatted("{}:{}:{}", start, start + (count - 1) * step + 1, step);
}

std::string random_statement(Random& random) {
  const auto name = [&] { return random.one_of({"a", "b", "c"}); };
  const Index rows = random.between(1, 4);
  const auto part = [&] { return formatted("{}[{}]", name(), random_slice(random, rows)); };
  const auto element = [&] {
    return formatted("{}[{}, {}]", name(), random.between(-8, 7), random.between(0, 2));
  };
  switch (random.between(0, 7)) {
    case 0: return formatted("{} = {}", name(), name());
    case 1: return formatted("{} = {} + 1", element(), element());
    case 2: return formatted("{} = {}[::-1]", part(), part());
    case 3: return formatted("{} += {} % 5", part(), part());
    case 4: return formatted("kept.append({})", random.between(0, 1) == 0 ? part() : name());
    case 5: return formatted("{} = ({} + {}[::-1]) % 1000", name(), name(), name());
    case 6: return formatted("{}[{}][1] = sum({}) % 7", name(), random.between(0, 7), part());
    default: return formatted("{}[[1, 5]] = {}", name(), element());
  }
}

TEST_CASE("a loop, which writes in place, gives what its steps give when they are written out") {
  Random random(5);
  for (int trial = 0; trial < 150; ++trial) {
    std::string body;
    for (Index left = random.between(1, 6); left > 0; --left)
      body += random_statement(random) + "\n";
    const auto outcome = [](const std::string& steps) {
      const std::string text =
          outcome_of("a = arange(24).reshape(8, 3); b = array(a.tolist()); c = a * 2; kept = []\n" +
                     steps + "\na, b, c, tuple(kept)");
      // Warnings about aliases come first, and name their places.
      return text.substr(text.rfind("(["));
    };
    CAPTURE(body);
    const std::string written_out = outcome(joined(Strings(5, body), ""));
    REQUIRE(written_out.starts_with("("));
    CHECK(outcome("for step in range(5) {\n" + body + "}") == written_out);
  }
}

TEST_CASE("a loop keeps no array of an earlier step") {
  const auto peak_of = [](const std::string& body, int steps) {
    take_buffer_peak();
    const std::string program =
        "u = random.uniform(size=(64, 64), seed=1); log = []; for i in range({}) {{ {} }}; "
        "len(log)";
    CHECK(!outcome_of(formatted(program, steps, body)).starts_with("error"));
    return take_buffer_peak();
  };
  for (const char* body : {"u[1:-1] = (u[2:] + u[:-2]) / 2", "u = u + sin(u); log.append(mean(u))",
                           "u += 1; log.append((i, u[0, :2], u.max()))",
                           "v = u; u = v * 2 % 3; log.append(dict(top=max(v)))"}) {
    CAPTURE(body);
    CHECK(peak_of(body, 400) < peak_of(body, 100) + 64 * 64 * 8);
  }
}

TEST_CASE("calls with deep expressions in them end in an error, not in a crash") {
  const std::string deep = joined(Strings(190, "[abs("), "").substr(0, 95 * 5) + "f(n - 1)" +
                           joined(Strings(95, ")][0]"), "");
  const std::string outcome = outcome_of(formatted("def f(n) = 1 if n == 0 else {}; f(199)", deep));
  CHECK((outcome == "1" || outcome.ends_with("nested too deep")));
  CHECK(outcome_of(joined(Strings(max_nesting + 1, "if 1 {"), "")).ends_with("which is the limit"));
}

TEST_CASE("natural order is a strict order, and follows the numbers") {
  Random random(2);
  Strings names(60);
  for (std::string& name : names) {
    for (Index left = random.between(0, 5); left > 0; --left)
      name += random.one_of({'0', '0', '1', '9', 'a', '/', '.'});
  }
  std::sort(names.begin(), names.end(), is_naturally_before);
  for (std::size_t first = 0; first < names.size(); ++first) {
    for (std::size_t second = first; second < names.size(); ++second) {
      CHECK(!is_naturally_before(names[second], names[first]));
      CHECK(is_naturally_before(names[first], names[second]) == (names[first] != names[second]));
    }
  }
  CHECK(is_naturally_before("run2_b", "run010_a"));
  CHECK(is_naturally_before("t99999999999999999999", "t100000000000000000000"));
}

TEST_CASE("an axis of any size has ticks inside it, whose labels tell them apart") {
  Random random(3);
  for (int trial = 0; trial < 2000; ++trial) {
    const double size = std::pow(10.0, static_cast<double>(random.between(-320, 307)));
    const double low = size * (2 * random.fraction() - 1);
    const double span = size * std::pow(10.0, static_cast<double>(random.between(-18, 0)));
    const Axis axis = Axis::covering(low, low + span, DType::float64);
    CAPTURE(low);
    CAPTURE(span);
    const std::vector<Tick> ticks = axis.ticks(random.between(1, 12));
    REQUIRE(ticks.size() >= 2);
    std::set<std::string> labels;
    for (const Tick& tick : ticks) {
      labels.insert(tick.label);
      const double fraction = axis.fraction(std::strtod(tick.label.c_str(), nullptr));
      REQUIRE(std::abs(fraction - axis.fraction(tick.value)) < 0.02);
      REQUIRE(std::abs(fraction - 0.5) < 0.52);
    }
    REQUIRE(labels.size() == ticks.size());
  }
}

TEST_CASE("a log axis of any size has ticks at the logarithms of their labels") {
  Random random(4);
  for (int trial = 0; trial < 2000; ++trial) {
    const double low = 400 * random.fraction() - 250;
    const double span = std::pow(10.0, 10 * random.fraction() - 8);
    const Axis axis = Axis::covering(low, low + span, DType::float64, true);
    CAPTURE(low);
    CAPTURE(span);
    const std::vector<Tick> ticks = axis.ticks(random.between(1, 12));
    REQUIRE(ticks.size() >= 2);
    for (const Tick& tick : ticks) {
      const double shown = std::log10(std::strtod(tick.label.c_str(), nullptr));
      REQUIRE(std::abs(axis.fraction(shown) - axis.fraction(tick.value)) < 0.001);
    }
  }
}

TEST_CASE("a progress bar gives the rate and the time left, within its width") {
  const Progress::Report report{Progress::Unit::bytes, 1 << 30, 4.0 * (1 << 30), 2};
  CHECK(progress_text(report, 52) == "██░░░░░░  25%  512.0 MiB/s  6 s left");
  CHECK(character_count(progress_text(report, 20)) == 20);
  CHECK(progress_text({Progress::Unit::steps, 300, 0, 3}, 80) == "working for 3 s, 100 steps/s");
}

}  // namespace
}  // namespace ndc::testing
