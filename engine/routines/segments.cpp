#include "engine/routines/segments.h"

#include <algorithm>
#include <optional>

#include "engine/core/interrupt.h"
#include "engine/core/runs.h"
#include "engine/core/settings.h"
#include "engine/core/text.h"
#include "engine/cpu/kernel_set.h"
#include "engine/graph/elementwise.h"
#include "engine/routines/running_fold.h"

namespace ndc {
namespace {

/// The rows of a source that are in memory, cut to a region on its other axes.
class Window {
 public:
  Window(const Source& source, Region region, Index row_bytes, ScratchFrame& frame)
      : source_(source),
        region_(std::move(region)),
        row_bytes_(row_bytes),
        capacity_(std::max<Index>(settings().tile_bytes / 2 / row_bytes, 1)),
        data_(frame.take(capacity_ * row_bytes)) {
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
    read_in_c_order(source_, region_, data_);
  }

 private:
  const Source& source_;
  Region region_;
  Index row_bytes_;
  Index capacity_;
  std::byte* data_;
};

struct SegmentFolder {
  RunningFold fold;
  /// For floats, whose running sum would lose accuracy with length.
  std::optional<Reducer> sum;

  void read(std::span<const SourcePtr> operands, const Region& region, std::byte* out) const {
    const Index count = region[0].count;
    const Index width = element_count(shape_of(region)) / count;
    const Index row_bytes = width * itemsize(fold.dtype());
    ScratchFrame frame;
    const auto positions = [&](const Source& source) {
      std::byte* data = frame.take(count * Index{sizeof(Index)});
      source.read({region[0]}, data);
      return reinterpret_cast<const Index*>(data);
    };
    const Index* starts = positions(*operands[1]);
    const Index* ends = positions(*operands[2]);
    Window window(*operands[0], region, row_bytes, frame);
    std::byte* const work = frame.take(std::max<Index>(window.capacity(), 2) * row_bytes);
    const States states{work, row_bytes};

    for (Index segment = 0; segment < count; ++segment, out += row_bytes) {
      for (Index row = starts[segment]; row < ends[segment];) {
        if (window.rows_from(row) == 0) {
          Index end = ends[segment];
          for (Index next = segment + 1; next < count && end - row < window.capacity() &&
                                         starts[next] >= row && starts[next] <= end + longest_gap;
               ++next) {
            end = std::max(end, ends[next]);
          }
          window.load(row, end);
        }
        Index rows = std::min(window.rows_from(row), ends[segment] - row);
        const Index seen = row - starts[segment];
        if (sum) {
          rows = std::min(rows, longest_short_fold);
          sum->update(*sum, {1, rows, width, seen}, window.row(row), states);
        } else {
          fold.run(window.row(row), work, rows, row_bytes, seen == 0, out);
        }
        row += rows;
      }
      if (sum) sum->finish(*sum, states, out, width);
    }
  }

  /// So many rows between segments are read rather than skipped.
  static constexpr Index longest_gap = 64;
};

}  // namespace

NodePtr fold_segments(const Ufunc& ufunc, const NodePtr& array, const NodePtr& starts,
                      const NodePtr& ends) {
  SegmentFolder folder{RunningFold(ufunc, array->dtype()), {}};
  const ArrayType type{folder.fold.dtype(), with_length(array->shape(), 0, starts->size())};
  if (&ufunc == &ufunc_named("add") && is_inexact(type.dtype))
    folder.sum = kernels().sum(type.dtype);
  // Counting the rows behind each result makes tiles of about equal work.
  const Index rows_each = ceil_div(array->length(0), std::max<Index>(starts->size(), 1));
  const auto open = [=](const std::vector<SourcePtr>& sources) {
    ReadCost cost = sources[0]->cost();
    cost.fixed += settings().tile_bytes * (1 + cost.per_element / itemsize(type.dtype));
    cost.per_element +=
        2 * Index{sizeof(Index)} + (3 + std::min<Index>(rows_each, 64)) * itemsize(type.dtype);
    cost.alternate_with(sources[1]->cost());
    cost.alternate_with(sources[2]->cost());
    return function_source(
        type, Layout::dense(type, c_order(type.ndim())), cost,
        formatted("reduceat({})", sources[0]->describe()),
        [=](const Region& region, std::byte* out) { folder.read(sources, region, out); });
  };
  return cast(make_node(type, op::Derive{open}, {cast(array, type.dtype), starts, ends}),
              array->dtype());
}

}  // namespace ndc
