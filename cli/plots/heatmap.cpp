#include "cli/plots/heatmap.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>

#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"
#include "engine/library/support.h"

namespace ndc::cli {
namespace {

struct CellCounts {
  std::uint32_t numbers = 0;
  std::uint32_t nans = 0;
};

template <class T>
std::span<T> cells_in(const Buffer& buffer) {
  return {reinterpret_cast<T*>(buffer.data()), buffer.size() / sizeof(T)};
}

/// Adds up float64 rows by columns by channels into a smaller grid.
class CellSink final : public Sink {
 public:
  /// `steps` are those between the rows, and between the columns, that it is given.
  CellSink(const CellMap& down, const CellMap& across, std::array<Index, 2> steps, Index channels,
           std::span<double> sums, std::span<CellCounts> counts)
      : down_(down),
        across_(across),
        steps_(steps),
        channels_(channels),
        sums_(sums),
        counts_(counts) {}

  void write(const Region& region, const std::byte* data) override {
    std::vector<Index> offsets;
    for (Index column = region[1].start; column <= region[1].last(); ++column) {
      const Index cell = across_.cell_of_element(column * steps_[1]);
      for (Index channel = region[2].start; channel <= region[2].last(); ++channel)
        offsets.push_back(cell * channels_ + channel);
    }
    const std::lock_guard lock(mutex_);
    auto [least, greatest] = extremes_;
    for (Index row = region[0].start; row <= region[0].last(); ++row) {
      const Index first = down_.cell_of_element(row * steps_[0]) * across_.cells() * channels_;
      for (const Index offset : offsets) {
        double value = 0;
        std::memcpy(&value, std::exchange(data, data + sizeof value), sizeof value);
        CellCounts& count = counts_[first + offset];
        ++(std::isnan(value) ? count.nans : count.numbers);
        sums_[first + offset] += std::isnan(value) ? 0 : value;
        if (value < least && std::isfinite(value)) least = value;
        if (value > greatest && std::isfinite(value)) greatest = value;
      }
    }
    extremes_ = {least, greatest};
  }

  /// Of the finite elements. The first is the greater if there are none.
  std::pair<double, double> extremes() const { return extremes_; }

