#pragma once

#include <string>

#include "engine/ops/number_text.h"

// Conversions to and from times and text are the ufunc `convert`. Its kernels must know units, so
// the DType::bits() of the two dtypes are operands too.

namespace ndc::ops {

/// An element of any dtype as Python's `str` gives it.
std::string element_text(DType dtype, const std::byte* element, const NumberStyle& style = {});

}  // namespace ndc::ops
