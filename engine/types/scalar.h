#pragma once

#include "engine/base/number.h"
#include "engine/types/dtype.h"

namespace ndc {

/// The dtype that a number has on its own.
DType default_dtype(const Number& number);

/// The ends of an integer dtype's range.
Int128 lowest(DType dtype);
Int128 highest(DType dtype);

/// Whether an integer dtype can hold `value`.
bool fits(Int128 value, DType dtype);

}  // namespace ndc
