#pragma once

#include <functional>
#include <span>

#include "engine/core/source.h"

namespace ndc {

/// The dtype of 8 or 16 bytes that holds all values of `dtype` exactly.
DType widest_of_kind(DType dtype);

/// Gives `data` itself if it has that dtype already.
const std::byte* widened(DType dtype, const std::byte* data, Index count, ScratchFrame& frame);

/// What a look at one tile leaves to be done when its turn comes.
using Merge = std::function<void()>;

/// One pass over sources of one shape. `look` gets each tile of all of them, dense in C order, on
/// any thread. The Merges run one at a time, in an order that threads and the budget do not change.
void scan_tiles(std::span<const SourcePtr> sources,
                const std::function<Merge(const Region&, std::span<const std::byte* const>)>& look);

}  // namespace ndc
