#include "cli/output/picture_text.h"

#include <cmath>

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
    // The cube has only six greys, so they come from the ramp 8, 18, .. 238.
    if (red == green && green == blue && red > 3 && red < 247)
      return formatted(";{};5;{}", layer, 232 + std::min((red - 3) / 10, 23));
    // The levels of the 6 x 6 x 6 cube are 0, 95, 135, .. 255.
    const auto level = [](int value) { return value < 48 ? 0 : std::max((value - 35) / 40, 1); };
    return formatted(";{};5;{}", layer, 16 + 36 * level(red) + 6 * level(green) + level(blue));
  }

  Colours colours_;
  std::string text_;
  std::string style_;
};

/// Each line of the text, in the middle of the `width` columns after a margin.
void add_centred(Strings& lines, const std::string& text, Index margin, Index width) {
  for (const std::string_view line : split_text(text, "\n"))
    lines.push_back(
        std::string(margin + std::max<Index>((width - character_count(line)) / 2, 0), ' ')
            .append(line));
}

/// The title, and the label of y above its axis.
Strings heading_lines(const Picture& picture, Index margin, Index width) {
  Strings lines;
  add_centred(lines, picture.title(), margin + 1, width);
  add_centred(lines, picture.y.label, 0, 0);
  return lines;
}

/// The rule under a drawing and its labels, for a margin of that width.
void add_bottom_axis(Strings& lines, const Axis& axis, const std::string& label, Index margin,
                     Index width) {
  std::vector<Tick> ticks = axis.ticks(width / 9);
  ticks = axis.ticks(width / std::max<Index>(longest_label(ticks) + 4, 9));
  Strings rule(width, "─");
  std::string labels;
  for (const Tick& tick : ticks) {
    const Index column = axis.part(tick.value, width);
    const Index length = character_count(tick.label);
    const Index start =
        std::max<Index>(margin + 1 + std::min(column - length / 2, width - length), 0);
    if (!labels.empty() && start <= character_count(labels)) continue;
    rule[column] = "┬";
    labels.append(start - character_count(labels), ' ').append(tick.label);
  }
  lines.push_back(formatted("{:{}}└{}\n{}", "", margin, joined(rule, ""), labels));
  add_centred(lines, label, margin + 1, width);
}

/// What goes before each of `height` lines, from the top.
Strings left_axis(const Axis& axis, Index height, bool increases) {
  const std::vector<Tick> ticks = axis.ticks(axis.categories ? height : height / 3);
  const Index margin = longest_label(ticks);
  Strings starts(height, formatted("{:{}} │", "", margin));
  for (const Tick& tick : ticks)
    starts[axis.part(tick.value, height)] =
        std::string(margin - character_count(tick.label), ' ') + tick.label + " ┤";
  if (increases) std::ranges::reverse(starts);
  return starts;
}

