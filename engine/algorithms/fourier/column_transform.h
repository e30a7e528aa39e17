#pragma once

#include "engine/algorithms/fourier/fourier.h"

// The transform along an axis that crosses the rows in which an array is stored. It works on the
// columns where they lie, and so saves a transpose on the way in and another on the way out.

namespace ndc::algorithms {

/// Whether the last axis is short and crosses the rows, in a stored array of moderate size.
bool suits_column_transform(const Node& array);

/// As fourier_transform(), with the same bits, for a complex array that suits it.
NodePtr column_transform(const NodePtr& array, Transform transform);

}  // namespace ndc::algorithms
