#include "cli/plots/heatmap.h"

#include <cstring>
#include <limits>
#include <mutex>

#include "engine/exec/evaluate.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"

namespace ndc::cli {
namespace {

struct Cell {
  double mean = 0;
  std::uint32_t numbers = 0;
  std::uint32_t nans = 0;
};

std::span<Cell> cells_in(const Buffer& buffer) {
  return {reinterpret_cast<Cell*>(buffer.data()), buffer.size() / sizeof(Cell)};
}

/// Adds up float64 rows by columns by channels into a smaller grid.
class CellSink final : public Sink {
 public:
  CellSink(Shape shape, Index rows, Index columns, std::span<Cell> cells)
      : shape_(std::move(shape)), rows_(rows), columns_(columns), cells_(cells) {}

  void write(const Region& region, const std::byte* data) override {
    std::vector<Index> offsets;
    for (Index column = region[1].start; column <= region[1].last(); ++column) {
      for (Index channel = region[2].start; channel <= region[2].last(); ++channel)
        offsets.push_back(column * columns_ / shape_[1] * shape_[2] + channel);
    }
    const std::lock_guard lock(mutex_);
    for (Index row = region[0].start; row <= region[0].last(); ++row) {
      Cell* const line = &cells_[row * rows_ / shape_[0] * columns_ * shape_[2]];
      for (const Index offset : offsets) {
        double value = 0;
        std::memcpy(&value, std::exchange(data, data + sizeof value), sizeof value);
        ++(std::isnan(value) ? line[offset].nans : line[offset].numbers);
        line[offset].mean += std::isnan(value) ? 0 : value;
      }
    }
  }

 private:
  Shape shape_;
  Index rows_;
  Index columns_;
  std::span<Cell> cells_;
  std::mutex mutex_;
};

}  // namespace

std::pair<Index, Index> Heatmap::fitted_size(const Picture& picture, Index most_rows,
                                             Index most_columns) {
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
    : shape_(picture.values->shape()),
      rows_(rows),
      columns_(columns),
      channels_(shape_.size() > 2 ? shape_[2] : 1),
      cell_rows_(std::min(rows, shape_[0])),
      cell_columns_(std::min(columns, shape_[1])),
      cells_(cell_rows_ * cell_columns_ * channels_ * Index{sizeof(Cell)}) {
  average(picture.values);
  choose_scale(picture);
}

void Heatmap::average(const NodePtr& values) {
  constexpr Index most_read = Index{1} << 28;
  Index row_step = 1;
  Index column_step = 1;
  while (shape_[0] / row_step * (shape_[1] / column_step) > most_read) {
    const bool rows_are_denser =
        shape_[0] / row_step / cell_rows_ > shape_[1] / column_step / cell_columns_;
    (rows_are_denser ? row_step : column_step) *= 2;
    is_sampled_ = true;
  }
  const NodePtr part = subscript(values, {Slice{.step = row_step}, Slice{.step = column_step}});
  const Shape shape{part->length(0), part->length(1), channels_};
  const std::span<Cell> cells = cells_in(cells_);
  std::uninitialized_fill(cells.begin(), cells.end(), Cell());
  CellSink sink(shape, cell_rows_, cell_columns_, cells);
  exec::write_array(reshape(cast(part, DType::float64), shape), sink);
  for (Cell& cell : cells) {
    nan_count_ += cell.nans;
    cell.mean = cell.numbers > cell.nans ? cell.mean / cell.numbers
                                         : std::numeric_limits<double>::quiet_NaN();
  }
}

void Heatmap::choose_scale(const Picture& picture) {
  const Buffer storage(cells_.size() / 2);
  auto* const first = reinterpret_cast<double*>(storage.data());
  double* last = first;
  for (const Cell& cell : cells_in(cells_)) {
    if (std::isfinite(cell.mean)) *last++ = cell.mean;
  }
  const Index count = last - first;
  const auto ranked = [&](Index rank) {
    if (count == 0) return 0.0;
    std::nth_element(first, first + rank, last);
    return first[rank];
  };
  // Rounded up, so that a small image too can lose its one hot pixel.
  Index dropped = count < 16 ? 0 : ceil_div(count, 100);
  if (ranked(dropped) == ranked(count - 1 - dropped)) dropped = 0;
  const bool is_photograph = has_own_colours() && picture.values->dtype() == DType::uint8;
  const double low = picture.low.value_or(is_photograph ? 0 : ranked(dropped));
  const double high = picture.high.value_or(is_photograph ? 255 : ranked(count - 1 - dropped));
  scale_ = Axis::covering(picture.high ? std::min(low, high) : low,
                          picture.high ? high : std::max(low, high),
                          is_integral(picture.values->dtype()) && high - low >= 1);
}

double Heatmap::share(Index row, Index column, Index channel) const {
  const Index cell = row * cell_rows_ / rows_ * cell_columns_ + column * cell_columns_ / columns_;
  const double mean = cells_in(cells_)[cell * channels_ + channel].mean;
  return std::isnan(mean) ? mean : std::clamp(scale_.share(mean), 0.0, 1.0);
}

Rgb Heatmap::colour(Index row, Index column) const {
  Rgb colour{};
  for (Index channel = 0; channel < channels_; ++channel) {
    const double level = share(row, column, channel);
    if (std::isnan(level)) return nan_colour;
    if (!has_own_colours()) return scale_colour(level);
    colour[channel] = static_cast<std::uint8_t>(std::lround(255 * level));
  }
  return colour;
}

}  // namespace ndc::cli
