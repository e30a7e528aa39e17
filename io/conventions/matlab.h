#pragma once

#include "io/conventions/convention.h"

namespace ndc::io {

/// Gives an array MATLAB's shape and class. Nothing if it has no attribute `MATLAB_class`.
std::optional<Decoded> decode_matlab(const AttributeReader& attributes, const Member& stored);

}  // namespace ndc::io
