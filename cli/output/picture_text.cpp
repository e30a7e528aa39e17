#include "cli/output/picture_text.h"
#include "cli/output/streams.h"
#include "cli/plots/chart.h"
#include "cli/plots/heatmap.h"
#include "engine/storage/text_source.h"

namespace ndc::cli {
namespace {

using Colours = Terminal::Colours;

/// One line of text, which changes colour only where it must.
class Line {
 public:
  explicit Line(Colours colours) : colours_(colours) {}

  void add(std::string_view text, std::optional<Rgb> ink = {}, std::optional<Rgb> paper = {}) {
    const std::string style = code_of(ink, 38) + code_of(paper, 48);
    if (style != style_) text_ += style_code("0" + style);
    style_ = style;
    text_ += text;
  }

  std::string finish() {
    add("");
    return std::string(trimmed_end(text_, " "));
  }

 private:
  std::string code_of(const std::optional<Rgb>& colour, int layer) const {
    if (!colour || colours_ == Colours::none) return "";
    const auto [red, green, blue] = *colour;
    if (colours_ == Colours::rgb) return formatted(";{};2;{};{};{}", layer, red, green, blue);
    // The levels of the 6 x 6 x 6 cube are 0, 95, 135, .. 255.
    const auto level = [](int value) { return value < 48 ? 0 : std::max((value - 35) / 40, 1); };
    return formatted(";{};5;{}", layer, 16 + 36 * level(red) + 6 * level(green) + level(blue));
  }

