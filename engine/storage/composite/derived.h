#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/storage/source.h"

// Sources that compute each region from other sources when it is read. They let an operation that
// cannot be fused stream all the same, without a stage of its own.

namespace ndc {

/// A source, and the region of a larger array that it fills.
struct MosaicPiece {
  SourcePtr source;
  Region place;

  /// Where it lies in a region of that array, and which part of it that is. Nothing if none is
  /// there.
  std::optional<std::pair<Region, Region>> overlap_with(const Region& region) const;
};

/// Each region costs `operand` a few slabs in C order, so those should be cheap for it.
SourcePtr reshaped_source(SourcePtr operand, const Shape& shape);

SourcePtr joined_source(const ArrayType& type, std::vector<SourcePtr> parts, int axis);

/// Parts of one type along a new first axis. A read costs nothing for those that it leaves out.
SourcePtr stacked_source(std::vector<SourcePtr> parts, std::string description);

/// `base`, with `patch` in place of `region`.
SourcePtr patched_source(SourcePtr base, SourcePtr patch, Region region);

/// Null unless reshaped_source() made it.
SourcePtr operand_of_reshape(const Source& source);

/// Empty unless joined_source() or patched_source() made it. Where pieces overlap, the later one
/// shows.
std::span<const MosaicPiece> pieces_of(const Source& source);

}  // namespace ndc
