#include "cli/plots/chart.h"

#include <cmath>
#include <cstring>

#include "cli/plots/path_reducer.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/pictures/labelled_pictures.h"
#include "engine/library/support.h"

namespace ndc::cli {
namespace {

/// The finite elements of an array.
struct Extent {
  double low;
  double high;
  Index count;
};

/// What a value must be to have a place on an axis.
std::string_view drawable_values(bool is_log) { return is_log ? "positive and finite" : "finite"; }

Extent extent_of(const NodePtr& real, bool is_log) {
  const NodePtr finite = each("isfinite", real);
  const std::array found{reduce_min(where(finite, real, library::infinite), {}),
                         reduce_max(where(finite, real, -library::infinite), {}),
                         reduce_sum(finite, {})};
  exec::compute(found);
  if (library::read_index(found[2]) == 0)
    throw Error("there is nothing to draw: no value is {}", drawable_values(is_log));
  return {real_value(exec::read_number(found[0])), real_value(exec::read_number(found[1])),
          library::read_index(found[2])};
}

/// Draws one series, point by point.
class Pen {
 public:
  Pen(Dots& dots, Index series, bool joins) : dots_(dots), series_(series), joins_(joins) {}

  void lift() { column_ = -1; }

  void move_to(Index column, Index row) {
    if (column == column_ && joins_) {
      // Most points of a long series add nothing to the stroke that this column has already.
      while (row < lowest_) dots_.mark(column, --lowest_, series_);
      while (row > highest_) dots_.mark(column, ++highest_, series_);
    } else {
      const Index steps =
          joins_ && column_ >= 0 ? std::max(std::abs(column - column_), std::abs(row - row_)) : 0;
      for (Index step = 1; step < steps; ++step)
        dots_.mark(between(column_, column, step, steps), between(row_, row, step, steps), series_);
      dots_.mark(column, row, series_);
      lowest_ = highest_ = row;
    }
    column_ = column;
    row_ = row;
  }

 private:
  static Index between(Index from, Index to, Index step, Index steps) {
    return (2 * (from * (steps - step) + to * step) + steps) / (2 * steps);
  }

  Dots& dots_;
  Index series_;
  bool joins_;
  Index column_ = -1;
  Index row_ = 0;
  Index lowest_ = 0;
  Index highest_ = 0;
};

/// Takes rows of float64 places: x, and then each series.
class PlotSink final : public Sink {
 public:
  PlotSink(const Chart& chart, Dots& dots, bool y_increases)
      : chart_(chart), dots_(dots), y_increases_(y_increases) {
    for (Index series = 0; series < chart.series_count(); ++series) {
      pens_.emplace_back(dots, series, chart.joins_points());
      reducers_.emplace_back(chart.joins_points());
    }
  }

  void write(const Region& region, const std::byte* data) override {
    for (Index left = element_count(shape_of(region)); left > 0; --left, data += sizeof(double)) {
      double value = 0;
      std::memcpy(&value, data, sizeof value);
      if (next_ == 0) {
        across_ = std::isfinite(value)
                      ? chart_.x().fraction(value) * static_cast<double>(dots_.width)
                      : value;
      } else {
        add_point(next_ - 1, value);
      }
      next_ = next_ == pens_.size() ? 0 : next_ + 1;
    }
  }
  bool is_sequential() const override { return true; }

  std::vector<Path> take_paths() {
    std::vector<Path> paths;
    paths.reserve(reducers_.size());
    for (PathReducer& reducer : reducers_) paths.push_back(reducer.finish());
    return paths;
  }

 private:
  void add_point(std::size_t series, double value) {
    constexpr std::size_t most_vertices = 20'000;
    if (!std::isfinite(across_) || !std::isfinite(value)) {
      pens_[series].lift();
      if (!reducers_.empty()) reducers_[series].lift();
      return;
    }
    const auto height = static_cast<double>(dots_.height);
    const double fraction = chart_.y().fraction(value);
    const double up = (y_increases_ ? fraction : 1 - fraction) * height;
    pens_[series].move_to(std::clamp<Index>(static_cast<Index>(across_), 0, dots_.width - 1),
                          std::clamp<Index>(static_cast<Index>(up), 0, dots_.height - 1));
    if (reducers_.empty()) return;
    reducers_[series].add({across_, height - up});
    if (reducers_[series].size() > most_vertices) reducers_.clear();
  }

