#pragma once

#include <cstddef>

#include "engine/types/shape.h"

namespace ndc::algorithms {

/// Sorts keys with Highway's vectorised quicksort and returns true, unless that is not installed or
/// the process has so far sorted too little to repay loading it.
bool sort_with_highway(DType dtype, std::byte* keys, Index count);

}  // namespace ndc::algorithms
