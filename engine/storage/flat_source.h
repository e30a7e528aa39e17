#pragma once

#include <span>
#include <vector>

#include "engine/storage/source.h"

namespace ndc {

/// Where the elements of a region lie among those of its array, laid end to end.
struct FlatPattern {
  struct Loop {
    Index count;
    Index stride;
  };

  Index first = 0;          ///< The position of the region's first element.
  Index run = 1;            ///< Elements that follow one another without a gap.
  std::vector<Loop> loops;  ///< How the runs repeat, slowest first.

  FlatPattern(const Shape& shape, const Axes& order, const Region& region);

  /// From the first element to the last, gaps included.
  Index span() const;

  /// Calls `visit` with the position at which each run starts, in order.
  template <class Visit>
  void for_each_start(Visit visit) const {
    Shape counts;
    for (const Loop& loop : loops) counts.push_back(loop.count);
    Shape position(counts.size());
    do {
      Index start = first;
      for (std::size_t level = 0; level < counts.size(); ++level)
        start += position[level] * loops[level].stride;
      visit(start);
    } while (advance(position, counts));
  }
};

/// A Source whose elements have consecutive positions, as in a .npy file, and that is cheapest to
/// read in long runs.
class FlatSource : public Source {
 public:
  FlatSource(const ArrayType& type, const Axes& order, ReadCost cost = {});

  /// Reads across small gaps rather than stopping at each.
  void read(const Region& region, std::byte* out) const override;

  std::optional<ConstBox> try_view(const Region& region) const override;

 private:
  virtual void read_run(Index first, Index count, std::byte* out) const = 0;
  /// Whether each run takes a request, so that several should be under way at once.
  virtual bool is_remote() const { return false; }
  void read_remote_loops(std::span<const FlatPattern::Loop> loops, Index first, Index run,
                         std::byte* out) const;

  /// Returns the end of what it wrote.
  std::byte* read_loops(std::span<const FlatPattern::Loop> loops, Index first, Index run,
                        std::byte* out) const;
};

}  // namespace ndc
