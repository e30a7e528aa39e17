#include "cli/plots/picture_pixels.h"
#include "cli/plots/canvas.h"
#include "cli/plots/chart.h"
#include "cli/plots/heatmap.h"
#include "engine/base/warnings.h"

namespace ndc::cli {
namespace {

constexpr Index gap = 12;
constexpr Index tick_length = 6;
constexpr Index top_margin = 2 * gap + Canvas::letter_height;
constexpr Index bottom_margin = 2 * gap + Canvas::letter_height + tick_length;

/// The part of a canvas that holds the data.
struct Frame {
  Index left;
  Index width;
  Index height;

  Index right() const { return left + width; }
  Index bottom() const { return top_margin + height; }
};

std::vector<Tick> upright_ticks(const Axis& axis, Index height) { return axis.ticks(height / 60); }

Index room_for(const std::vector<Tick>& ticks) {
  return longest_label(ticks) * Canvas::letter_width + tick_length + 2 * gap;
}

void draw_outline(Canvas& canvas, const Frame& frame) {
  for (const Index row : {top_margin - 1, frame.bottom()})
    canvas.fill(frame.left - 1, row, frame.width + 2, 1);
  for (const Index column : {frame.left - 1, frame.right()})
    canvas.fill(column, top_margin, 1, frame.height);
}

void draw_axes(Canvas& canvas, const Frame& frame, const Axis& across, const Axis& upright,
               bool rises) {
  draw_outline(canvas, frame);
  for (const Tick& tick : upright_ticks(upright, frame.height)) {
    const Index part = upright.part(tick.value, frame.height);
    const Index row = rises ? frame.bottom() - 1 - part : top_margin + part;
    canvas.fill(frame.left - tick_length, row, tick_length, 1);
    canvas.write(frame.left - gap - std::ssize(tick.label) * Canvas::letter_width,
                 row - Canvas::letter_height / 2, tick.label);
  }
  Index free_from = 0;
  for (const Tick& tick :
       across.ticks(frame.width / std::max<Index>(room_for(across.ticks(10)), 80))) {
    const Index column = frame.left + across.part(tick.value, frame.width);
    const Index length = std::ssize(tick.label) * Canvas::letter_width;
    const Index start = std::min(column - length / 2, frame.right() + 2 * gap - length);
    if (start < free_from) continue;
    canvas.fill(column, frame.bottom(), 1, tick_length);
    canvas.write(start, frame.bottom() + gap, tick.label);
    free_from = start + length + gap;
  }
}

/// A patch of colour and its name, above the frame. Gives where the next can go.
Index draw_key(Canvas& canvas, Index left, Rgb colour, std::string_view name) {
  canvas.fill(left, gap, Canvas::letter_height, Canvas::letter_height, colour);
  canvas.write(left + Canvas::letter_height + gap / 2, gap, name);
  return left + Canvas::letter_height + std::ssize(name) * Canvas::letter_width + 2 * gap;
}

void draw_image(Canvas& canvas, const Heatmap& map, Index left, Index top) {
  for (Index row = 0; row < map.rows(); ++row) {
    for (Index column = 0; column < map.columns(); ++column)
      canvas.fill(left + column, top + row, 1, 1, map.colour(row, column));
  }
}

Canvas chart_canvas(const Picture& picture) {
  constexpr Index width = 840;
  constexpr Index height = 480;
  const Chart chart(picture);
  const Frame frame{room_for(upright_ticks(chart.y(), height)), width, height};
  Canvas canvas(frame.right() + 3 * gap, frame.bottom() + bottom_margin);
  const Dots dots = chart.draw(width, height);
  const Index pen = chart.has_bars() ? 1 : chart.joins_points() ? 2 : 3;
  for (Index row = 0; row < height; ++row) {
    for (Index column = 0; column < width; ++column) {
      if (const int mark = dots.at(column, row); mark != 0)
        canvas.fill(frame.left + column - pen / 2, frame.bottom() - 1 - row - pen / 2, pen, pen,
                    series_colours[mark - 1]);
    }
  }
  draw_axes(canvas, frame, chart.x(), chart.y(), true);
  for (Index series = 0, left = frame.left;
       chart.series_count() > 1 && series < chart.series_count(); ++series)
    left = draw_key(canvas, left, series_colours[series], std::to_string(series));
  return canvas;
}

Canvas image_canvas(const Picture& picture) {
  constexpr Index room = 1024;
  const auto [rows, columns] = Heatmap::fitted_size(picture, room, room);
  const Heatmap map(picture, rows, columns);
  const Frame frame{room_for(upright_ticks(map.down(), rows)), columns, rows};
  const Frame bar{frame.right() + 3 * gap, 2 * gap, rows};
  const std::vector<Tick> ticks = upright_ticks(map.scale(), rows);
  Canvas canvas(map.has_own_colours() ? bar.left : bar.right() + room_for(ticks),
                frame.bottom() + bottom_margin);
  draw_image(canvas, map, frame.left, top_margin);
  draw_axes(canvas, frame, map.across(), map.down(), false);
  if (map.nan_count() > 0) draw_key(canvas, frame.left, nan_colour, "NaN");
  if (map.has_own_colours()) return canvas;

  for (Index row = 0; row < rows; ++row) {
    canvas.fill(bar.left, bar.bottom() - 1 - row, bar.width, 1,
                scale_colour((static_cast<double>(row) + 0.5) / static_cast<double>(rows)));
  }
  draw_outline(canvas, bar);
  for (const Tick& tick : ticks) {
    const Index row = bar.bottom() - 1 - map.scale().part(tick.value, rows);
    canvas.fill(bar.right(), row, tick_length, 1);
    canvas.write(bar.right() + gap, row - Canvas::letter_height / 2, tick.label);
  }
  return canvas;
}

}  // namespace

NodePtr picture_pixels(const Picture& picture) {
  return make_leaf(
      (picture.kind == Picture::Kind::image ? image_canvas(picture) : chart_canvas(picture))
          .pixels());
}

NodePtr bare_pixels(const Picture& picture) {
  constexpr Index longest_side = 4096;
  const Shape& shape = picture.values->shape();
  const Index shrink = ceil_div(std::max(shape[0], shape[1]), longest_side);
  if (shrink > 1)
    advise(Error("an image of {} x {} is saved {} times smaller, to fit {} pixels", shape[0],
                 shape[1], shrink, longest_side));
  const Heatmap map(picture, ceil_div(shape[0], shrink), ceil_div(shape[1], shrink));
  Canvas canvas(map.columns(), map.rows());
  draw_image(canvas, map, 0, 0);
  return make_leaf(canvas.pixels());
}

}  // namespace ndc::cli
