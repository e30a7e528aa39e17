#pragma once

#include <span>

#include "engine/base/settings.h"
#include "engine/storage/source.h"

namespace ndc::algorithms {

// How routines get at their operands.

/// With room for a copy that fits the strides.
Index reading_bytes_per_element(const Source& source);

/// The scratch memory that read_in_tiles() needs.
Index tile_reading_bytes(const Source& source, const Settings& settings);

/// Reads a region densely in C order, a tile at a time. It may be empty.
void read_in_tiles(const Source& source, const Region& region, std::byte* out,
                   const Settings& settings);

/// The same elements: where they lie if they are dense and in C order there, and otherwise in
/// `spare`. A zero-copy view lasts until the running tasks end.
const std::byte* view_in_c_order(const Source& source, const Region& region, std::byte* spare,
                                 const Settings& settings);

/// As view_in_c_order(), but long rows may lie apart.
ConstBox view_as_rows(const Source& source, const Region& region, std::byte* spare,
                      const Settings& settings);

/// The least and the greatest of the `chosen` positions, of which there is at least one.
inline std::pair<Index, Index> extremes_at(const Index* positions, std::span<const Index> chosen) {
  Index low = positions[chosen[0]];
  Index high = low;
  for (const Index entry : chosen) {
    low = std::min(low, positions[entry]);
    high = std::max(high, positions[entry]);
  }
  return {low, high};
}

/// The same positions of several 1-D sources, in memory that the callbacks may change.
struct Run {
  Index count = 0;
  std::vector<std::byte*> data;
};

/// Reads runs and calls `prepare` on every thread, and then `consume` for each run in order.
void stream_runs(std::span<const SourcePtr> sources, const std::function<void(Run&)>& prepare,
                 const std::function<void(const Run&)>& consume, const Settings& settings);

/// `visitor.operator()<Size>()`, so that copies of one element compile to moves.
template <class Visitor>
void visit_itemsize(DType dtype, Visitor visitor) {
  switch (itemsize(dtype)) {
    case 1: return visitor.template operator()<1>();
    case 2: return visitor.template operator()<2>();
    case 4: return visitor.template operator()<4>();
    case 8: return visitor.template operator()<8>();
    default: return visitor.template operator()<max_itemsize>();
  }
}

}  // namespace ndc::algorithms
