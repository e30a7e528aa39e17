#include <algorithm>
#include <utility>

#include "engine/backends/cpu/block_vm.h"
#include "engine/backends/cpu/transposed_operands.h"
#include "engine/base/interrupt.h"
#include "engine/exec/band_sink.h"
#include "engine/exec/input_staging.h"
#include "engine/exec/runners.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/scheduler.h"
#include "engine/parallel/workers.h"
#include "engine/plan/costs.h"
#include "engine/plan/tiling.h"
#include "engine/storage/buffer.h"

namespace ndc::exec {
namespace {

bool reads_only_rows_in_memory(const LoopNest& nest) {
  return !parallel::is_collective() && has_only_materialized_inputs(nest) &&
         std::ranges::all_of(nest.instructions, [](const Instruction& instruction) {
           const auto* load = instruction.as<ir::Load>();
           return load == nullptr ||
                  (load->source->resident() != nullptr && keeps_axis_order(load->map));
         });
}

/// Computes a LoopNest's only output tile by tile, and writes it to a Sink.
class MapRunner {
 public:
  /// If the sink is sequential, the nest must satisfy suits_c_order().
  MapRunner(LoopNest nest, SinkTraits target, const Settings& settings);

  const TileGrid& grid() const { return grid_; }
  const parallel::Workers& workers() const { return workers_; }

  void run(Sink& sink);

 private:
  ArrayType type() const;
  Layout layout() const;
  bool is_all_in_memory() const {
    return target_.is_memory && reads_only_rows_in_memory(vm_.nest());
  }
  Index bytes_per_element() const;
  Tiling choose_tiles() const;
  void consider_bands();
  parallel::Workers choose_workers() const;
  void write_tile(Index number, Sink& sink) const;
  void run_in_bands(Sink& sink) const;
  void run_in_order(Sink& sink) const;

