#pragma once

#include <vector>

#include "engine/storage/source.h"

// Sources that compute each region from other sources when it is read. They let an operation that
// cannot be fused stream all the same, without a stage of its own.

namespace ndc {

/// Each region costs `operand` a few slabs in C order, so those should be cheap for it.
SourcePtr reshaped_source(SourcePtr operand, const Shape& shape);

SourcePtr joined_source(const ArrayType& type, std::vector<SourcePtr> parts, int axis);

/// Parts of one type along a new first axis. A read costs nothing for those that it leaves out.
SourcePtr stacked_source(std::vector<SourcePtr> parts, std::string description);

/// `base`, with `patch` in place of `region`.
SourcePtr patched_source(SourcePtr base, SourcePtr patch, Region region);

}  // namespace ndc
