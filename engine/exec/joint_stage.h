#pragma once

#include <map>

#include "engine/backends/cpu/tile_reducer.h"
#include "engine/parallel/workers.h"
#include "engine/plan/tiling.h"
#include "engine/storage/buffer.h"

namespace ndc {

/// One pass for outputs of a Fusion that go different ways: the first ones each to a sink, and the
/// others into reductions, whose axes may differ.
///
/// All states stay in memory, so the reductions must have small results. Each tile is folded alone,
/// and merged into them in its turn.
class JointStage {
 public:
  /// `sink_chunks` has Sink::chunk() for each output that is stored.
  JointStage(Fusion fusion, std::vector<Shape> sink_chunks,
             const std::vector<op::Reduce>& reductions);

  const TileGrid& grid() const { return grid_; }
  const Workers& workers() const { return workers_; }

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
    TileReducer reducer;
    std::vector<std::size_t> outputs;
    Index offset;                        ///< Of its states among those of a tile.
    std::map<Shape, Total> totals = {};  ///< By where their regions start.
  };

  TileGrid choose_grid(const std::vector<op::Reduce>& reductions) const;
  Workers choose_workers() const;
  void run_tile(Index number, std::span<Sink* const> sinks, std::byte* states) const;
  static void merge(Family& family, const Region& tile, std::byte* storage);

  BlockVm vm_;
  std::vector<Shape> sink_chunks_;
  TileGrid grid_;
  std::vector<Family> families_;
  Index tile_state_bytes_ = 0;
  Workers workers_;
};

}  // namespace ndc
