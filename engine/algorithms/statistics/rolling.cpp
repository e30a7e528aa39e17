#include "engine/algorithms/statistics/rolling.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/algorithms/reading.h"
#include "engine/algorithms/statistics/rank_set.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "engine/storage/box_copy.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

using cpu::RollingRows;

/// Fills `count` rows of results. It may take `rolling_state_bytes` of scratch memory for each
/// column and each row of one window, or of two if the columns are taken one by one.
using RollColumns = std::function<void(const RollingRows&, std::byte* out)>;

constexpr Index rolling_state_bytes = cpu::StatisticKernels::planes * sizeof(double);

class RollingSource final : public Source {
 public:
  RollingSource(SourcePtr operand, const RollingWindow& window, RollColumns roll,
                const Settings& settings)
      : Source(operand->type(), layout_for(*operand, window), cost_for(*operand, window, settings)),
        operand_(std::move(operand)),
        window_(window),
        roll_(std::move(roll)),
        settings_(settings) {}

  void read(const Region& region, std::byte* out) const override {
    fill(region, {out, c_strides(shape_of(region), itemsize(type().dtype))},
         2 * element_count(shape_of(region)) + spare_elements(*operand_, window_, settings_));
  }

  std::string describe() const override {
    return formatted("rolling({}, {}, axis={})", operand_->describe(), window_.length,
                     window_.axis);
  }

 private:
  /// So many bytes of states stay in the L2 cache.
  static constexpr Index strip_bytes = 128 * kibibyte;

  static Index reach(const Source& operand, const RollingWindow& window) {
    return std::min(window.length, operand.type().shape[window.axis]);
  }

  static Index spare_elements(const Source& operand, const RollingWindow& window,
                              const Settings& settings) {
    return settings.tile_bytes / itemsize(operand.type().dtype) + 2 * reach(operand, window);
  }

  /// Each tile also reads a window's length beyond itself, so it should be several times that.
  static Layout layout_for(const Source& operand, const RollingWindow& window) {
    Layout layout = operand.layout();
    layout.order = c_order(operand.type().ndim());
    Index& grain = layout.grain[window.axis];
    grain =
        std::min(std::max(grain, 4 * reach(operand, window)), operand.type().shape[window.axis]);
    return layout;
  }

  static ReadCost cost_for(const Source& operand, const RollingWindow& window,
                           const Settings& settings) {
    const Index size = itemsize(operand.type().dtype);
    ReadCost cost = operand.cost();
    cost.per_element = 3 * size;
    cost.fixed +=
        tile_reading_bytes(operand, settings) +
        2 * size * std::min(spare_elements(operand, window, settings), operand.type().size()) +
        strip_bytes + 2 * reach(operand, window) * rolling_state_bytes;
    return cost;
  }

  /// Halves the region until what it needs of the operand has at most `most` elements.
  void fill(const Region& region, const Box& out, Index most) const {
    const int axis = window_.axis;
    const Interval& along = region[axis];
    const Index first = along.start - window_.before;
    const Index span = along.last() - along.start + 1;
    Region covered = region;
    covered[axis] = {std::max<Index>(first, 0)};
    covered[axis].count =
        std::min(first + span - 1 + window_.length, type().shape[axis]) - covered[axis].start;
    const bool has_wide_steps = along.count > 1 && along.step > window_.length;
    if (element_count(shape_of(covered)) > most || has_wide_steps) {
      const Axes& order = operand_->layout().order;
      const auto other = std::ranges::find_if(
          order, [&](int next) { return next != axis && region[next].count > 1; });
      const bool is_long = along.count > 1 && span > 4 * window_.length;
      const int cut = other == order.end() || has_wide_steps || is_long ? axis : *other;
      Region half = region;
      half[cut].count /= 2;
      fill(half, out, most);
      const Box rest{out.data + half[cut].count * out.strides[cut], out.strides};
      half[cut] = {half[cut].last() + half[cut].step, region[cut].count - half[cut].count,
                   half[cut].step};
      return fill(half, rest, most);
    }

    const Index size = itemsize(type().dtype);
    const Shape shape = with_length(shape_of(region), axis, span);
    Strides strides = c_strides(shape, size);
    ScratchFrame frame;
    const std::byte* const data = view_in_c_order(
        *operand_, covered, frame.take(element_count(shape_of(covered)) * size), settings_);
    const bool is_direct = span == along.count && same_strides(shape, strides, out.strides);
    std::byte* const results = is_direct ? out.data : frame.take(element_count(shape) * size);
    const Index width = strides[axis] / size;
    const Index strip = std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(
        strip_bytes / rolling_state_bytes / (std::min(window_.length, span) + 1), 1)));
    for (Index outer = 0; outer < element_count(shape) / span / width; ++outer) {
      throw_if_interrupted();
      for (Index left = 0; left < width; left += strip) {
        roll_({data + (outer * covered[axis].count * width + left) * size, covered[axis].count,
               width, std::min(strip, width - left), window_.length, first - covered[axis].start,
               span, along.start % window_.length},
              results + (outer * span * width + left) * size);
      }
    }
    strides[axis] *= along.step;
    if (!is_direct) copy_box(shape_of(region), size, out, {results, strides});
  }

  SourcePtr operand_;
  RollingWindow window_;
  RollColumns roll_;
  Settings settings_;
};

