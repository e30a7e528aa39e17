#pragma once

#include "engine/algorithms/comparison.h"

namespace ndc {

/// As compare(), for arrays of any kind. Two sparse ones cost only their stored values.
Mismatch mismatch_between(const SourcePtr& reference, const SourcePtr& other,
                          const Tolerance& tolerance);

}  // namespace ndc
