#pragma once

#include <functional>
#include <span>

#include "engine/parallel/scheduler.h"
#include "engine/storage/source.h"

namespace ndc::algorithms {

/// Gives `data` itself if it has that dtype already.
const std::byte* widened(DType dtype, const std::byte* data, Index count, ScratchFrame& frame);

/// The same tile of several sources, dense in C order.
using TileData = std::span<const std::byte* const>;

/// What scan_tiles() does, for findings of any type. They are merged in one process.
void scan_tiles_as_bytes(std::span<const SourcePtr> sources, Index finding_bytes,
                         const std::function<void(const Region&, TileData, std::byte*)>& look,
                         const std::function<void(const std::byte*)>& merge);

/// One pass over sources of one shape. `look(tile, data)` gives a Finding, on any thread of any
/// process. These are merged by `total.add(finding)`, in an order that follows from the sources
/// alone.
template <class Finding, class Look>
Finding scan_tiles(std::span<const SourcePtr> sources, Finding total, Look look) {
  static_assert(std::is_trivially_copyable_v<Finding>);
  scan_tiles_as_bytes(
      sources, sizeof(Finding),
      [&](const Region& tile, TileData data, std::byte* out) {
        new (out) Finding(look(tile, data));
      },
      [&](const std::byte* found) { total.add(*reinterpret_cast<const Finding*>(found)); });
  return parallel::broadcast_value("what a pass has found", total);
}

}  // namespace ndc::algorithms
