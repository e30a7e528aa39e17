#pragma once

#include "engine/algorithms/gather/gather.h"

namespace ndc {

/// Whether the picks are so many, so small and so far apart that reading them one by one from a
/// file would take much longer than a few passes. It follows from shapes alone.
bool picks_far_and_wide(const ArrayType& array, const Picks& picks);

/// gather() for such picks, as a stage of its own. If the array does not fit in memory, the picks
/// are dealt to its parts, and the elements then collected.
NodePtr gather_far_and_wide(const NodePtr& array, const Picks& picks);

}  // namespace ndc
