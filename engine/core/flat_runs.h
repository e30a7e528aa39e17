#pragma once

#include "engine/core/flat_source.h"

namespace ndc {

/// Calls `visit` with the position at which each run starts, in order.
template <class Visit>
void for_each_start(const FlatPattern& pattern, Visit visit) {
  Shape counts;
  for (const FlatPattern::Loop& loop : pattern.loops) counts.push_back(loop.count);
  Shape position(counts.size());
  do {
    Index first = pattern.first;
    for (std::size_t level = 0; level < counts.size(); ++level)
      first += position[level] * pattern.loops[level].stride;
    visit(first);
  } while (advance(position, counts));
}

}  // namespace ndc
