#include <fstream>

#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

struct NumberStyle {
  std::string_view thousands;
  char decimal;
};

/// A number of quarters, as a spreadsheet shows it.
std::string spelled_quarters(Index quarters, const NumberStyle& style) {
  std::string text = std::to_string(std::abs(quarters) / 4);
  for (Index at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, style.thousands);
  if (quarters % 4 != 0) text += formatted("{}{}", style.decimal, std::abs(quarters) % 4 * 25);
  return quarters < 0 ? "-" + text : text;
}

TEST_CASE("a CSV column has the same values in any style, for any threads and blocks") {
  const TemporaryFolder folder;
  Random random(1);
  for (int trial = 0; trial < 150; ++trial) {
    const auto style = random.one_of<NumberStyle>(
        {{",", '.'}, {".", ','}, {" ", ','}, {"\u00a0", ','}, {"\u202f", '.'}, {"'", '.'}});
    const char delimiter = random.one_of({',', ';', '\t', '|'});
    const std::string_view newline = random.one_of({"\n", "\r\n", "\r"});
    std::string text = random.between(0, 1) == 0 ? "" : formatted("Run 7{0}{0}", newline);
    const auto add_row = [&](std::string_view label, const std::string& cell) {
      const std::string_view quote = cell.find(delimiter) != std::string::npos ? "\"" : "";
      text += formatted("{0}{1}{2}{3}{2}{4}", label, delimiter, quote, cell, newline);
    };
    add_row("item", "PRICE");

    // Only one cell is sure to show the decimal mark.
    const Index rows = random.between(2, 40);
    const Index telling_row = random.between(0, rows - 1);
    std::vector<std::string> values;
    Index total = 0;
    for (Index row = 0; row < rows; ++row) {
      const Index quarters = 4 * random.between(-99999, 999999) + (row == telling_row ? 1 : 0);
      add_row("hex nut", spelled_quarters(quarters, style));
      values.push_back(std::to_string(quarters));
      total += quarters;
    }
    const bool has_total = random.between(0, 1) == 1;
    if (has_total) add_row("Total", spelled_quarters(total, style));
    std::ofstream(folder / "a.csv") << text;

    Settings changed = settings();
    changed.threads = static_cast<int>(random.between(1, 4));
    changed.tile_bytes = random.one_of<Index>({64, 256, 512 * kibibyte});
    const ChangedSettings restore(changed);
    const std::string outcome = outcome_of(
        formatted("all(4 * load('{}').price == array([{}]))", folder / "a.csv", joined(values)));
    INFO(text, outcome);
    CHECK(outcome.ends_with("True"));
    CHECK(std::ranges::count(outcome, '\n') == (has_total ? 1 : 0));
  }
}

}  // namespace
}  // namespace ndc::testing
