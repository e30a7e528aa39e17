#include "engine/algorithms/scan/segments.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "engine/algorithms/reading.h"
#include "engine/algorithms/scan/running_fold.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/interrupt.h"
#include "engine/base/settings.h"
#include "engine/base/text.h"
#include "engine/graph/creation.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"

namespace ndc::algorithms {
namespace {

/// The rows of a source that are in memory, cut to a region on its other axes.
class Window {
 public:
  Window(const Source& source, Region region, Index row_bytes, ScratchFrame& frame,
         const Settings& settings)
      : settings_(settings),
        source_(source),
        region_(std::move(region)),
        row_bytes_(row_bytes),
        capacity_(std::max<Index>(settings.tile_bytes / 2 / row_bytes, 1)),
        copy_(frame.take(capacity_ * row_bytes)) {
    region_[0] = {0, 0};
  }

  Index capacity() const { return capacity_; }
  const std::byte* row(Index number) const {
    return data_ + (number - region_[0].start) * row_bytes_;
  }

  /// How many rows it has from that one on.
  Index rows_from(Index number) const {
    return number < region_[0].start ? 0 : std::max<Index>(region_[0].last() + 1 - number, 0);
  }

  void load(Index first, Index end) {
    throw_if_interrupted();
    region_[0] = {first, std::min(end - first, capacity_)};
    data_ = view_in_c_order(source_, region_, copy_, settings_);
  }

 private:
  const Settings& settings_;
  const Source& source_;
  Region region_;
  Index row_bytes_;
  Index capacity_;
  std::byte* copy_;
  const std::byte* data_ = nullptr;
};

struct SegmentFold {
  RunningFold running;
  /// For sums of floats, which would lose accuracy if run in order, and for extremes.
  std::optional<cpu::Reducer> reducer;
  /// An extreme may meet an element any number of times, and a sum any number of zeros.
  bool is_extreme = false;
};

/// One read of a region of the result.
class SegmentReader {
 public:
  SegmentReader(const SegmentFold& fold, std::span<const SourcePtr> operands, const Region& region,
                const Settings& settings)
      : fold_(fold),
        count_(region[0].count),
        width_(element_count(shape_of(region)) / count_),
        row_bytes_(width_ * itemsize(fold.running.dtype())),
        reduces_one_column_(fold.reducer &&
                            operands[0]->type().size() == operands[0]->type().shape[0]),
        starts_(positions(*operands[1], region[0])),
        ends_(positions(*operands[2], region[0])),
        window_(*operands[0], region, row_bytes_, frame_, settings),
        work_(frame_.take(std::max(window_.capacity(), reduces_one_column_ ? 2 * abreast : 2) *
                          row_bytes_)) {}

  void read(std::byte* out) {
    for (Index segment = 0; segment < count_;) {
      if (reduces_one_column_ && is_short(segment)) {
        segment += fold_abreast(segment, out + segment * row_bytes_);
      } else {
        fold_alone(segment, out + segment * row_bytes_);
        ++segment;
      }
    }
  }

 private:
  /// So many short segments of one column are folded side by side, which vectorises.
  static constexpr Index abreast = 16;
  /// So many rows between segments are read rather than skipped.
  static constexpr Index longest_gap = 64;

  const Index* positions(const Source& source, const Interval& segments) {
    std::byte* data = frame_.take(segments.count * Index{sizeof(Index)});
    source.read({segments}, data);
    return reinterpret_cast<const Index*>(data);
  }

  Index length_of(Index segment) const { return ends_[segment] - starts_[segment]; }
  bool is_short(Index segment) const {
    return length_of(segment) <= std::min<Index>(window_.capacity(), 1024);
  }

  /// Brings in at least `rows` of the segment from `row` on, and those of near ones that follow.
  void require_rows(Index segment, Index row, Index rows) {
    if (window_.rows_from(row) >= rows) return;
    Index end = ends_[segment];
    for (Index next = segment + 1; next < count_ && end - row < window_.capacity() &&
                                   starts_[next] >= row && starts_[next] <= end + longest_gap;
         ++next) {
      end = std::max(end, ends_[next]);
    }
    window_.load(row, end);
  }

  void fold_alone(Index segment, std::byte* out) {
    const cpu::States states{work_, row_bytes_};
    for (Index row = starts_[segment]; row < ends_[segment];) {
      // A long fold is regrouped, so it may not depend on the region or on where the window is.
      const Index piece = std::min(window_.capacity(), ends_[segment] - row);
      require_rows(segment, row, reduces_one_column_ ? piece : 1);
      Index rows = std::min(window_.rows_from(row), piece);
      const Index seen = row - starts_[segment];
      if (fold_.reducer) {
        if (!reduces_one_column_) rows = std::min(rows, longest_short_fold);
        fold_.reducer->update(*fold_.reducer, {1, rows, width_, seen}, window_.row(row), states);
      } else {
        fold_.running.run(window_.row(row), work_, rows, row_bytes_, seen == 0, out);
      }
      row += rows;
    }
    if (fold_.reducer) fold_.reducer->finish(*fold_.reducer, states, out, width_);
  }

