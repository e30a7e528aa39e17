#pragma once

#include "engine/algorithms/comparison.h"

namespace ndc::cli {

/// As compare(), for arrays of any kind. Two sparse ones cost only their stored values.
algorithms::Mismatch mismatch_between(const SourcePtr& reference, const SourcePtr& other,
                                      const algorithms::Tolerance& tolerance);

}  // namespace ndc::cli
