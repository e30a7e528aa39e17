#pragma once

#include "engine/core/workers.h"
#include "engine/plan/tiling.h"
#include "engine/vm/block_vm.h"

namespace ndc {

/// Computes a Fusion's only output tile by tile, and writes it to a Sink.
class StoreStage {
 public:
  /// With a sequential sink, the fusion must satisfy suits_c_order().
  StoreStage(Fusion fusion, bool sequential_sink, Shape sink_chunk = {});

  const TileGrid& grid() const { return grid_; }
  const Crew& crew() const { return crew_; }

  void run(Sink& sink);

 private:
  Index bytes_per_element() const;
  TileGrid choose_grid() const;
  Crew choose_crew() const;
  void run_in_order(Sink& sink) const;

  BlockVm vm_;
  bool sequential_;
  Shape sink_chunk_;
  Axes order_;
  TileGrid grid_;
  Index tiles_per_task_ = 1;
  Crew crew_;
};

/// The memory that a thread needs to hand a chunk to a sink, which pads, shuffles and compresses
/// it.
inline Index chunk_writing_bytes(DType dtype, const Shape& sink_chunk) {
  return sink_chunk.empty() ? 0 : 3 * ArrayType{dtype, sink_chunk}.nbytes();
}

}  // namespace ndc
