#include <algorithm>
#include <cstring>
#include <map>

#include "engine/backends/cpu/block_loop.h"
#include "engine/backends/cpu/tile_reducer.h"
#include "engine/base/interrupt.h"
#include "engine/exec/input_staging.h"
#include "engine/exec/runners.h"
#include "engine/parallel/scheduler.h"
#include "engine/parallel/workers.h"
#include "engine/plan/tiling.h"
#include "engine/storage/buffer.h"

namespace ndc::exec {
namespace {

/// The outputs to which the elements of a tile belong.
Region outputs_of(Region tile, const Axes& axes) {
  for (const int axis : axes) tile[axis] = {};
  return tile;
}

Index output_count(const Shape& shape, const Axes& axes) {
  return element_count(shape) / element_count(permuted(shape, axes));
}

/// One pass for outputs of a LoopNest that go different ways: the first ones each to a sink, and
/// the others into reductions, whose axes may differ.
///
/// All states stay in memory, so the reductions must have small results. Each tile is folded by
/// itself, and merged into them in order.
class JointRunner {
 public:
  /// `sink_chunks` has Sink::chunk() for each output that is stored.
  JointRunner(LoopNest nest, std::vector<Shape> sink_chunks,
              const std::vector<op::Reduce>& reductions, const Settings& settings);

  const TileGrid& grid() const { return grid_; }
  const parallel::Workers& workers() const { return workers_; }

  /// One sink for each output.
  void run(std::span<Sink* const> sinks);

 private:
  struct Total {
    Region region;
    Buffer storage;
    Index seen = 0;
  };

  /// The reductions along one set of axes.
  struct Family {
    cpu::TileReducer reducer;
    std::vector<std::size_t> outputs;
    Index offset;                        ///< Of its states among those of a tile.
    std::map<Shape, Total> totals = {};  ///< By where their regions start.
  };

  TileGrid choose_grid(const std::vector<op::Reduce>& reductions) const;
  parallel::Workers choose_workers() const;
  void run_tile(Index number, std::span<Sink* const> sinks, std::byte* states) const;
  static void merge(Family& family, const Region& tile, std::byte* storage);

