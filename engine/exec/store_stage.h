#pragma once

#include "engine/backends/cpu/block_vm.h"
#include "engine/parallel/workers.h"
#include "engine/plan/tiling.h"

namespace ndc {

/// Computes a Fusion's only output tile by tile, and writes it to a Sink.
class StoreStage {
 public:
  /// What the tiles must suit.
  struct Target {
    bool is_sequential = false;  ///< If so, the fusion must satisfy suits_c_order().
    bool is_memory = false;
    Shape chunk = {};
  };

  StoreStage(Fusion fusion, Target target);

  const TileGrid& grid() const { return grid_; }
  const Workers& workers() const { return workers_; }

  void run(Sink& sink);

 private:
  ArrayType type() const;
  Layout layout() const;
  Index bytes_per_element() const;
  Tiling choose_tiles() const;
  void consider_bands();
  Workers choose_workers() const;
  void write_tile(Index number, Sink& sink) const;
  void run_in_bands(Sink& sink) const;
  void run_in_order(Sink& sink) const;

  BlockVm vm_;
  Target target_;
  Axes order_;
  TileGrid grid_;
  bool has_bands_ = false;  ///< If so, they are the grid's cells, and go through a BandSink.
  Index tiles_per_task_ = 1;
  Workers workers_;
};

/// The memory that a thread needs to hand a chunk to a sink, which pads, shuffles and compresses
/// it.
inline Index chunk_writing_bytes(DType dtype, const Shape& sink_chunk) {
  return sink_chunk.empty() ? 0 : 3 * ArrayType{dtype, sink_chunk}.nbytes();
}

}  // namespace ndc
