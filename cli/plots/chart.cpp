#include "cli/plots/chart.h"

#include <cmath>
#include <cstring>

#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"

namespace ndc::cli {
namespace {

/// The finite elements of an array.
struct Extent {
  double low;
  double high;
  Index count;
};

Extent extent_of(const NodePtr& array) {
  const NodePtr real = cast(array, DType::float64);
  const NodePtr finite = each("isfinite", real);
  const std::array found{reduce_min(where(finite, real, library::infinite), {}),
                         reduce_max(where(finite, real, -library::infinite), {}),
                         reduce_sum(finite, {})};
  exec::compute(found);
  if (library::read_index(found[2]) == 0)
    throw Error("there is nothing to draw: no value is finite");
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

/// Takes rows of float64: x, and then each series.
class PlotSink final : public Sink {
 public:
  PlotSink(const Chart& chart, Dots& dots) : chart_(chart), dots_(dots) {
    for (Index series = 0; series < chart.series_count(); ++series)
      pens_.emplace_back(dots, series, chart.joins_points());
  }

  void write(const Region& region, const std::byte* data) override {
    for (Index left = element_count(shape_of(region)); left > 0; --left, data += sizeof(double)) {
      double value = 0;
      std::memcpy(&value, data, sizeof value);
      if (next_ == 0) {
        column_ = std::isfinite(value) ? chart_.x().part(value, dots_.width) : -1;
      } else if (column_ >= 0 && std::isfinite(value)) {
        pens_[next_ - 1].move_to(column_, chart_.y().part(value, dots_.height));
      } else {
        pens_[next_ - 1].lift();
      }
      next_ = next_ == pens_.size() ? 0 : next_ + 1;
    }
  }
  bool is_sequential() const override { return true; }

 private:
  const Chart& chart_;
  Dots& dots_;
  std::vector<Pen> pens_;
  std::size_t next_ = 0;
  Index column_ = -1;
};

}  // namespace

Chart::Chart(const Picture& picture) : picture_(picture) {
  has_bars() ? count_bins() : measure_plot();
}

void Chart::measure_plot() {
  const NodePtr& values = picture_.values;
  const Extent up = extent_of(values);
  y_ = Axis::covering(up.low, up.high, is_integral(values->dtype()));
  // So that a sine wave has ticks at 1 and -1.
  if (const double margin = (y_.high - y_.low) / 100;
      std::isfinite(y_.high + margin - (y_.low - margin)))
    y_ = {y_.low - margin, y_.high + margin, y_.is_whole};
  if (up.count < values->size())
    remark_ = formatted("{} not finite, and left out", counted(values->size() - up.count, "value"));
  const NodePtr& x = picture_.x;
  const Extent across = x ? extent_of(x) : Extent{0, static_cast<double>(values->length(0) - 1), 0};
  x_ = Axis::covering(across.low, across.high, !x || is_integral(x->dtype()));
  joins_points_ = picture_.joins_points
                      ? *picture_.joins_points
                      : !x || !library::ever_falls(x) || !library::ever_falls(reversed_along(x, 0));
}

void Chart::count_bins() {
  constexpr double usual_bins = 60;
  const NodePtr& values = picture_.values;
  const Extent extent = extent_of(values);
  const bool is_whole = is_integral(values->dtype());
  x_ = Axis::covering(picture_.low.value_or(extent.low), picture_.high.value_or(extent.high),
                      is_whole);
  double bins =
      std::clamp(std::ceil(std::sqrt(static_cast<double>(extent.count))), 10.0, usual_bins);
  if (is_whole && !picture_.bins && !picture_.low && std::max(-extent.low, extent.high) < 1e12) {
    // Bins that held unequal numbers of integers would give bars of alternating height.
    const double span = extent.high - extent.low + 1;
    const double width = span <= usual_bins ? 1 : std::ceil(span / bins);
    bins = std::ceil(span / width);
    x_ = {extent.low - 0.5, extent.low - 0.5 + bins * width, true};
  }
  const Value found = call(*find_function("histogram"),
                           {{.value = cast(values, DType::float64)},
                            {.value = integer(picture_.bins.value_or(static_cast<Index>(bins)))},
                            {.value = tuple_of({Number(x_.low), Number(x_.high)})}});
  Index drawn = 0;
  for (const Number& count : exec::read_numbers(to_array(found.as<Sequence>()->items()[0])))
    drawn += counts_.emplace_back(integer_value(count));
  y_ = {0,
        static_cast<double>(std::max<Index>(*std::max_element(counts_.begin(), counts_.end()), 1)),
        true};
  if (drawn < values->size()) {
    remark_ = formatted("{} not {}, and left out", counted(values->size() - drawn, "value"),
                        picture_.low ? "in the range" : "finite");
  }
}

Dots Chart::draw(Index width, Index height) const {
  Dots dots{width, height};
  if (has_bars()) {
    draw_bars(dots);
    return dots;
  }
  const NodePtr x = picture_.x ? picture_.x : counting(picture_.values->length(0));
  PlotSink sink(*this, dots);
  exec::write_array(
      concatenate({expand_dims(cast(x, DType::float64), 1), cast(picture_.values, DType::float64)},
                  1),
      sink);
  return dots;
}

void Chart::draw_bars(Dots& dots) const {
  const Index bins = std::ssize(counts_);
  for (Index bin = 0; bin < bins; ++bin) {
    const Index first = bin * dots.width / bins;
    const Index end = std::max((bin + 1) * dots.width / bins, first + 1);
    // Rounded up, so that a lone outlier shows.
    const auto top = static_cast<Index>(
        std::ceil(y_.share(static_cast<double>(counts_[bin])) * static_cast<double>(dots.height)));
    for (Index column = first; column < end; ++column) {
      for (Index row = 0; row < top; ++row) dots.mark(column, row, 0);
    }
  }
}

}  // namespace ndc::cli
