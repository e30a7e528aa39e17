#include "engine/exec/store_stage.h"

#include <algorithm>
#include <utility>

#include "engine/core/buffer.h"
#include "engine/core/file_mappings.h"
#include "engine/core/interrupt.h"
#include "engine/exec/supply.h"

namespace ndc {

StoreStage::StoreStage(Fusion fusion, bool sequential_sink, Shape sink_chunk)
    : vm_(std::move(fusion)),
      sequential_(sequential_sink),
      sink_chunk_(std::move(sink_chunk)),
      order_(c_order(static_cast<int>(vm_.fusion().shape.size()))),
      grid_(choose_grid()) {
  // With a cell each, threads decode different chunks instead of waiting for the same one.
  if (!sequential_ && grid_.cell_count() >= settings().threads) {
    tiles_per_task_ = grid_.tiles_per_cell();
  }
  crew_ = choose_crew();
}

Crew StoreStage::choose_crew() const {
  const ReadCost cost = vm_.fusion().cost();
  // Twice, for an operand that must be turned, or a result that waits for its turn.
  const Index tile_bytes = 2 * bytes_per_element() * element_count(grid_.tile_shape());
  const Index sink_bytes = chunk_writing_bytes(vm_.fusion().output_dtype(0), sink_chunk_);
  return Crew::within_budget(grid_.tile_count() / tiles_per_task_, 0,
                             tile_bytes + cost.fixed + sink_bytes, cost.cached);
}

Index StoreStage::bytes_per_element() const {
  return vm_.fusion().cost().per_element + itemsize(vm_.fusion().output_dtype(0));
}

TileGrid StoreStage::choose_grid() const {
  const Fusion& fusion = vm_.fusion();
  const ArrayType type{fusion.output_dtype(0), fusion.shape};
  const Index bytes = bytes_per_element();
  Layout layout = fusion.layout();
  layout.order = order_;
  if (!sequential_) {
    return {type.shape,
            choose_writing_tiling(type, layout, sink_chunk_, bytes, affordable_tile_bytes()),
            order_};
  }
  // Whatever it costs, each tile must be the run of elements after the last.
  if (!suits_c_order(type, layout, bytes)) layout.grain = layout.chunk = Shape(type.ndim(), 1);
  return {type.shape, choose_tiling(type.shape, layout, bytes, largest_ordinary_tile(bytes)),
          order_};
}

void StoreStage::run(Sink& sink) {
  if (grid_.tile_count() > 1) {
    Supply supply(crew_);
    vm_ = BlockVm(supply.adapt(vm_.fusion(), grid_.tiling(), order_));
    crew_ = supply.with_cache(choose_crew());
  }
  require_memory(crew_.working_bytes);
  if (sequential_) return run_in_order(sink);
  run_tasks(crew_, grid_.tile_count() / tiles_per_task_, [&](Index task) {
    for (Index index = 0; index < tiles_per_task_; ++index) {
      throw_if_interrupted();
      if (const std::optional<Region> tile = grid_.tile(task * tiles_per_task_ + index)) {
        ScratchFrame frame;
        std::byte* const place = sink.place_for(*tile);
        const std::byte* const result = vm_.run(*tile, order_, frame, place)[0];
        if (place == nullptr) sink.write(*tile, result);
      }
    }
  });
}

void StoreStage::run_in_order(Sink& sink) const {
  const ArrayType largest{vm_.fusion().output_dtype(0), grid_.tile_shape()};
  std::vector<Buffer> results(crew_.slots());
  for (Buffer& result : results) result = Buffer(largest.nbytes());
  run_tasks_in_order(
      crew_, grid_.tile_count(),
      [&](Index task, int slot) {
        throw_if_interrupted();
        ScratchFrame frame;
        if (const auto tile = grid_.tile(task)) vm_.run(*tile, order_, frame, results[slot].data());
      },
      [&](Index task, int slot) {
        FileMappings::require_sound();
        if (const auto tile = grid_.tile(task)) sink.write(*tile, results[slot].data());
      });
}

}  // namespace ndc
