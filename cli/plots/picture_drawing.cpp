#include "cli/plots/picture_drawing.h"

#include <cmath>

#include "cli/plots/chart.h"
#include "cli/plots/figure_layout.h"
#include "cli/plots/heatmap.h"
#include "engine/base/warnings.h"

namespace ndc::cli {
namespace {

/// For data that may have any shape.
Room landscape_within(const Room& room) {
  return {std::min(room.width, 52 * room.em), std::min(room.height, 30 * room.em), room.em};
}

void add_bars(FigureLayout& figure, const Chart& chart) {
  const Rectangle& area = figure.area();
  const std::vector<double> heights = chart.bar_heights();
  const Index bins = std::ssize(heights);
  const Index gap = area.width / bins > 5 ? 1 : 0;
  for (Index bin = 0; bin < bins; ++bin) {
    const Index left = bin * area.width / bins;
    const Index width = std::max<Index>((bin + 1) * area.width / bins - left - gap, 1);
    // Rounded up, so that a lone outlier shows.
    const auto height =
        static_cast<Index>(std::ceil(heights[bin] * static_cast<double>(area.height)));
    if (height > 0)
      figure.add(Drawing::Fill{{area.left + left, area.bottom() - height, width, height},
                               series_colours[0]});
  }
}

/// For a series with too many points to list: each horizontal run of its dots, as a line.
Path runs_of(const Dots& dots, Index series) {
  Path path;
  for (Index row = 0; row < dots.height; ++row) {
    const auto is_set = [&](Index column) {
      return column >= 0 && column < dots.width && dots.at(column, row) == series + 1;
    };
    for (Index column = 0; column < dots.width; ++column) {
      if (!is_set(column) || (is_set(column - 1) && is_set(column + 1))) continue;
      path.push_back({static_cast<double>(column) + 0.5,
                      static_cast<double>(dots.height - row) - 0.5, is_set(column - 1)});
    }
  }
  return path;
}

void add_series(FigureLayout& figure, const Chart& chart, Index em) {
  const Rectangle& area = figure.area();
  Plotted plotted = chart.draw(area.width, area.height);
  const bool is_dense = plotted.paths.empty();
  const double pen = static_cast<double>(em) / (chart.joins_points() || is_dense ? 8 : 3.2);
  for (Index series = 0; series < chart.series_count(); ++series) {
    Path path = is_dense ? runs_of(plotted.dots, series) : std::move(plotted.paths[series]);
    for (Vertex& vertex : path) {
      vertex.x += static_cast<double>(area.left);
      vertex.y += static_cast<double>(area.top);
    }
    figure.add(Drawing::Stroke{std::move(path), pen, series_colours[series]});
  }
}

Drawing chart_drawing(const Picture& picture, const Room& room) {
  const Chart chart(picture);
  const Index inset = room.em * 3 / 4;
  FigureLayout figure(picture, chart.x(), chart.y(), room.width - 2 * inset,
                      room.height - 2 * inset, room.em, inset);
  figure.add_grid();
  chart.has_bars() ? add_bars(figure, chart) : add_series(figure, chart, room.em);
  if (chart.series_count() > 1) {
    std::vector<FigureLayout::Key> keys;
    keys.reserve(chart.series_count());
    for (Index series = 0; series < chart.series_count(); ++series)
      keys.push_back({series_colours[series], chart.series_name(series)});
    figure.add_legend(keys);
  }
  if (!chart.remark().empty()) figure.add_note(chart.remark());
  return figure.finish();
}

Drawing image_drawing(const Picture& picture, const Room& room) {
  const auto [rows, columns] = Heatmap::fitted_size(picture, room.height, room.width);
  const Heatmap map(picture, rows, columns);
  FigureLayout figure(picture, map.x(), map.y(), columns, rows, room.em, 0);
  figure.add(Drawing::Image{figure.area().left, figure.area().top, map.bitmap()});
  if (!map.has_own_colours()) figure.add_colour_bar(map.scale(), map.colormap());
  if (map.has_gaps()) figure.add_note(map.gap_label(), map.colormap().gap_colour());
  if (map.is_sampled()) figure.add_note("from a sample");
  return figure.finish();
}

}  // namespace

Drawing picture_drawing(const Picture& picture, const Room& room) {
  if (picture.kind != Picture::Kind::image) return chart_drawing(picture, landscape_within(room));
  return image_drawing(picture, picture.has_square_pixels ? room : landscape_within(room));
}

Bitmap bare_image(const Picture& picture) {
  constexpr Index longest_side = 4096;
  const Shape& shape = picture.values->shape();
  const Index shrink = ceil_div(std::max(shape[0], shape[1]), longest_side);
  if (shrink > 1)
    advise(Error("an image of {} x {} is saved {} times smaller, to fit {} pixels", shape[0],
                 shape[1], shrink, longest_side));
  return Heatmap(picture, ceil_div(shape[0], shrink), ceil_div(shape[1], shrink)).bitmap();
}

}  // namespace ndc::cli