  /// Returns how many segments it took. The shorter ones are filled up with what changes nothing.
  Index fold_abreast(Index first, std::byte* out) {
    require_rows(first, starts_[first], length_of(first));
    Index taken = 0;
    Index longest = 0;
    for (Index next = first; taken < abreast && next < count_ && is_short(next) &&
                             window_.rows_from(starts_[next]) >= length_of(next);
         ++next, ++taken) {
      longest = std::max(longest, length_of(next));
    }
    const cpu::States states{work_, abreast * row_bytes_};
    alignas(64) std::array<std::byte, longest_short_fold * abreast * max_itemsize> band;
    for (Index seen = 0; seen < longest; seen += longest_short_fold) {
      const Index rows = std::min(longest - seen, longest_short_fold);
      std::memset(band.data(), 0, rows * abreast * row_bytes_);
      visit_itemsize(fold_.running.dtype(), [&]<Index Size>() {
        for (Index column = 0; column < taken; ++column) {
          const std::byte* const values = window_.row(starts_[first + column]);
          const Index own_rows = std::min(rows, length_of(first + column) - seen);
          for (Index row = 0; row < own_rows; ++row)
            std::memcpy(&band[(row * abreast + column) * Size], values + (seen + row) * Size, Size);
          const std::byte* const last = values + (length_of(first + column) - 1) * Size;
          for (Index row = std::max<Index>(own_rows, 0); fold_.is_extreme && row < rows; ++row)
            std::memcpy(&band[(row * abreast + column) * Size], last, Size);
        }
      });
      fold_.reducer->update(*fold_.reducer, {1, rows, abreast, seen}, band.data(), states);
    }
    fold_.reducer->finish(*fold_.reducer, states, out, taken);
    return taken;
  }

  const SegmentFold& fold_;
  Index count_;
  Index width_;
  Index row_bytes_;
  bool reduces_one_column_;
  ScratchFrame frame_;
  const Index* starts_;
  const Index* ends_;
  Window window_;
  std::byte* work_;
};

NodePtr fold_first_axis(const Ufunc& ufunc, const NodePtr& array, const NodePtr& starts,
                        const NodePtr& ends) {
  SegmentFold fold{RunningFold(ufunc, array->dtype()), {}, ufunc.info.identity == Identity::none};
  const ArrayType type{fold.running.dtype(), with_length(array->shape(), 0, starts->size())};
  if (&ufunc == &ufunc_named("add") && is_inexact(type.dtype))
    fold.reducer = cpu::reducer_for({Reduction::Kind::sum}, type.dtype);
  if (fold.is_extreme) fold.reducer = cpu::reducer_for({Reduction::Kind::fold, &ufunc}, type.dtype);
  // Counting the rows behind each result makes tiles of about equal work.
  const Index rows_each = ceil_div(array->length(0), std::max<Index>(starts->size(), 1));
  const auto open = [=](const std::vector<SourcePtr>& sources, const Settings& settings) {
    ReadCost cost = sources[0]->cost();
    cost.fixed += settings.tile_bytes * (1 + cost.per_element / itemsize(type.dtype));
    cost.per_element +=
        2 * Index{sizeof(Index)} + (3 + std::min<Index>(rows_each, 64)) * itemsize(type.dtype);
    cost.alternate_with(sources[1]->cost());
    cost.alternate_with(sources[2]->cost());
    return function_source(type, Layout::dense(type, c_order(type.ndim())), cost,
                           formatted("reduceat({})", sources[0]->describe()),
                           [=, &settings](const Region& region, std::byte* out) {
                             SegmentReader(fold, sources, region, settings).read(out);
                           });
  };
  return cast(make_node(type, op::Derive{open}, {cast(array, type.dtype), starts, ends}),
              array->dtype());
}

}  // namespace

NodePtr fold_segments(const Ufunc& ufunc, const NodePtr& array, int axis, const NodePtr& starts,
                      const NodePtr& ends) {
  constexpr Index shortest_worth_a_run = 8;
  const Index length = array->length(axis);
  if (array->ndim() == 1 || array->size() == 0 || axis != array->ndim() - 1 ||
      stride_order(*array) != c_order(array->ndim()) ||
      length < shortest_worth_a_run * starts->size())
    return move_axis(fold_first_axis(ufunc, move_axis(array, axis, 0), starts, ends), 0, axis);

  // Laid end to end, the rows are read in the order in which they are stored.
  const auto in_each_row = [&](const NodePtr& positions) {
    const CurrentSpan cannot_wrap({});
    return flattened(expand_dims(counting(array->size() / length) * length, 1) +
                     materialized(positions));
  };
  return reshape(fold_first_axis(ufunc, flattened(array), in_each_row(starts), in_each_row(ends)),
                 with_length(array->shape(), axis, starts->size()));
}

}  // namespace ndc::algorithms