  Colours colours_;
  std::string text_;
  std::string style_;
};

/// The rule under a drawing and its labels, for a margin of that width.
std::string bottom_axis(const Axis& axis, Index margin, Index width) {
  std::vector<Tick> ticks = axis.ticks(width / 9);
  ticks = axis.ticks(width / std::max<Index>(longest_label(ticks) + 4, 9));
  Strings rule(width, "─");
  std::string labels;
  for (const Tick& tick : ticks) {
    const Index column = axis.part(tick.value, width);
    const Index length = std::ssize(tick.label);
    const Index start =
        std::max<Index>(margin + 1 + std::min(column - length / 2, width - length), 0);
    if (!labels.empty() && start <= std::ssize(labels)) continue;
    rule[column] = "┬";
    labels.resize(start, ' ');
    labels += tick.label;
  }
  return formatted("{:{}}└{}\n{}", "", margin, joined(rule, ""), labels);
}

/// What goes before each of `height` lines, from the low end of the axis.
Strings left_axis(const Axis& axis, Index height) {
  const std::vector<Tick> ticks = axis.ticks(height / 3);
  const Index margin = longest_label(ticks);
  Strings starts(height, formatted("{:{}} │", "", margin));
  for (const Tick& tick : ticks)
    starts[axis.part(tick.value, height)] = formatted("{:>{}} ┤", tick.label, margin);
  return starts;
}

/// A Braille character has 2 x 4 dots. Also gives the series that it should look like.
std::pair<std::string, int> braille_at(const Dots& dots, Index column, Index line) {
  constexpr std::array<std::array<int, 2>, 4> bits{
      {{0x40, 0x80}, {0x04, 0x20}, {0x02, 0x10}, {0x01, 0x08}}};
  int pattern = 0;
  int series = 0;
  for (int row = 0; row < 4; ++row) {
    for (int side = 0; side < 2; ++side) {
      const int mark = dots.at(2 * column + side, 4 * line + row);
      pattern |= mark != 0 ? bits[row][side] : 0;
      series = std::max(series, mark - 1);
    }
  }
  if (pattern == 0) return {" ", 0};
  return {
      {'\xE2', static_cast<char>(0xA0 | pattern >> 6), static_cast<char>(0x80 | (pattern & 0x3F))},
      series};
}

std::string_view bar_at(const Dots& dots, Index column, Index line) {
  constexpr std::array<std::string_view, 9> eighths{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  int filled = 0;
  while (filled < 8 && dots.at(column, 8 * line + filled) != 0) ++filled;
  return eighths[filled];
}

std::string chart_text(const Picture& picture, const Terminal& terminal) {
  const Chart chart(picture);
  const Index height = std::clamp<Index>(terminal.lines - 6, 6, 24);
  const Strings starts = left_axis(chart.y(), height);
  const Index margin = character_count(starts[0]) - 1;
  const Index width = std::clamp<Index>(terminal.columns - margin - 2, 10, 120);
  const Dots dots =
      chart.has_bars() ? chart.draw(width, 8 * height) : chart.draw(2 * width, 4 * height);
  const bool has_several = chart.series_count() > 1;

  Strings lines;
  for (Index row = height; row-- > 0;) {
    Line line(terminal.colours);
    line.add(starts[row]);
    for (Index column = 0; column < width; ++column) {
      auto [text, series] = chart.has_bars() ? std::pair(std::string(bar_at(dots, column, row)), 0)
                                             : braille_at(dots, column, row);
      if (has_several && terminal.colours == Colours::none && text != " ")
        text = std::to_string(series);
      line.add(text, series_colours[series]);
    }
    lines.push_back(line.finish());
  }
  lines.push_back(bottom_axis(chart.x(), margin, width));
  if (has_several && terminal.colours != Colours::none) {
    Line legend(terminal.colours);
    legend.add("columns");
    for (Index series = 0; series < chart.series_count(); ++series)
      legend.add(formatted("  ■ {}", series), series_colours[series]);
    lines.push_back(legend.finish());
  }
  if (!chart.remark().empty()) lines.push_back(chart.remark());
  return joined(lines, "\n");
}

/// For a terminal without colours.
std::string_view shade_of(double share) {
  constexpr std::string_view shades = " .:-=+*#%@";
  return std::isnan(share) ? "?" : shades.substr(Axis().part(share, shades.size()), 1);
}

std::string scale_text(const Heatmap& map, const Terminal& terminal) {
  constexpr int steps = 20;
  const Axis& scale = map.scale();
  int digits = 4;
  const auto label = [&](double value) { return formatted("{:.{}g}", value, digits); };
  while (digits < 17 &&
         (std::abs(scale.share(std::strtod(label(scale.low).c_str(), nullptr))) > 0.01 ||
          std::abs(scale.share(std::strtod(label(scale.high).c_str(), nullptr)) - 1) > 0.01))
    ++digits;
  const bool is_plain = terminal.colours == Colours::none;
  Line line(terminal.colours);
  line.add(label(scale.low) + " ");
  for (int step = 0; step < steps; ++step) {
    const double share = (step + 0.5) / steps;
    const auto grey = static_cast<std::uint8_t>(255 * share);
    line.add(is_plain ? shade_of(share) : "█",
             map.has_own_colours() ? Rgb{grey, grey, grey} : scale_colour(share));
  }
  line.add(" " + label(scale.high));
  if (map.nan_count() > 0) {
    line.add(is_plain ? "   ?" : "   █", nan_colour);
    line.add(map.is_sampled() ? " NaN" : formatted(" NaN ({})", map.nan_count()));
  }
  if (map.is_sampled()) line.add("   from a sample");
  return line.finish();
}

std::string image_text(const Picture& picture, const Terminal& terminal) {
  const auto label_room = static_cast<Index>(std::to_string(picture.values->length(0)).size()) + 3;
  const auto [rows, columns] =
      Heatmap::fitted_size(picture, 2 * std::max<Index>(terminal.lines - 5, 5),
                           std::max<Index>(terminal.columns - label_room, 10));
  // A character is twice as tall as it is wide. With colours it shows two pixels.
  const bool is_plain = terminal.colours == Colours::none;
  const Index height = ceil_div(rows, 2);
  const Heatmap map(picture, is_plain ? height : rows, columns);
  const Strings starts = left_axis(map.down(), height);
  Strings lines;
  for (Index row = 0; row < height; ++row) {
    Line line(terminal.colours);
    line.add(starts[row]);
    for (Index column = 0; column < columns; ++column) {
      if (is_plain) {
        line.add(shade_of(map.share(row, column, map.has_own_colours() ? 1 : 0)));
      } else {
        line.add(
            "▀", map.colour(2 * row, column),
            2 * row + 1 < rows ? std::optional(map.colour(2 * row + 1, column)) : std::nullopt);
      }
    }
    lines.push_back(line.finish());
  }
  lines.push_back(bottom_axis(map.across(), character_count(starts[0]) - 1, columns));
  lines.push_back(scale_text(map, terminal));
  return joined(lines, "\n");
}

}  // namespace

std::string picture_text(const Picture& picture, const Terminal& terminal) {
  return picture.kind == Picture::Kind::image ? image_text(picture, terminal)
                                              : chart_text(picture, terminal);
}

}  // namespace ndc::cli
