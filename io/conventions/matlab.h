#pragma once

#include "io/conventions/convention.h"

namespace ndc::io {

/// For a char array with two axes or more. Each row is a string of UTF-16, or of UTF-32 if the
/// units are uint32, and a single row is just that string.
SourcePtr char_rows_as_text(const SourcePtr& units);

/// Gives an array MATLAB's shape and class. Nothing if it has no attribute `MATLAB_class`.
std::optional<Decoded> decode_matlab(const AttributeReader& attributes, const Member& stored);

}  // namespace ndc::io