  const Settings& settings_;
  cpu::BlockVm vm_;
  std::vector<Shape> sink_chunks_;
  TileGrid grid_;
  std::vector<Family> families_;
  Index tile_state_bytes_ = 0;
  parallel::Workers workers_;
};

JointRunner::JointRunner(LoopNest nest, std::vector<Shape> sink_chunks,
                         const std::vector<op::Reduce>& reductions, const Settings& settings)
    : settings_(settings),
      vm_(std::move(nest), settings),
      sink_chunks_(std::move(sink_chunks)),
      grid_(choose_grid(reductions)) {
  std::map<Axes, std::pair<std::vector<op::Reduce>, std::vector<std::size_t>>> by_axes;
  std::size_t output = sink_chunks_.size();
  for (const op::Reduce& reduce : reductions) {
    by_axes[reduce.axes].first.push_back(reduce);
    by_axes[reduce.axes].second.push_back(output++);
  }
  for (const auto& [axes, family] : by_axes) {
    LoopNest own = vm_.nest();
    own.outputs.clear();
    for (const std::size_t number : family.second)
      own.outputs.push_back(vm_.nest().outputs[number]);
    families_.push_back({{std::move(own), family.first, grid_.tile_shape(), settings},
                         family.second,
                         tile_state_bytes_});
    tile_state_bytes_ +=
        families_.back().reducer.storage_bytes(output_count(grid_.tile_shape(), axes));
  }
  workers_ = choose_workers();
}

TileGrid JointRunner::choose_grid(const std::vector<op::Reduce>& reductions) const {
  const LoopNest& nest = vm_.nest();
  const Index bytes = bytes_per_element(nest, settings_);
  Layout layout = layout_of(nest);
  for (const op::Reduce& reduce : reductions) deepen_for_reducing(layout, nest.shape, reduce.axes);
  if (sink_chunks_.empty()) {
    return {nest.shape, ordinary_tiling(nest.shape, layout, bytes, settings_), layout.order};
  }
  const ArrayType type{nest.output_dtype(0), nest.shape};
  // The bits of reductions follow the tiles, which so may not follow the budget.
  const Index affordable =
      reductions.empty() ? affordable_tile_bytes(settings_) : 4 * settings_.tile_bytes;
  return {type.shape,
          choose_writing_tiling(type, layout, sink_chunks_[0], bytes, affordable, settings_),
          c_order(type.ndim())};
}

parallel::Workers JointRunner::choose_workers() const {
  const LoopNest& nest = vm_.nest();
  const ReadCost cost = cost_of(nest, settings_);
  Index totals = 0;
  const Index scratch = 2 * bytes_per_element(nest, settings_) * element_count(grid_.tile_shape()) +
                        cost.fixed + 2 * tile_state_bytes_;
  for (const Family& family : families_) {
    const cpu::TileReducer& reducer = family.reducer;
    totals += reducer.storage_bytes(output_count(nest.shape, reducer.axes()));
  }
  Index writing = 0;
  for (std::size_t output = 0; output < sink_chunks_.size(); ++output)
    writing =
        std::max(writing, chunk_writing_bytes(nest.output_dtype(output), sink_chunks_[output]));
  return parallel::Workers::within_budget(grid_.tile_count(), totals, scratch + writing,
                                          cost.cached);
}

void JointRunner::merge(Family& family, const Region& tile, std::byte* storage) {
  const cpu::TileReducer& reducer = family.reducer;
  const Region region = outputs_of(tile, reducer.axes());
  const Index count = element_count(shape_of(region));
  const Index rows = element_count(shape_of(tile)) / count;
  Total& total = family.totals[position_in(region, 0)];
  if (total.seen == 0) {
    total = {region, Buffer(reducer.storage_bytes(count))};
    std::memcpy(total.storage.data(), storage, total.storage.size());
  } else {
    reducer.merge(reducer.states_in(total.storage.data(), count), total.seen,
                  reducer.states_in(storage, count), rows, count);
  }
  total.seen += rows;
}

void JointRunner::run_tile(Index number, std::span<Sink* const> sinks, std::byte* states) const {
  throw_if_interrupted();
  const std::optional<Region> tile = grid_.tile(number);
  if (!tile) return;
  std::vector<Box> places;
  for (Sink* sink : sinks.first(sink_chunks_.size()))
    if (std::optional<Box> place = sink->place_for(*tile)) places.push_back(std::move(*place));
  if (places.size() == sinks.size()) return vm_.run_into(*tile, grid_.order(), places);
  const Shape shape = shape_of(*tile);
  ScratchFrame frame;
  const std::vector<const std::byte*> outputs = vm_.run(*tile, grid_.order(), frame);
  for (const Family& family : families_) {
    const cpu::TileReducer& reducer = family.reducer;
    ScratchFrame transposed;
    std::vector<const std::byte*> values;
    for (const std::size_t output : family.outputs) {
      const Index size = itemsize(vm_.nest().output_dtype(output));
      const ConstBox box{outputs[output], dense_strides(shape, grid_.order(), size)};
      values.push_back(cpu::densely({box, size}, shape, reducer.order(), transposed));
    }
    reducer.fold(*tile, 0, values,
                 reducer.states_in(states + family.offset, output_count(shape, reducer.axes())));
  }
  for (std::size_t output = 0; output < sink_chunks_.size(); ++output)
    sinks[output]->write(*tile, outputs[output]);
}

void JointRunner::run(std::span<Sink* const> sinks) {
  InputStaging staging(workers_, settings_);
  vm_ = cpu::BlockVm(staging.adapt(vm_.nest(), grid_.tiling(), grid_.order()), settings_);
  workers_ = staging.with_cache(choose_workers());
  require_memory(workers_.working_bytes);
  for (Sink* sink : sinks) sink->expect_cells(grid_.tiling().cell);
  if (families_.empty()) {
    return parallel::run_independent_tasks(
        workers_, grid_.tile_count(), [&](Index number) { run_tile(number, sinks, nullptr); },
        grid_.tiles_per_cell());
  }
  parallel::fold_tasks(
      workers_, {1, grid_.tile_count(), tile_state_bytes_, grid_.tiles_per_cell()},
      [&](Index number, std::byte* states) { run_tile(number, sinks, states); },
      [&](Index number, const Buffer& states) {
        const std::optional<Region> tile = grid_.tile(number);
        if (!tile) return;
        for (Family& family : families_) merge(family, *tile, states.data() + family.offset);
      });
  for (const Family& family : families_) {
    std::vector<Sink*> own;
    own.reserve(family.outputs.size());
    for (const std::size_t output : family.outputs) own.push_back(sinks[output]);
    for (const auto& [start, total] : family.totals) {
      const Index count = element_count(shape_of(total.region));
      family.reducer.write(total.region, family.reducer.states_in(total.storage.data(), count),
                           own);
    }
  }
  release_scratch();
}

}  // namespace

void run_stage(JointStage stage, const StageOutputs& outputs, const Settings& settings) {
  std::vector<Shape> chunks;
  for (const Sink* sink : outputs.sinks.first(outputs.sinks.size() - stage.reductions.size()))
    chunks.push_back(sink->chunk());
  JointRunner(std::move(stage.nest), std::move(chunks), stage.reductions, settings)
      .run(outputs.sinks);
}

StageSummary summarize(const JointStage& stage, const SinkTraits& sink, const Settings& settings) {
  const std::vector<Shape> chunks(stage.nest.outputs.size() - stage.reductions.size(), sink.chunk);
  const JointRunner runner(stage.nest, chunks, stage.reductions, settings);
  return summarize_loop(stage.nest, stage.reductions, runner.grid(), runner.workers(),
                        runner.grid().cell_count());
}

}  // namespace ndc::exec
