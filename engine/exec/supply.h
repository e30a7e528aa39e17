#pragma once

#include "engine/parallel/workers.h"
#include "engine/plan/loop_nest.h"
#include "engine/plan/tiling.h"

namespace ndc {

/// Sees to it that a pass decodes no chunk twice and reads no file in crumbs, even where its tiles
/// cut across a source. Chunks stay in the cache if the budget can hold all that are open at once;
/// otherwise the source is first copied in a shape that suits the tiles. No bit depends on which.
class Supply {
 public:
  /// `crew` is the pass's, as the budget stands now.
  explicit Supply(const Workers& workers) : workers_(workers) {}

  /// What to read in place of `source`, if the tiles cover `region` in that order of its axes.
  SourcePtr adapt(const SourcePtr& source, const Region& region, const Tiling& tiling,
                  const Axes& order);
  /// The same for each input of a loop.
  Fusion adapt(Fusion fusion, const Tiling& tiling, const Axes& order);

  /// Gives the cache its room. Copies take memory, so the crew must have been chosen again.
  Workers with_cache(Workers workers) const;

 private:
  bool reserve(Index& room, Index bytes);

  Workers workers_;
  ChunkCache::Room wanted_;
};

}  // namespace ndc
