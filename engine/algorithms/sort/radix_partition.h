#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/base/settings.h"
#include "engine/storage/buffer.h"
#include "engine/storage/source.h"

// Radix partitioning of records into buckets by their keys, in memory or through a spill file. Long
// sorts, gathers and scatters all begin so, and then work on one bucket at a time.

namespace ndc::algorithms {

/// The same stretch of one or two 1-D sources.
struct Records {
  SourcePtr keys;     ///< Integers of 2, 4 or 8 bytes, which are taken as unsigned.
  SourcePtr payload;  ///< May be null.
  Index first = 0;
  Index count = 0;

  Records part(Index start, Index length) const { return {keys, payload, first + start, length}; }
};

struct KeyRange {
  std::uint64_t low = ~std::uint64_t{0};
  std::uint64_t high = 0;

  void include(const KeyRange& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

/// Equal ranges of keys. The first and the last also take all that lie beyond them.
struct Cells {
  std::uint64_t low = 0;
  int shift = 0;
  Index count = 1;

  Index of(std::uint64_t key) const {
    return static_cast<Index>(
        std::min<std::uint64_t>((std::max(key, low) - low) >> shift, count - 1));
  }
};

/// How many records each cell has. Making one is a pass over the keys. That pass and
/// distributed() are divided into the same segments.
class KeyHistogram {
 public:
  KeyHistogram(Records records, const Cells& cells, const Settings& settings);

  const Cells& cells() const { return cells_; }
  const KeyRange& range() const { return range_; }

  /// How many records the cells before `cell` have, for up to cells().count.
  Index before(Index cell) const { return before_[cell]; }

  /// The cell of the record that sorting would put at `rank`.
  Index cell_at(Index rank) const;

  /// The cells from `first` up to `end`.
  struct Bucket {
    Index first;
    Index end;
  };
  Index size_of(const Bucket& bucket) const { return before(bucket.end) - before(bucket.first); }

  /// The records of these buckets, one bucket after another. Within each they keep their order.
  Records distributed(std::span<const Bucket> buckets) const;

  using Emit = std::function<void(Index first, const std::byte* values, Index count)>;
  /// The way back, for buckets that have all the records. `values` has one for each distributed
  /// record; `emit` gets runs of them in the order of the original ones, on any thread.
  void collect(std::span<const Bucket> buckets, const Source& values, const Emit& emit) const;

 private:
  struct Route;

  /// Each thread takes one segment, and so knows from the counts where all of its
  /// records go.
  Records segment(Index number) const;
  Index segment_count() const { return std::ssize(segments_); }
  Index* counts_of(Index segment) const;

  const Settings& settings_;
  Records records_;
  Cells cells_;
  KeyRange range_;
  std::vector<Interval> segments_;
  Buffer counts_;
  std::vector<Index> in_earlier_processes_;  ///< A count for each cell, or empty.
  std::vector<Index> before_;
};

/// A pass over the keys.
KeyRange range_of(const Records& records, const Settings& settings);

/// That of a few keys from here and there.
KeyRange sampled_range_of(const Records& records, const Settings& settings);

}  // namespace ndc::algorithms
