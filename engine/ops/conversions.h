#pragma once

#include <bit>
#include <string>

#include "engine/ops/number_text.h"

// Conversions to and from times and text are the ufunc `convert`. Its kernels must know units, so
// the two dtypes are operands too.

namespace ndc::ops {

inline std::int64_t dtype_as_operand(DType dtype) { return std::bit_cast<std::int64_t>(dtype); }

/// An element of any dtype as Python's `str` gives it.
std::string element_text(DType dtype, const std::byte* element, const NumberStyle& style = {});

}  // namespace ndc::ops