 private:
  const CellMap& down_;
  const CellMap& across_;
  std::array<Index, 2> steps_;
  Index channels_;
  std::span<double> sums_;
  std::span<CellCounts> counts_;
  std::pair<double, double> extremes_{library::infinite, -library::infinite};
  std::mutex mutex_;
};

}  // namespace

std::pair<Index, Index> Heatmap::fitted_size(const Picture& picture, Index most_rows,
                                             Index most_columns) {
  if (!picture.has_square_pixels) return {most_rows, most_columns};
  const auto zoom_to = [&](Index room, int axis) {
    const double zoom =
        static_cast<double>(room) / static_cast<double>(picture.values->length(axis));
    return zoom > 1 ? std::floor(zoom) : zoom;
  };
  const double zoom = std::min(zoom_to(most_rows, 0), zoom_to(most_columns, 1));
  const auto pixels = [&](Index room, int axis) {
    const double own = std::max(zoom, zoom_to(room / 5, axis));
    return std::max<Index>(std::llround(own * static_cast<double>(picture.values->length(axis))),
                           1);
  };
  return {pixels(most_rows, 0), pixels(most_columns, 1)};
}

Heatmap::Heatmap(const Picture& picture, Index rows, Index columns)
    : picture_(picture),
      down_(picture.y, picture.values->length(0), rows),
      across_(picture.x, picture.values->length(1), columns),
      channels_(picture.values->ndim() > 2 ? picture.values->length(2) : 1) {
  const auto [least, greatest] = average();
  if (picture.clipped_percent > 0 || least > greatest) {
    const auto [low, high] = percentiles();
    // One end that is given beyond the other percentile asks to see the outliers.
    const bool is_log = picture.colour.is_log;
    const bool goes_lower = axis_place(picture.high, is_log).value_or(library::infinite) <= low;
    const bool goes_higher = axis_place(picture.low, is_log).value_or(-library::infinite) >= high;
    choose_scale(goes_lower ? std::min(least, low) : low,
                 goes_higher ? std::max(greatest, high) : high);
  } else {
    choose_scale(least, greatest);
  }
}

std::pair<double, double> Heatmap::average() {
  constexpr Index most_read = Index{1} << 28;
  const NodePtr& values = picture_.values;
  std::array<Index, 2> steps{1, 1};
  while (values->length(0) / steps[0] * (values->length(1) / steps[1]) > most_read) {
    const Index rows = down_.smallest_cell() / steps[0];
    const Index columns = across_.smallest_cell() / steps[1];
    // Each cell must keep an element.
    if (std::max(rows, columns) < 2) break;
    steps[rows > columns ? 0 : 1] *= 2;
    is_sampled_ = true;
  }
  const bool is_log = picture_.colour.is_log;
  NodePtr part =
      axis_places(subscript(values, {Slice{.step = steps[0]}, Slice{.step = steps[1]}}), false);
  if (is_log) part = where(less(0, part), part, library::not_a_number);
  const Index cells = down_.cells() * across_.cells() * channels_;
  require_memory_for("a picture of this size", cells * Index{sizeof(double) + sizeof(CellCounts)});
  means_ = Buffer(cells * Index{sizeof(double)});
  // The counts are freed on return, which leaves room for the copy that percentiles() makes.
  const Buffer count_storage(cells * Index{sizeof(CellCounts)});
  const std::span<double> means = cells_in<double>(means_);
  const std::span<CellCounts> counts = cells_in<CellCounts>(count_storage);
  std::ranges::fill(means, 0);
  std::ranges::fill(counts, CellCounts());
  CellSink sink(down_, across_, steps, channels_, means, counts);
  exec::write_array(reshape(part, {part->length(0), part->length(1), channels_}), sink);
  for (Index cell = 0; cell < cells; ++cell) {
    const auto [numbers, nans] = counts[cell];
    gap_count_ += nans;
    means[cell] =
        numbers > nans ? *axis_place(means[cell] / numbers, is_log) : library::not_a_number;
  }
  const auto [least, greatest] = sink.extremes();
  if (least > greatest) return {least, greatest};
  return {*axis_place(least, is_log), *axis_place(greatest, is_log)};
}

std::pair<double, double> Heatmap::percentiles() const {
  const Buffer storage(means_.size());
  double* const first = cells_in<double>(storage).data();
  double* const last = std::ranges::copy_if(cells_in<double>(means_), first, [](double mean) {
                         return std::isfinite(mean);
                       }).out;
  const Index count = last - first;
  const auto ranked = [&](Index rank) {
    if (count == 0) return 0.0;
    std::nth_element(first, first + rank, last);
    return first[rank];
  };
  // Rounded up, so that a small image too can lose its one hot pixel.
  Index dropped = count < 16 ? 0 : ceil_div(count * picture_.clipped_percent, 100);
  if (ranked(dropped) == ranked(count - 1 - dropped)) dropped = 0;
  return {ranked(dropped), ranked(count - 1 - dropped)};
}

void Heatmap::choose_scale(double low, double high) {
  const DType dtype = picture_.values->dtype();
  const bool is_log = picture_.colour.is_log;
  if (has_own_colours() && dtype == DType::uint8) std::tie(low, high) = std::pair(0, 255);
  const std::optional<double> given_low = axis_place(picture_.low, is_log);
  const std::optional<double> given_high = axis_place(picture_.high, is_log);
  low = given_low.value_or(low);
  high = given_high.value_or(high);
  // These are xarray's rules: one end that is given sets the other.
  const bool diverges =
      picture_.centre || (picture_.may_diverge && !is_log && !is_datetime(dtype) &&
                          !(given_low && given_high) && low < 0 && high > 0);
  if (diverges) {
    constexpr double most = std::numeric_limits<double>::max();
    const double centre = picture_.centre.value_or(0);
    const double reach =
        std::max(given_high ? 0 : std::abs(low - centre), given_low ? 0 : std::abs(high - centre));
    low = std::max(centre - reach, -most);
    high = std::min(centre + reach, most);
  }
  scale_ = Axis::covering(given_high ? std::min(low, high) : low,
                          given_high ? high : std::max(low, high),
                          is_integral(dtype) && high - low < 1 ? DType::float64 : dtype, is_log);
  if (!diverges) {
    scale_.low = given_low.value_or(scale_.low);
    scale_.high = given_high.value_or(scale_.high);
  }
  if (!picture_.colormap.empty() || diverges)
    colormap_ = library::Colormap(picture_.colormap.empty() ? "RdBu_r" : picture_.colormap);
}

std::string Heatmap::gap_label() const {
  const std::string name = scale_.is_log ? "NaN or ≤ 0" : "NaN";
  return is_sampled_ ? name : formatted("{} ({})", name, gap_count_);
}

double Heatmap::fraction(Index row, Index column, Index channel) const {
  const Index cell =
      down_.cell_of_pixel(picture_.y_increases ? rows() - 1 - row : row) * across_.cells() +
      across_.cell_of_pixel(column);
  const double mean = cells_in<double>(means_)[cell * channels_ + channel];
  return std::isnan(mean) ? mean : std::clamp(scale_.fraction(mean), 0.0, 1.0);
}

Rgb Heatmap::colour(Index row, Index column) const {
  Rgb colour{};
  for (Index channel = 0; channel < channels_; ++channel) {
    const double level = fraction(row, column, channel);
    if (std::isnan(level)) return colormap_.gap_colour();
    if (!has_own_colours()) return colormap_(level);
    colour[channel] = static_cast<std::uint8_t>(std::lround(255 * level));
  }
  return colour;
}

Bitmap Heatmap::bitmap() const {
  Bitmap pixels(columns(), rows());
  for (Index row = 0; row < rows(); ++row) {
    for (Index column = 0; column < columns(); ++column)
      pixels.at(column, row) = colour(row, column);
  }
  return pixels;
}

}  // namespace ndc::cli
