#include "engine/algorithms/lanes.h"

#include <algorithm>

#include "engine/algorithms/reading.h"
#include "engine/base/interrupt.h"
#include "engine/exec/input_staging.h"
#include "engine/graph/views.h"
#include "engine/parallel/scheduler.h"
#include "engine/plan/tiling.h"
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

}  // namespace ndc::algorithms