NodePtr rolled_by(const NodePtr& array, RollingWindow window, const RollColumns& roll) {
  // A window need not reach further than the array is long.
  const Index length = array->length(window.axis);
  const Index after = std::min(window.length - 1 - window.before, length);
  window.before = std::min(window.before, length);
  window.length = window.before + after + 1;
  const auto open = [=](const std::vector<SourcePtr>& sources, const Settings& settings) {
    return std::make_shared<RollingSource>(sources[0], window, roll, settings);
  };
  return make_node(array->type(), op::Derive{open}, {array});
}

/// Sorts the rows of a window's length of windows at a time. Each window is then a set of ranks,
/// which differs by two from the last.
template <class T>
void roll_quantile(const RollingRows& job, double q, Index min_count, T* out) {
  std::vector<std::pair<T, Index>> sorted;
  std::vector<Index> ranks;
  RankSet window;
  for (Index column = 0; column < job.width; ++column) {
    const T* const x = reinterpret_cast<const T*>(job.data) + column;
    for (Index done = 0; done < job.count;) {
      const Index top = job.first + done;
      const Index count = std::min(job.window, job.count - done);
      ranks.assign(count + job.window - 1, -1);
      sorted.clear();
      for (Index row = std::max<Index>(top, 0); row < std::min(top + std::ssize(ranks), job.rows);
           ++row) {
        if (!std::isnan(x[row * job.stride])) sorted.emplace_back(x[row * job.stride], row - top);
      }
      std::sort(sorted.begin(), sorted.end());
      for (Index rank = 0; rank < std::ssize(sorted); ++rank) ranks[sorted[rank].second] = rank;
      window.reset(std::ssize(sorted));
      const auto toggle = [&](Index row) {
        if (ranks[row] >= 0) window.toggle(ranks[row]);
      };
      for (Index row = 0; row + 1 < job.window; ++row) toggle(row);
      for (Index next = 0; next < count; ++next, ++done) {
        toggle(next + job.window - 1);
        double value = NAN;
        if (window.size() >= std::max<Index>(min_count, 1)) {
          const double place = q * static_cast<double>(window.size() - 1);
          const double share = place - std::floor(place);
          value = sorted[window.nth(static_cast<Index>(place))].first;
          const double above =
              share > 0 ? sorted[window.nth(static_cast<Index>(place) + 1)].first : value;
          if (above != value) value = value * (1 - share) + above * share;
        }
        out[done * job.stride + column] = static_cast<T>(value);
        toggle(next);
      }
    }
  }
}

}  // namespace

NodePtr rolling_statistic(const NodePtr& array, const RollingWindow& window,
                          const Statistic& statistic) {
  const cpu::StatisticKernels kernels = cpu::kernels().statistic(statistic.kind, array->dtype());
  return rolled_by(array, window, [=](const RollingRows& job, std::byte* out) {
    const Index count = (std::min(job.window, job.count) + 1) * job.width;
    ScratchFrame frame;
    kernels.roll(statistic, job,
                 {frame.take(count * rolling_state_bytes), count * Index{sizeof(double)}}, out);
  });
}

NodePtr rolling_quantile(const NodePtr& array, const RollingWindow& window, double q,
                         Index min_count) {
  return rolled_by(
      array, window, [=, dtype = array->dtype()](const RollingRows& job, std::byte* out) {
        visit_type(Types<float, double>{}, dtype,
                   [&]<class T>() { roll_quantile(job, q, min_count, reinterpret_cast<T*>(out)); });
      });
}

}  // namespace ndc::algorithms
