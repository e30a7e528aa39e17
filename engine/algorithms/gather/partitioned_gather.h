#pragma once

#include "engine/algorithms/gather/gather.h"

namespace ndc::algorithms {

/// Whether the indices are so many, so small and so far apart that reading them one by one from a
/// file would take much longer than a few passes. It follows from shapes alone.
bool needs_partitioned_gather(const ArrayType& array, const Indices& indices);

/// gather() for such indices, as a stage of its own. If the array does not fit in memory, the
/// indices are partitioned by its parts, and the elements then collected.
NodePtr partitioned_gather(const NodePtr& array, const Indices& indices);

}  // namespace ndc::algorithms
