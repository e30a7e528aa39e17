#pragma once

#include "engine/parallel/workers.h"
#include "engine/plan/loop_nest.h"
#include "engine/plan/tiling.h"

namespace ndc::exec {

/// Prepares the inputs of a pass whose tiles are not aligned with them, so that no chunk is decoded
/// twice and no page of a file is read many times. The chunk cache keeps a chunk until its last
/// tile has run, if the budget has room for all that are in use at once. Otherwise the input is
/// first rechunked to suit the tiles. No bit depends on which.
class InputStaging {
 public:
  /// `workers` are those of the pass, as the budget stands now.
  InputStaging(const parallel::Workers& workers, const Settings& settings)
      : settings_(settings), workers_(workers) {}

  /// What to read in place of `source`, if the tiles cover `region` in that order of its axes.
  SourcePtr adapt(const SourcePtr& source, const Region& region, const Tiling& tiling,
                  const Axes& order);
  /// The same for each Load of a nest.
  LoopNest adapt(LoopNest nest, const Tiling& tiling, const Axes& order);

  /// Gives the cache its room. Copies take memory, so the workers must have been chosen again.
  parallel::Workers with_cache(parallel::Workers workers) const;

 private:
  bool reserve(Index& room, Index bytes);

  const Settings& settings_;
  parallel::Workers workers_;
  ChunkCache::Room wanted_;
  bool revisits_chunks_ = false;  ///< Whether more than one cell may need the same chunk.
};

}  // namespace ndc::exec
