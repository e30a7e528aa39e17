#pragma once

#include <span>

#include "engine/backends/cpu/tile_reducer.h"
#include "engine/parallel/workers.h"
#include "engine/plan/tiling.h"
#include "engine/storage/buffer.h"

namespace ndc {

/// Computes reductions of a Fusion's outputs in one pass.
///
/// The tiles along the reduced axes are cut into segments. A task folds one segment for a batch of
/// output tiles, and the segments are then merged from first to last. Tiles and segments follow
/// from shapes and layout alone; threads and the budget choose only the batches and who runs them.
class ReduceStage {
 public:
  ReduceStage(const Fusion& fusion, const std::vector<op::Reduce>& reductions);

  const TileGrid& grid() const { return grid_; }
  const Workers& workers() const { return workers_; }
  Index task_count() const { return batch_count() * segment_count_; }

  /// One sink for each reduction.
  void run(std::span<Sink* const> sinks);

 private:
  /// The states of a batch, and how many elements each has seen, in partial_bytes() of memory.
  struct Partial {
    std::byte* storage;
    Index& seen;
  };

  struct OutputTile {
    Region region;
    std::vector<States> states;
  };

  void choose_segments();
  void choose_workers();
  void supply_inputs();
  Index batches_per_cell() const { return ceil_div(kept_.tiles_per_cell(), batch_size_); }
  Index batch_count() const { return kept_.cell_count() * batches_per_cell(); }
  Index tile_storage_bytes() const;
  Index partial_bytes() const { return batch_size_ * tile_storage_bytes() + Index{sizeof(Index)}; }
  Partial partial_in(std::byte* memory) const;

  std::vector<OutputTile> outputs_of(Index task, const Partial& partial) const;
  void fold(Index task, const Partial& partial, const std::function<void()>& after_tile) const;
  void merge(Index task, const Partial& total, const Partial& later) const;
  void finish(Index task, const Partial& total, std::span<Sink* const> sinks) const;

  TileGrid grid_;
  TileReducer reducer_;
  TileGrid kept_;
  TileGrid reduced_;
  Index tiles_per_segment_ = 1;
  Index segment_count_ = 1;
  Index batch_size_ = 1;
  Workers workers_;
};

}  // namespace ndc
