#pragma once

#include "engine/graph/formula.h"

namespace ndc::library::stats {

/// `-x * log(x)`, with SciPy's values at 0 and below.
NodePtr entropy_term(const NodePtr& x);

/// `x * log(x / y)`, in the same way.
NodePtr relative_entropy_term(const NodePtr& x, const NodePtr& y);

}  // namespace ndc::library::stats
