#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// The discrete Fourier transform along the last axis, as complex128 and without any scaling. It
/// takes n log n steps for every length n.
NodePtr fourier_transform(const NodePtr& array, bool inverse);

}  // namespace ndc::algorithms
