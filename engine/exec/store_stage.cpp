#include "engine/exec/store_stage.h"

#include <algorithm>
#include <utility>

#include "engine/base/interrupt.h"
#include "engine/exec/band_sink.h"
#include "engine/exec/supply.h"
#include "engine/parallel/ranks/job.h"
#include "engine/storage/buffer.h"

namespace ndc {

StoreStage::StoreStage(Fusion fusion, Target target)
    : vm_(std::move(fusion)),
      target_(std::move(target)),
      order_(c_order(type().ndim())),
      grid_(vm_.fusion().shape, choose_tiles(), order_) {
  // A band would need the tiles of several ranks.
  if (!target_.is_sequential && !target_.is_memory && target_.chunk.empty() && !is_collective())
    consider_bands();
  // With a cell each, threads decode different chunks instead of waiting for the same one.
  if (!target_.is_sequential && !has_bands_ &&
      grid_.cell_count() >= Index{settings().threads} * rank_count()) {
    tiles_per_task_ = grid_.tiles_per_cell();
  }
  workers_ = choose_workers();
}

ArrayType StoreStage::type() const { return {vm_.fusion().output_dtype(0), vm_.fusion().shape}; }

Layout StoreStage::layout() const {
  Layout layout = vm_.fusion().layout();
  layout.order = order_;
  return layout;
}

Workers StoreStage::choose_workers() const {
  const ReadCost cost = vm_.fusion().cost();
  // Twice, for an operand that must be turned, or a result that waits for its turn.
  const Index tile_bytes = 2 * bytes_per_element() * element_count(grid_.tile_shape());
  const Index sink_bytes = chunk_writing_bytes(vm_.fusion().output_dtype(0), target_.chunk);
  return Workers::within_budget(
      vm_.fusion().is_worth_threads() ? grid_.tile_count() / tiles_per_task_ : 1,
      has_bands_ ? BandSink::memory_for(type(), grid_.tiling().cell) : 0,
      tile_bytes + cost.fixed + sink_bytes, cost.cached);
}

Index StoreStage::bytes_per_element() const {
  return vm_.fusion().cost().per_element + itemsize(vm_.fusion().output_dtype(0));
}

Tiling StoreStage::choose_tiles() const {
  const ArrayType whole = type();
  const Index bytes = bytes_per_element();
  Layout suited = layout();
  if (target_.is_memory) return choose_scattering_tiling(whole.shape, suited, bytes);
  if (!target_.is_sequential)
    return choose_writing_tiling(whole, suited, target_.chunk, bytes, affordable_tile_bytes());
  // Whatever it costs, each tile must be the run of elements after the last.
  if (!suits_c_order(whole, suited, bytes)) suited.grain = suited.chunk = Shape(whole.ndim(), 1);
  return choose_tiling(whole.shape, suited, bytes, largest_ordinary_tile(bytes));
}

void StoreStage::consider_bands() {
  const ArrayType whole = type();
  const Index run = run_of(grid_.tile_shape(), whole.shape);
  // Tiles that make short writes, or that were enlarged or cut across chunks to avoid them.
  const Tiling small = choose_scattering_tiling(whole.shape, layout(), bytes_per_element());
  if (run_of(small.tile, whole.shape) == element_count(small.tile) || small.cell != small.tile)
    return;
  const Index room =
      std::min(settings().memory / 2 - buffer_bytes_in_use(), 512 * settings().tile_bytes);
  const Shape band = choose_band(whole, small.tile, whole.nbytes() <= room ? room : room / 2);
  const Index band_run = run_of(band, whole.shape);
  if (band_run < 2 * run && band_run < element_count(band)) return;
  if (BandSink::memory_for(whole, band) > room) return;
  grid_ = TileGrid(whole.shape, {band, small.tile}, order_);
  has_bands_ = true;
}

void StoreStage::run(Sink& sink) {
  if (grid_.tile_count() > 1) {
    Supply supply(workers_);
    const Shape& tile = grid_.tile_shape();
    vm_ = BlockVm(
        supply.adapt(vm_.fusion(), has_bands_ ? Tiling{tile, tile} : grid_.tiling(), order_));
    workers_ = supply.with_cache(choose_workers());
  }
  require_memory(workers_.working_bytes);
  if (target_.is_sequential) return run_in_order(sink);
  if (has_bands_) return run_in_bands(sink);
  sink.expect_cells(grid_.tiling().cell);
  const auto write_tiles = [&](Index task) {
    for (Index index = 0; index < tiles_per_task_; ++index)
      write_tile(task * tiles_per_task_ + index, sink);
  };
  run_independent_tasks(workers_, grid_.tile_count() / tiles_per_task_, write_tiles,
                        grid_.tiles_per_cell() / tiles_per_task_);
}

void StoreStage::write_tile(Index number, Sink& sink) const {
  throw_if_interrupted();
  const std::optional<Region> tile = grid_.tile(number);
  if (!tile) return;
  ScratchFrame frame;
  std::byte* const place = sink.place_for(*tile);
  const std::byte* const result = vm_.run(*tile, order_, frame, place)[0];
  if (place == nullptr) sink.write(*tile, result);
}

void StoreStage::run_in_bands(Sink& sink) const {
  BandSink bands(sink, type(), grid_.tiling().cell);
  run_tasks(workers_, grid_.tile_count(), [&](Index number) {
    try {
      write_tile(number, bands);
    } catch (...) {
      bands.abandon();
      throw;
    }
  });
}

void StoreStage::run_in_order(Sink& sink) const {
  const ArrayType largest{vm_.fusion().output_dtype(0), grid_.tile_shape()};
  fold_tasks(
      workers_, {1, grid_.tile_count(), largest.nbytes(), grid_.tiles_per_cell()},
      [&](Index task, std::byte* result) {
        throw_if_interrupted();
        ScratchFrame frame;
        if (const auto tile = grid_.tile(task)) vm_.run(*tile, order_, frame, result);
      },
      [&](Index task, const Buffer& result) {
        if (const auto tile = grid_.tile(task)) sink.write(*tile, result.data());
      });
}

}  // namespace ndc
