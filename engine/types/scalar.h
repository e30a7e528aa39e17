#pragma once

#include <cstddef>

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

/// Converts as NumPy converts a Python number: it throws rather than wrap or drop an imaginary
/// part.
void store_number(const Number& number, DType dtype, std::byte* out);

/// Exact for every dtype.
Number load_number(DType dtype, const std::byte* data);

/// The value that `number` has once it is stored as `dtype`.
Number rounded_to(const Number& number, DType dtype);

}  // namespace ndc
