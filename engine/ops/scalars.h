#pragma once

#include <cstddef>

#include "engine/types/scalar.h"

// Plain numbers to and from elements in memory, through the kernels of `cast`.

namespace ndc::ops {

/// Converts as NumPy converts a Python number: it throws rather than wrap or drop an imaginary
/// part. A time takes a number of steps, or NaN for NaT.
void store_number(const Number& number, DType dtype, std::byte* out);

/// Exact for every dtype of numbers. Throws for any other.
Number load_number(DType dtype, const std::byte* data);

/// The value that `number` has once it is stored as `dtype`.
Number rounded_to(const Number& number, DType dtype);

}  // namespace ndc::ops
