#pragma once

#include <optional>

#include "engine/graph/node.h"
#include "engine/ufunc/number.h"

namespace ndc {

/// NumPy's `arange`, with the same rounding. Elements are made as they are read.
NodePtr arange(const Number& start, const Number& stop, const Number& step,
               std::optional<DType> dtype);

}  // namespace ndc
