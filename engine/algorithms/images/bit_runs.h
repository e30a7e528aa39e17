#pragma once

#include <span>

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// Bools as bits along the last axis, lowest first. Every row ends in a zero, and every axis
/// between the first and the last in a slice of zeros, so that no step to a neighbour leads round
/// an edge.
NodePtr packed_with_borders(const NodePtr& mask);

/// The runs of ones in a string of bits, numbered in order, as disjoint sets. The root of a set is
/// its first run.
class BitRuns {
 public:
  using Number = std::uint32_t;

  /// Reads whole slices of such bits, and joins the runs that have ones at any of the `distances`.
  /// Unless 1 is among those, each one is a run.
  BitRuns(const Source& packed, const Interval& slices, std::span<const Index> distances,
          ScratchFrame& frame, const Settings& settings);

  /// The most scratch memory that it takes.
  static Index bytes_for(Index bits, std::span<const Index> distances);

  /// How many runs start before that bit.
  Number count_before(Index bit) const;

  Number root_of(Number run);
  void join(Number one, Number other);
  Number set_count() const { return sets_; }

  /// Gives each run its root if that is below `kept`, and otherwise the next free number from
  /// there. No set can be joined after this.
  const Number* numbered(Number kept);

  /// Calls `visit(offset, run)` for each one among `count` bits from `first`, which starts a row.
  template <class Visit>
  void for_each_one(Index first, Index count, Visit visit) const {
    Number next = count_before(first);
    for (Index done = 0; done < count; done += 64) {
      const std::uint64_t starts = bits_at(starts_, first + done);
      std::uint64_t ones = bits_at(ones_, first + done);
      if (count - done < 64) ones &= (std::uint64_t{1} << (count - done)) - 1;
      for (; ones != 0; ones &= ones - 1) {
        const int bit = __builtin_ctzll(ones);
        next += starts >> bit & 1;
        visit(done + bit, next - 1);
      }
    }
  }

 private:
  /// The 64 bits from that one, which may be negative.
  static std::uint64_t bits_at(const std::uint64_t* words, Index bit) {
    return words[bit >> 6] >> (bit & 63) | words[(bit >> 6) + 1] << 1 << (63 - (bit & 63));
  }

  std::uint64_t* ones_;
  std::uint64_t* starts_;
  Number* before_;  ///< For each word, how many runs start before it.
  Number* parents_;
  Number runs_ = 0;
  Number sets_ = 0;
};

}  // namespace ndc::algorithms
