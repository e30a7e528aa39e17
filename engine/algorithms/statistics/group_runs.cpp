#include "engine/algorithms/statistics/group_runs.h"

#include <algorithm>
#include <cstring>

#include "engine/algorithms/reading.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "engine/exec/evaluate.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"

namespace ndc::algorithms {
namespace {

using cpu::GroupRun;

struct Runs {
  std::vector<GroupRun> by_group;
  bool are_in_order = false;  ///< Whether that is also their order in the array.
};

/// A region of the result reads only the runs of its own groups, in the order in which they are
/// stored. So the states in memory are those of one tile, however many groups there are.
class GroupedSource final : public Source {
 public:
  GroupedSource(const ArrayType& type, SourcePtr operand, int axis,
                std::shared_ptr<const Runs> runs, const Statistic& statistic,
                const Settings& settings)
      : Source(type, layout_for(*operand, type, axis, *runs),
               cost_for(*operand, type, axis, *runs, settings)),
        operand_(std::move(operand)),
        axis_(axis),
        runs_(std::move(runs)),
        statistic_(statistic),
        kernels_(cpu::kernels().statistic(statistic.kind, type.dtype)),
        settings_(settings) {}

  void read(const Region& region, std::byte* out) const override {
    const std::vector<GroupRun> runs = runs_of(region[axis_]);
    Region columns = region;
    columns[axis_] = {0, operand_->type().shape[axis_]};
    const Shape cell = cell_for(*operand_, columns, settings_);
    const plan::TileGrid cells =
        plan::TileGrid(shape_of(columns), {cell, cell}, operand_->layout().order)
            .along(other_axes({axis_}, type().ndim()));
    const Box whole{out, c_strides(shape_of(region), itemsize(type().dtype))};
    for (Index number = 0; number < cells.tile_count(); ++number) {
      Region part = cells.tile(number).value();
      part[axis_] = {0, region[axis_].count};
      reduce(plan::within(columns, part), cell[axis_], runs, whole.select(part));
    }
  }

  std::string describe() const override {
    return formatted("grouped({}, axis={})", operand_->describe(), axis_);
  }

 private:
  static constexpr Index state_bytes = cpu::StatisticKernels::planes * sizeof(double);
  /// Fewer bytes than this are not worth a read of their own.
  static constexpr Index shortest_read = 16 * kibibyte;

  static Shape cell_for(const Source& operand, const Region& region, const Settings& settings) {
    return plan::ordinary_tiling(shape_of(region), plan::layout_within(operand, region),
                                 reading_bytes_per_element(operand), settings)
        .cell;
  }

  /// Groups that share the operand's chunks, or its pages, should be read together.
  static Layout layout_for(const Source& operand, const ArrayType& type, int axis,
                           const Runs& runs) {
    const Layout& own = operand.layout();
    const Shape& shape = operand.type().shape;
    const Index run_rows = ceil_div(shape[axis], std::ssize(runs.by_group));
    const Index row_bytes = dense_strides(shape, own.order, itemsize(type.dtype))[axis];
    const Index together = std::max(own.chunk[axis], ceil_div(shortest_read, row_bytes));
    Layout layout{c_order(type.ndim()), own.grain, own.chunk};
    layout.chunk[axis] = 1;
    constexpr Index chunks_for_one_read_twice = 8;
    layout.grain[axis] = std::min(
        type.shape[axis],
        runs.are_in_order
            ? ceil_div(own.chunk[axis] > 1 ? chunks_for_one_read_twice * together : together,
                       run_rows)
        : own.chunk[axis] > 1 || together > run_rows ? type.shape[axis]
                                                     : 1);
    if (!own.is_chunked()) lengthen_reads(layout.grain, operand, type, axis);
    return layout;
  }

  /// Each of the operand's slices takes a read for each tile, and whole slices join into one read.
  /// So tiles are made wide, as far as enough of them remain for the threads.
  static void lengthen_reads(Shape& grain, const Source& operand, const ArrayType& type, int axis) {
    constexpr Index efficient_read = 128 * kibibyte;
    const Index fewest_tiles = std::max<Index>(operand.type().nbytes() / (32 * mebibyte), 4);
    Index wanted =
        std::min(efficient_read / itemsize(type.dtype), ceil_div(type.size(), fewest_tiles));
    const Axes& order = operand.layout().order;
    for (auto inner = order.rbegin(); *inner != axis; ++inner) {
      grain[*inner] = std::max(grain[*inner], std::min(type.shape[*inner], wanted));
      wanted = ceil_div(wanted, grain[*inner]);
    }
  }

