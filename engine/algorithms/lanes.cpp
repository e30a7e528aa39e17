#include "engine/algorithms/lanes.h"

#include <algorithm>

#include "engine/algorithms/reading.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "engine/exec/configuration.h"
#include "engine/exec/input_staging.h"
#include "engine/graph/views.h"
#include "engine/parallel/scheduler.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/stored_array.h"

namespace ndc::algorithms {
namespace {

class LaneRunner {
 public:
  LaneRunner(const LaneWork& work, const Shape& batch, std::span<const SourcePtr> operands,
             std::span<StoredArray* const> results, const Settings& settings)
      : settings_(settings),
        work_(work),
        batch_(batch),
        operands_(operands.begin(), operands.end()),
        results_(results) {
    for (const SourcePtr& operand : operands_) lane_bytes_ += lane_bytes(*operand);
    for (const StoredArray* result : results_) lane_bytes_ += lane_bytes(*result);
  }

  void run() {
    require_memory_for(work_.name, scratch_bytes(1));
    if (element_count(batch_) == 1) {
      run_batch(whole_region(batch_));
      return release_scratch();
    }
    const plan::TileGrid grid = choose_grid();
    exec::InputStaging staging(workers_for(grid), settings_);
    for (SourcePtr& operand : operands_) {
      if (grid.tile_count() == 1 || operand->type().size() == 0) continue;
      const Shape tile = shape_of(with_lanes(whole_region(grid.tile_shape()), *operand));
      Axes order = grid.order();
      while (order.size() < tile.size()) order.push_back(static_cast<int>(order.size()));
      operand = staging.adapt(operand, whole_region(operand->type().shape), {tile, tile}, order);
    }
    const parallel::Workers workers = staging.with_cache(workers_for(grid));
    require_memory_for(work_.name, workers.working_bytes);
    parallel::run_independent_tasks(workers, grid.tile_count(), [&](Index number) {
      throw_if_interrupted();
      if (const std::optional<Region> tile = grid.tile(number)) run_batch(*tile);
    });
  }

 private:
  Index lane_bytes(const Source& array) const {
    return array.type().nbytes() / element_count(batch_);
  }

  Index scratch_bytes(Index lanes) const {
    Index bytes = work_.workspace_bytes + lanes * lane_bytes_ + 1;
    for (const SourcePtr& operand : operands_) bytes += tile_reading_bytes(*operand, settings_);
    for (const StoredArray* result : results_) {
      if (lanes == 1 && result->data() != nullptr) bytes -= lane_bytes(*result);
    }
    return bytes;
  }

  parallel::Workers workers_for(const plan::TileGrid& grid) const {
    Index cached = 0;
    for (const SourcePtr& operand : operands_) cached += operand->cost().cached;
    return parallel::Workers::within_budget(
        grid.tile_count(), 0, scratch_bytes(element_count(grid.tile_shape())), cached);
  }

  plan::TileGrid choose_grid() const {
    Layout layout = operands_[0]->layout();
    if (results_[0]->type().ndim() == std::ssize(layout.grain) && results_[0]->type().size() > 0)
      layout.accommodate(results_[0]->layout());
    std::erase_if(layout.order, [&](int axis) { return axis >= std::ssize(batch_); });
    const Index bytes = std::max<Index>(lane_bytes_, 1);
    Index most = std::max(plan::largest_ordinary_tile(bytes, settings_), work_.lanes_at_once);
    layout.grain[layout.order.back()] =
        round_up(layout.grain[layout.order.back()], work_.lanes_at_once);
    // Long lanes that cross the rows of a file need a wide batch, or each read is tiny. With
    // long results too, a copy in blocks measured faster.
    if (!layout.is_chunked() && 8 * lane_bytes(*results_[0]) <= bytes)
      most = std::max(
          most,
          std::min(plan::affordable_tile_bytes(settings_), 64 * settings_.tile_bytes) / bytes);
    const Shape tile = plan::choose_tiling(batch_, layout, bytes, most, settings_).tile;
    return {batch_, {tile, tile}, layout.order};
  }

  static Region with_lanes(const Region& tile, const Source& array) {
    Region region = whole_region(array.type().shape);
    std::copy(tile.begin(), tile.end(), region.begin());
    return region;
  }

  void run_batch(const Region& tile) const {
    ScratchFrame frame;
    const Shape shape = shape_of(tile);
    LaneBatch lanes{element_count(shape), {}, {}, tile};
    for (const SourcePtr& operand : operands_) {
      lanes.operands.push_back(
          {frame.take(lanes.count * lane_bytes(*operand)), lane_bytes(*operand)});
      read_in_tiles(*operand, with_lanes(tile, *operand), lanes.operands.back().data, settings_);
    }
    const bool is_run = same_strides(shape, c_strides(shape, 1), c_strides(batch_, 1));
    const auto is_written_in_place = [&](const StoredArray& result) {
      return is_run && result.data() != nullptr;
    };
    for (const StoredArray* result : results_) {
      const Index bytes = lane_bytes(*result);
      lanes.results.push_back({is_written_in_place(*result)
                                   ? Box{result->data(), c_strides(batch_, bytes)}.select(tile).data
                                   : frame.take(lanes.count * bytes),
                               bytes});
    }
    work_.run(lanes);
    for (std::size_t index = 0; index < results_.size(); ++index) {
      StoredArray& result = *results_[index];
      if (!is_written_in_place(result) && result.type().size() > 0)
        result.write(with_lanes(tile, result), lanes.results[index].data);
    }
  }