/// The lines that a picture's text takes from its data.
Index label_lines(const Picture& picture) {
  Strings lines = heading_lines(picture, 0, 0);
  add_centred(lines, picture.x.label, 0, 0);
  add_centred(lines, picture.colour.label, 0, 0);
  return std::ssize(lines);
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

/// Without colours, a series is drawn with its number.
std::string legend_text(const Chart& chart, const std::string& label, Colours colours) {
  Line legend(colours);
  legend.add(label.empty() ? "columns" : label);
  for (Index series = 0; series < chart.series_count(); ++series) {
    legend.add(formatted("  {} {}", colours == Colours::none ? formatted("{}:", series) : "■",
                         chart.series_name(series)),
               series_colours[series]);
  }
  return legend.finish();
}

std::string chart_text(const Picture& picture, const Terminal& terminal) {
  const Chart chart(picture);
  const Index height = std::clamp<Index>(terminal.lines - 6 - label_lines(picture), 6, 24);
  const Strings starts = left_axis(chart.y(), height, picture.y_increases);
  const Index margin = character_count(starts[0]) - 1;
  const Index width = std::clamp<Index>(terminal.columns - margin - 2, 10, 120);
  const Dots dots =
      (chart.has_bars() ? chart.draw(width, 8 * height) : chart.draw(2 * width, 4 * height)).dots;
  const bool has_several = chart.series_count() > 1;

  Strings lines = heading_lines(picture, margin, width);
  for (Index row = height; row-- > 0;) {
    Line line(terminal.colours);
    line.add(starts[height - 1 - row]);
    for (Index column = 0; column < width; ++column) {
      auto [text, series] = chart.has_bars() ? std::pair(std::string(bar_at(dots, column, row)), 0)
                                             : braille_at(dots, column, row);
      if (has_several && terminal.colours == Colours::none && text != " ")
        text = std::to_string(series);
      line.add(text, series_colours[series]);
    }
    lines.push_back(line.finish());
  }
  add_bottom_axis(lines, chart.x(), picture.x.label, margin, width);
  if (has_several && (terminal.colours != Colours::none || picture.colour.coordinates))
    lines.push_back(legend_text(chart, picture.colour.label, terminal.colours));
  if (!chart.remark().empty()) lines.push_back(chart.remark());
  return joined(lines, "\n");
}

/// For a terminal without colours.
std::string_view shade_of(double fraction) {
  constexpr std::string_view shades = " .:-=+*#%@";
  return std::isnan(fraction) ? "?" : shades.substr(Axis().part(fraction, shades.size()), 1);
}

std::string scale_text(const Heatmap& map, const Terminal& terminal) {
  constexpr int steps = 20;
  const Axis& scale = map.scale();
  const bool is_plain = terminal.colours == Colours::none;
  Line line(terminal.colours);
  line.add(scale.label(scale.low) + " ");
  for (int step = 0; step < steps; ++step) {
    const double fraction = (step + 0.5) / steps;
    const auto grey = static_cast<std::uint8_t>(255 * fraction);
    line.add(is_plain ? shade_of(fraction) : "█",
             map.has_own_colours() ? Rgb{grey, grey, grey} : map.colormap()(fraction));
  }
  line.add(" " + scale.label(scale.high));
  if (scale.is_log) line.add(" (log)");
  if (map.has_gaps()) {
    line.add(is_plain ? "   ?" : "   █", map.colormap().gap_colour());
    line.add(" " + map.gap_label());
  }
  if (map.is_sampled()) line.add("   from a sample");
  return line.finish();
}

std::string image_text(const Picture& picture, const Terminal& terminal) {
  const Index length = picture.values->length(0);
  const Index most_lines = std::max<Index>(terminal.lines - 5 - label_lines(picture), 5);
  const Index label_room =
      3 + std::max(std::ssize(std::to_string(length)),
                   longest_label(image_axis(picture.y, length).ticks(most_lines)));
  const auto [rows, columns] = Heatmap::fitted_size(
      picture, 2 * most_lines, std::max<Index>(terminal.columns - label_room, 10));
  // A character is twice as tall as it is wide. With colours it shows two pixels.
  const bool is_plain = terminal.colours == Colours::none;
  const Index height = ceil_div(rows, 2);
  const Heatmap map(picture, is_plain ? height : rows, columns);
  const Strings starts = left_axis(map.y(), height, picture.y_increases);
  const Index margin = character_count(starts[0]) - 1;
  Strings lines = heading_lines(picture, margin, columns);
  for (Index row = 0; row < height; ++row) {
    Line line(terminal.colours);
    line.add(starts[row]);
    for (Index column = 0; column < columns; ++column) {
      if (is_plain) {
        line.add(shade_of(map.fraction(row, column, map.has_own_colours() ? 1 : 0)));
      } else {
        line.add(
            "▀", map.colour(2 * row, column),
            2 * row + 1 < rows ? std::optional(map.colour(2 * row + 1, column)) : std::nullopt);
      }
    }
    lines.push_back(line.finish());
  }
  add_bottom_axis(lines, map.x(), picture.x.label, margin, columns);
  add_centred(lines, picture.colour.label, 0, 0);
  lines.push_back(scale_text(map, terminal));
  return joined(lines, "\n");
}

}  // namespace

std::string picture_text(const Picture& picture, const Terminal& terminal) {
  return picture.kind == Picture::Kind::image ? image_text(picture, terminal)
                                              : chart_text(picture, terminal);
}

}  // namespace ndc::cli
