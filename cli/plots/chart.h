#pragma once

#include "cli/plots/axis.h"
#include "cli/plots/drawing.h"
#include "engine/interpreter/values/picture.h"

namespace ndc::cli {

/// A grid of dots, with its first row at the bottom.
struct Dots {
  Index width;
  Index height;

  /// For each, 0 or one more than the number of a series.
  std::vector<std::uint8_t> series = std::vector<std::uint8_t>(width * height);

  std::uint8_t at(Index column, Index row) const { return series[row * width + column]; }
  void mark(Index column, Index row, Index number) { series[row * width + column] = number + 1; }
};

/// A chart at one size.
struct Plotted {
  Dots dots;

  /// For each series of a plot, its line or its points, without those that would not show. They
  /// count dots from the top left. There are none if they would be too many.
  std::vector<Path> paths = {};
};

/// A plot or a histogram, for a drawing of any size. The array streams, twice.
class Chart {
 public:
  explicit Chart(const Picture& picture);

  const Axis& x() const { return x_; }
  const Axis& y() const { return y_; }
  Index series_count() const { return has_bars() ? 1 : picture_.values->length(1); }
  bool has_bars() const { return picture_.kind == Picture::Kind::histogram; }
  bool joins_points() const { return joins_points_; }

  /// The name of a series, for a legend.
  std::string series_name(Index series) const;

  /// For each bin of a histogram, its fraction of the y axis.
  std::vector<double> bar_heights() const;

  /// What the drawing leaves out. Often empty.
  const std::string& remark() const { return remark_; }

  Plotted draw(Index width, Index height) const;

 private:
  void measure_plot();
  void count_bins();
  void draw_bars(Dots& dots) const;

  const Picture& picture_;
  NodePtr x_places_;
  NodePtr y_places_;
  Axis x_;
  Axis y_;
  bool joins_points_ = false;
  std::vector<Index> counts_;
  std::string remark_;
};

}  // namespace ndc::cli
