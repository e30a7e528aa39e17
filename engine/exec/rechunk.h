#pragma once

#include "engine/storage/source.h"

namespace ndc::exec {

/// A copy of a region of `source` that is cheap to read in boxes of shape `wanted`, though the
/// source is not. It is made now, in one pass over boxes of shape `given`. It has the source's
/// type, layout and cost for each element, so that a pass over it gives the same bits, but nothing
/// outside the region may be read. Both shapes count positions of the region.
SourcePtr rechunked_copy(const SourcePtr& source, const Region& region, const Shape& given,
                         const Shape& wanted);

}  // namespace ndc::exec