  const Settings& settings_;
  cpu::BlockVm vm_;
  SinkTraits target_;
  Axes order_;
  TileGrid grid_;
  bool has_bands_ = false;  ///< If so, they are the grid's cells, and go through a BandSink.
  Index tiles_per_task_ = 1;
  parallel::Workers workers_;
};

MapRunner::MapRunner(LoopNest nest, SinkTraits target, const Settings& settings)
    : settings_(settings),
      vm_(std::move(nest), settings),
      target_(std::move(target)),
      order_(c_order(type().ndim())),
      grid_(vm_.nest().shape, choose_tiles(), order_) {
  // A band would need the tiles of several ranks.
  if (!target_.is_sequential && !target_.is_memory && target_.chunk.empty() &&
      !parallel::is_collective())
    consider_bands();
  // With a cell each, threads decode different chunks instead of waiting for the same one.
  if (!target_.is_sequential && !has_bands_ &&
      grid_.cell_count() >= Index{settings_.threads} * parallel::rank_count()) {
    tiles_per_task_ = grid_.tiles_per_cell();
  }
  workers_ = choose_workers();
}

ArrayType MapRunner::type() const { return {vm_.nest().output_dtype(0), vm_.nest().shape}; }

Layout MapRunner::layout() const {
  Layout layout = layout_of(vm_.nest());
  layout.order = order_;
  return layout;
}

parallel::Workers MapRunner::choose_workers() const {
  const ReadCost cost = cost_of(vm_.nest(), settings_);
  // Twice, for an operand that must be transposed, or a result that waits for its turn.
  const Index tile_bytes = 2 * bytes_per_element() * element_count(grid_.tile_shape());
  const Index sink_bytes = chunk_writing_bytes(vm_.nest().output_dtype(0), target_.chunk);
  return parallel::Workers::within_budget(
      is_worth_threads(vm_.nest(), settings_) ? grid_.tile_count() / tiles_per_task_ : 1,
      has_bands_ ? BandSink::memory_for(type(), grid_.tiling().cell) : 0,
      tile_bytes + cost.fixed + sink_bytes, cost.cached);
}

Index MapRunner::bytes_per_element() const {
  return cost_of(vm_.nest(), settings_).per_element + itemsize(vm_.nest().output_dtype(0));
}

Tiling MapRunner::choose_tiles() const {
  const ArrayType whole = type();
  const Index bytes = bytes_per_element();
  Layout suited = layout();
  if (is_all_in_memory()) {
    // Nothing is copied, so a tile need not fit the cache. Each thread should still get several.
    const Index tiles = whole.size() / std::max<Index>(settings_.tile_bytes / bytes, 1);
    const Index scale =
        std::clamp<Index>(std::min(tiles / 4 / settings_.threads,
                                   affordable_tile_bytes(settings_) / settings_.tile_bytes),
                          1, 16);
    if (scale > 1)
      return choose_tiling(whole.shape, suited, bytes, largest_ordinary_tile(bytes, settings_),
                           settings_, scale);
  }
  if (target_.is_memory) return choose_scattering_tiling(whole.shape, suited, bytes, settings_);
  if (!target_.is_sequential)
    return choose_writing_tiling(whole, suited, target_.chunk, bytes,
                                 affordable_tile_bytes(settings_), settings_);
  // Whatever it costs, each tile must be the run of elements after the last.
  if (!suits_c_order(whole, suited, bytes, settings_))
    suited.grain = suited.chunk = Shape(whole.ndim(), 1);
  return ordinary_tiling(whole.shape, suited, bytes, settings_);
}

void MapRunner::consider_bands() {
  const ArrayType whole = type();
  const Index run = run_of(grid_.tile_shape(), whole.shape);
  // Tiles that make short writes, or that were enlarged or cut across chunks to avoid them.
  const Tiling small =
      choose_scattering_tiling(whole.shape, layout(), bytes_per_element(), settings_);
  if (run_of(small.tile, whole.shape) == element_count(small.tile) || small.cell != small.tile)
    return;
  const Index room =
      std::min(settings_.memory / 2 - buffer_bytes_in_use(), 512 * settings_.tile_bytes);
  const Shape band =
      choose_band(whole, small.tile, whole.nbytes() <= room ? room : room / 2, settings_);
  const Index band_run = run_of(band, whole.shape);
  if (band_run < 2 * run && band_run < element_count(band)) return;
  if (BandSink::memory_for(whole, band) > room) return;
  grid_ = TileGrid(whole.shape, {band, small.tile}, order_);
  has_bands_ = true;
}

void MapRunner::run(Sink& sink) {
  if (grid_.tile_count() > 1) {
    InputStaging staging(workers_, settings_);
    const Shape& tile = grid_.tile_shape();
    LoopNest staged =
        staging.adapt(vm_.nest(), has_bands_ ? Tiling{tile, tile} : grid_.tiling(), order_);
    vm_ = cpu::BlockVm(cpu::with_transposed_operands(std::move(staged), order_, settings_),
                       settings_);
    workers_ = staging.with_cache(choose_workers());
  }
  require_memory(workers_.working_bytes);
  if (target_.is_sequential) return run_in_order(sink);
  if (has_bands_) return run_in_bands(sink);
  sink.expect_cells(grid_.tiling().cell);
  const auto write_tiles = [&](Index task) {
    for (Index index = 0; index < tiles_per_task_; ++index)
      write_tile(task * tiles_per_task_ + index, sink);
  };
  const Index tasks = grid_.tile_count() / tiles_per_task_;
  if (is_all_in_memory()) return parallel::run_tasks_with_affinity(workers_, tasks, write_tiles);
  parallel::run_independent_tasks(workers_, tasks, write_tiles,
                                  grid_.tiles_per_cell() / tiles_per_task_);
}

void MapRunner::write_tile(Index number, Sink& sink) const {
  throw_if_interrupted();
  const std::optional<Region> tile = grid_.tile(number);
  if (!tile) return;
  if (const std::optional<Box> place = sink.place_for(*tile))
    return vm_.run_into(*tile, order_, {&*place, 1});
  ScratchFrame frame;
  sink.write(*tile, vm_.run(*tile, order_, frame)[0]);
}

void MapRunner::run_in_bands(Sink& sink) const {
  BandSink bands(sink, type(), grid_.tiling().cell);
  parallel::run_tasks(workers_, grid_.tile_count(), [&](Index number) {
    try {
      write_tile(number, bands);
    } catch (...) {
      bands.abandon();
      throw;
    }
  });
}

void MapRunner::run_in_order(Sink& sink) const {
  const ArrayType largest{vm_.nest().output_dtype(0), grid_.tile_shape()};
  parallel::fold_tasks(
      workers_, {1, grid_.tile_count(), largest.nbytes(), grid_.tiles_per_cell()},
      [&](Index task, std::byte* result) {
        throw_if_interrupted();
        if (const auto tile = grid_.tile(task)) vm_.run_into(*tile, order_, result);
      },
      [&](Index task, const Buffer& result) {
        if (const auto tile = grid_.tile(task)) sink.write(*tile, result.data());
      });
}

}  // namespace

void run_stage(MapStage stage, const StageOutputs& outputs, const Settings& settings) {
  Sink& sink = *outputs.sinks.front();
  if (stage.nest.shape.empty() && has_only_materialized_inputs(stage.nest) &&
      !parallel::is_collective()) {
    // Evaluate a scalar directly: tiling and threads would cost more than the work.
    ScratchFrame frame;
    const cpu::BlockVm vm(std::move(stage.nest), settings);
    return sink.write({}, vm.run({}, {}, frame)[0]);
  }
  const bool is_memory = sink.place_for(whole_region(stage.nest.shape)).has_value();
  MapRunner(std::move(stage.nest), {sink.is_sequential(), is_memory, sink.chunk()}, settings)
      .run(sink);
}

StageSummary summarize(const MapStage& stage, const SinkTraits& sink, const Settings& settings) {
  const MapRunner runner(stage.nest, sink, settings);
  return summarize_loop(stage.nest, {}, runner.grid(), runner.workers(),
                        runner.grid().cell_count());
}

}  // namespace ndc::exec
