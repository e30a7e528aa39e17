#pragma once

#include "io/formats/npy/header.h"

namespace ndc::io {

// The Python literal in a .npy header, in UTF-8.

/// For one of NumPy's type strings, such as `<f4`.
Element npy_element(const std::string& descr);

/// All of the header but its size.
NpyHeader read_npy_dictionary(std::string_view text);

std::string npy_dictionary(const Element& element, const Shape& shape);

}  // namespace ndc::io