  const Settings& settings_;
  const LaneWork& work_;
  const Shape& batch_;
  std::vector<SourcePtr> operands_;
  std::span<StoredArray* const> results_;
  Index lane_bytes_ = 0;  ///< Of all operands and results together.
};

class MappedRows final : public Source {
 public:
  MappedRows(const ArrayType& type, SourcePtr operand, LaneWork work, const Settings& settings)
      : Source(type, layout_over(*operand, type), cost_over(*operand, work, settings)),
        operand_(std::move(operand)),
        work_(std::move(work)),
        settings_(settings) {}

  void read(const Region& region, std::byte* out) const override {
    const Index size = itemsize(type().dtype);
    const Box whole{out, dense_strides(shape_of(region), layout().order, size)};
    Shape batch = shape_of(region);
    Index room = rows_in_batch(*operand_, work_, settings_);
    for (auto axis = layout().order.rbegin() + 1; axis != layout().order.rend(); ++axis)
      room /= batch[*axis] = std::min(batch[*axis], room);
    const plan::TileGrid grid(shape_of(region), {batch, batch}, layout().order);
    for (Index number = 0; number < grid.tile_count(); ++number) {
      throw_if_interrupted();
      const Region part = grid.tile(number).value();
      Region rows = plan::within(region, part);
      rows.back() = {0, operand_->type().shape.back()};
      const Index count = element_count(without_last(shape_of(rows)));
      ScratchFrame frame;
      const auto take = [&](Index bytes) {
        return LaneBatch::Lanes{frame.take(count * bytes), bytes};
      };
      const Shape made = followed_by(without_last(shape_of(part)), work_.results[0].shape);
      const Box place = whole.select(part);
      const bool is_in_place = region.back() == Interval{0, made.back()} &&
                               same_strides(made, place.strides, c_strides(made, size));
      const LaneBatch lanes{
          count,
          {take(row_bytes(*operand_))},
          {is_in_place ? LaneBatch::Lanes{place.data, row_bytes(*this)} : take(row_bytes(*this))},
          {rows.begin(), rows.end() - 1}};
      read_in_tiles(*operand_, rows, lanes.operands[0].data, settings_);
      work_.run(lanes);
      if (is_in_place) continue;
      Region wanted = whole_region(shape_of(part));
      wanted.back() = region.back();
      copy_box(shape_of(part), size, place,
               ConstBox{lanes.results[0].data, c_strides(made, size)}.select(wanted));
    }
  }

  std::string describe() const override {
    return formatted("{} of {}", work_.name, operand_->describe());
  }

 private:
  static Index row_bytes(const Source& array) {
    return array.type().shape.back() * itemsize(array.type().dtype);
  }

  static Index rows_in_batch(const Source& operand, const LaneWork& work,
                             const Settings& settings) {
    return round_up(ceil_div(ceil_div(settings.tile_bytes, 4), row_bytes(operand)),
                    work.lanes_at_once);
  }

  /// A tile should have whole rows, as a part of one costs as much as all of it.
  static Layout layout_over(const Source& operand, const ArrayType& type) {
    Layout layout{operand.layout().order, Shape(type.ndim(), 1), Shape(type.ndim(), 1)};
    std::erase(layout.order, type.ndim() - 1);
    layout.order.push_back(type.ndim() - 1);
    layout.grain.back() = type.shape.back();
    return layout;
  }

  static ReadCost cost_over(const Source& operand, const LaneWork& work, const Settings& settings) {
    const Index bytes_per_row = row_bytes(operand) + work.results[0].nbytes() +
                                operand.type().shape.back() * reading_bytes_per_element(operand);
    return {0,
            work.workspace_bytes + operand.cost().fixed +
                rows_in_batch(operand, work, settings) * bytes_per_row,
            operand.cost().cached};
  }

  SourcePtr operand_;
  LaneWork work_;
  const Settings& settings_;
};

}  // namespace

std::vector<NodePtr> map_lanes(const std::vector<LaneOperand>& operands, LaneWork work) {
  Shape batch;
  for (const auto& [array, lane_axes] : operands)
    batch = broadcast_shapes(batch, without_last(array->shape(), lane_axes));
  std::vector<NodePtr> arrays;
  arrays.reserve(operands.size());
  for (const auto& [array, lane_axes] : operands) {
    arrays.push_back(broadcast_to(
        array, followed_by(batch, {array->shape().end() - lane_axes, array->shape().end()})));
  }
  Routine routine{work.name, work.results, {}, work.results.size() == 1};
  for (ArrayType& type : routine.results) type.shape = followed_by(batch, type.shape);
  routine.run = [work = std::move(work), batch](auto sources, auto results,
                                                const Settings& settings) {
    LaneRunner(work, batch, sources, results, settings).run();
  };
  routine.divides = [count = element_count(batch)](auto /*sources*/, const Settings& /*settings*/) {
    return count > 1;
  };
  return call_routine(std::move(routine), arrays);
}

NodePtr map_rows_lazily(const NodePtr& array, const LaneWork& work) {
  const ArrayType& row = work.results[0];
  if (row.nbytes() > exec::settings().tile_bytes / 4) return map_lanes({{array}}, work)[0];
  const ArrayType type{row.dtype, followed_by(without_last(array->shape()), row.shape)};
  const auto open = [type, work](const std::vector<SourcePtr>& sources, const Settings& settings) {
    return std::make_shared<MappedRows>(type, sources[0], work, settings);
  };
  return make_node(type, op::Derive{open}, {array});
}

}  // namespace ndc::algorithms
