#pragma once

#include <functional>
#include <vector>

#include "engine/base/settings.h"
#include "engine/storage/source.h"

namespace ndc::algorithms {

/// What is wanted of a row of keys.
struct Arrangement {
  /// Whether the items are the positions in the row, as int64, rather than the keys.
  bool gives_positions = false;

  /// The ranks that must get the item that a stable sort gives them. They ascend by their starts.
  std::vector<Interval> ranks;

  /// Whether all other ranks get an item too, on the right side of each of those.
  bool fills_the_rest = false;

  /// Takes the items for `count` ranks from `first`, on any thread. No rank comes twice, but some
  /// may come that were not wanted.
  std::function<void(Index first, const std::byte* items, Index count)> emit;
};

/// Arranges a stretch of a 1-D source of keys, of any length, on all threads and within the budget.
/// Neither changes the result.
///
/// It counts the keys by their leading bits, and partitions those that matter into buckets, which
/// are sorted in memory. One that is too large for that is arranged in the same way.
void arrange_long_row(const SourcePtr& keys, const Interval& row, const Arrangement& arrangement,
                      const Settings& settings);

}  // namespace ndc::algorithms
