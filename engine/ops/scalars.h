#pragma once

#include <cstddef>

#include "engine/types/scalar.h"

// Plain numbers to and from elements in memory, through the kernels of `cast`.

namespace ndc::ops {

/// Converts as NumPy converts a Python number: it throws rather than wrap or drop an imaginary
/// part.
void store_number(const Number& number, DType dtype, std::byte* out);

/// Exact for every dtype.
Number load_number(DType dtype, const std::byte* data);

/// The value that `number` has once it is stored as `dtype`.
Number rounded_to(const Number& number, DType dtype);

}  // namespace ndc::ops