  static ReadCost cost_for(const Source& operand, const ArrayType& type, int axis, const Runs& runs,
                           const Settings& settings) {
    const Shape cell = cell_for(operand, whole_region(operand.type().shape), settings);
    ReadCost cost = operand.cost();
    cost.fixed +=
        std::max(settings.tile_bytes, element_count(cell) * reading_bytes_per_element(operand)) +
        element_count(cell) * itemsize(type.dtype);
    // A small result of much work must still make enough tiles for the threads.
    constexpr Index enough_tiles = 64;
    const Index tiles =
        std::clamp<Index>(operand.type().nbytes() / (4 * settings.tile_bytes), 1, enough_tiles);
    const Index tile =
        std::max(type.size() / tiles, element_count(layout_for(operand, type, axis, runs).grain));
    cost.per_element = std::max(state_bytes + itemsize(type.dtype), settings.tile_bytes / tile);
    return cost;
  }

  /// In their order in the array, with the groups counted within the interval.
  std::vector<GroupRun> runs_of(const Interval& groups) const {
    std::vector<GroupRun> runs;
    for (auto run = std::ranges::lower_bound(runs_->by_group, groups.start, {}, &GroupRun::group);
         run != runs_->by_group.end() && run->group <= groups.last(); ++run) {
      if ((run->group - groups.start) % groups.step == 0)
        runs.push_back({run->start, run->rows, (run->group - groups.start) / groups.step});
    }
    if (!runs_->are_in_order) std::ranges::sort(runs, {}, &GroupRun::start);
    return runs;
  }

  /// `box` has the columns, and on the axis the number of groups. No read crosses a multiple of
  /// `depth`, which is whole chunks.
  void reduce(Region box, Index depth, std::span<const GroupRun> runs, const Box& out) const {
    const Shape shape = shape_of(box);
    const Index count = element_count(shape);
    const Index size = itemsize(type().dtype);
    const Index width = c_strides(shape, 1)[axis_];
    const Index outer_count = count / width / shape[axis_];
    const bool may_skip = operand_->layout().chunk[axis_] == 1;
    ScratchFrame frame;
    const cpu::States states{frame.take(count * state_bytes), count * Index{sizeof(double)}};
    std::memset(states.data, 0, count * state_bytes);
    std::byte* const spare = frame.take(outer_count * depth * width * size);
    std::vector<GroupRun> pieces;
    for (Index first = 0; !runs.empty(); first += box[axis_].count) {
      throw_if_interrupted();
      first = std::max(first, runs[0].start);
      const Index limit = (first / depth + 1) * depth;
      Index end = first;
      for (pieces.clear(); !runs.empty() && end < limit && runs[0].start < limit;) {
        if (may_skip && (runs[0].start - end) * width * size >= shortest_read) break;
        const Index start = std::max(runs[0].start, first);
        end = std::min(runs[0].start + runs[0].rows, limit);
        pieces.push_back({start - first, end - start, runs[0].group});
        if (end == runs[0].start + runs[0].rows) runs = runs.subspan(1);
      }
      box[axis_] = {first, end - first};
      const std::byte* const data = view_in_c_order(*operand_, box, spare, settings_);
      for (Index outer = 0; outer < outer_count; ++outer) {
        kernels_.add_runs(
            statistic_, data + outer * (end - first) * width * size, width, pieces.data(),
            std::ssize(pieces),
            {states.data + outer * (count / outer_count) * sizeof(double), states.plane_bytes});
      }
    }
    std::byte* const results = frame.take(count * size);
    kernels_.finish(statistic_, states, results, count);
    copy_box(shape, size, out, {results, c_strides(shape, size)});
  }

  SourcePtr operand_;
  int axis_;
  std::shared_ptr<const Runs> runs_;
  Statistic statistic_;
  cpu::StatisticKernels kernels_;
  Settings settings_;
};

}  // namespace

NodePtr statistic_of_runs(const NodePtr& array, int axis, const NodePtr& starts,
                          const NodePtr& groups, Index group_count, const Statistic& statistic) {
  const std::array resident{exec::resident_source(starts, "groupby"),
                            exec::resident_source(groups, "groupby")};
  const auto* const start = reinterpret_cast<const Index*>(resident[0]->resident());
  const auto* const group = reinterpret_cast<const Index*>(resident[1]->resident());
  const auto runs = std::make_shared<Runs>();
  for (Index run = 0; run < starts->size(); ++run) {
    const Index end = run + 1 < starts->size() ? start[run + 1] : array->length(axis);
    runs->by_group.push_back({start[run], end - start[run], group[run]});
  }
  runs->are_in_order = std::ranges::is_sorted(runs->by_group, {}, &GroupRun::group);
  std::ranges::stable_sort(runs->by_group, {}, &GroupRun::group);
  const ArrayType type{array->dtype(), with_length(array->shape(), axis, group_count)};
  const auto open = [=](const std::vector<SourcePtr>& sources, const Settings& settings) {
    return std::make_shared<GroupedSource>(type, sources[0], axis, runs, statistic, settings);
  };
  return make_node(type, op::Derive{open}, {array});
}

}  // namespace ndc::algorithms