  const Chart& chart_;
  Dots& dots_;
  bool y_increases_;
  std::vector<Pen> pens_;
  std::vector<PathReducer> reducers_;  ///< None, once a path has grown too long.
  std::size_t next_ = 0;
  double across_ = 0;
};

}  // namespace

Chart::Chart(const Picture& picture) : picture_(picture) {
  has_bars() ? count_bins() : measure_plot();
}

void Chart::measure_plot() {
  const NodePtr& values = picture_.values;
  const NodePtr& coordinates = picture_.x.coordinates;
  const bool has_x = coordinates && !is_text(coordinates->dtype());
  const NodePtr x = has_x ? coordinates : counting(values->length(0));
  x_places_ = axis_places(x, picture_.x.is_log);
  y_places_ = axis_places(values, picture_.y.is_log);
  Extent across{0, static_cast<double>(x->size() - 1), x->size()};
  if (has_x || picture_.x.is_log) across = extent_of(x_places_, picture_.x.is_log);
  x_ = Axis::covering(across.low, across.high, x->dtype(), picture_.x.is_log);
  if (!has_x) x_.categories = coordinates;
  if (across.count < x->size())
    y_places_ =
        where(expand_dims(each("isfinite", x_places_), 1), y_places_, library::not_a_number);

  const Extent up = extent_of(y_places_, picture_.y.is_log);
  y_ = Axis::covering(up.low, up.high, values->dtype(), picture_.y.is_log);
  // So that a sine wave has ticks at 1 and -1.
  if (const double margin = (y_.high - y_.low) / 100;
      std::isfinite(y_.high + margin - (y_.low - margin))) {
    y_.low -= margin;
    y_.high += margin;
  }
  if (up.count < values->size()) {
    remark_ = formatted("{} not {}, and left out", counted(values->size() - up.count, "value"),
                        drawable_values(x_.is_log || y_.is_log));
  }
  joins_points_ = picture_.joins_points ? *picture_.joins_points
                                        : !has_x || !library::ever_falls(x) ||
                                              !library::ever_falls(reversed_along(x, 0));
}

void Chart::count_bins() {
  constexpr double usual_bins = 60;
  const NodePtr& values = picture_.values;
  const bool is_log = picture_.x.is_log;
  x_places_ = axis_places(values, is_log);
  const Extent extent = extent_of(x_places_, is_log);
  x_ = Axis::covering(axis_place(picture_.low, is_log).value_or(extent.low),
                      axis_place(picture_.high, is_log).value_or(extent.high), values->dtype(),
                      is_log);
  double bins =
      std::clamp(std::ceil(std::sqrt(static_cast<double>(extent.count))), 10.0, usual_bins);
  if (is_integral(values->dtype()) && !is_log && !picture_.bins && !picture_.low &&
      std::max(-extent.low, extent.high) < 1e12) {
    // Bins that held unequal numbers of integers would give bars of alternating height.
    const double span = extent.high - extent.low + 1;
    const double width = span <= usual_bins ? 1 : std::ceil(span / bins);
    bins = std::ceil(span / width);
    x_ = {extent.low - 0.5, extent.low - 0.5 + bins * width, true};
  }
  const Value found = call(*find_function("histogram"),
                           {{.value = x_places_},
                            {.value = integer(picture_.bins.value_or(static_cast<Index>(bins)))},
                            {.value = tuple_of({Number(x_.low), Number(x_.high)})}});
  Index drawn = 0;
  for (const Number& count : exec::read_numbers(to_array(found.as<Sequence>()->items()[0])))
    drawn += counts_.emplace_back(integer_value(count));
  const auto tallest = static_cast<double>(std::max<Index>(std::ranges::max(counts_), 1));
  // A log scale starts below 1, so that a single value has a bar, and spans a decade, so that its
  // ticks are whole.
  y_ = picture_.y.is_log ? Axis{std::log10(0.6), std::log10(std::max(tallest, 10.0)), false, true}
                         : Axis{0, tallest, true};
  if (drawn < values->size()) {
    remark_ = formatted("{} not {}, and left out", counted(values->size() - drawn, "value"),
                        picture_.low ? "in the range" : drawable_values(is_log));
  }
}

std::string Chart::series_name(Index series) const {
  const NodePtr& names = picture_.colour.coordinates;
  return names ? library::element_label(names, series) : std::to_string(series);
}

std::vector<double> Chart::bar_heights() const {
  std::vector<double> heights(counts_.begin(), counts_.end());
  for (double& height : heights)
    height = height == 0 ? 0 : y_.fraction(y_.is_log ? std::log10(height) : height);
  return heights;
}

Plotted Chart::draw(Index width, Index height) const {
  Plotted plotted{{width, height}};
  if (has_bars()) {
    draw_bars(plotted.dots);
    return plotted;
  }
  PlotSink sink(*this, plotted.dots, picture_.y_increases);
  exec::write_array(concatenate({expand_dims(x_places_, 1), y_places_}, 1), sink);
  plotted.paths = sink.take_paths();
  return plotted;
}

void Chart::draw_bars(Dots& dots) const {
  const std::vector<double> heights = bar_heights();
  const Index bins = std::ssize(heights);
  for (Index bin = 0; bin < bins; ++bin) {
    const Index first = bin * dots.width / bins;
    const Index end = std::max((bin + 1) * dots.width / bins, first + 1);
    // Rounded up, so that a lone outlier shows.
    const auto top = static_cast<Index>(std::ceil(heights[bin] * static_cast<double>(dots.height)));
    for (Index column = first; column < end; ++column) {
      for (Index row = 0; row < top; ++row) dots.mark(column, row, 0);
    }
  }
}

}  // namespace ndc::cli
