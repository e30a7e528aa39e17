#pragma once

#include "engine/algorithms/comparison.h"

namespace ndc::cli {

/// As compare(), for arrays of any kind. Two sparse ones cost only their stored values.
algorithms::Mismatch mismatch_between(const SourcePtr& reference, const SourcePtr& other,
                                      const algorithms::Tolerance& tolerance);

/// The norm of the differences over that of the reference, where both are finite. It is 0 if
/// they agree there.
double relative_error(const SourcePtr& reference, const SourcePtr& other);

}  // namespace ndc::cli
