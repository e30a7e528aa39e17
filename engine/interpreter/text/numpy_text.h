#pragma once

#include "engine/interpreter/text/array_text.h"

// Arrays as NumPy prints them, for programs that were written for Python.

namespace ndc::interpreter {

/// What `set_printoptions` sets.
struct NumpyPrintOptions {
  int precision = 8;
  Index line_width = 75;
  bool suppresses_exponents = false;  ///< Whether small numbers are written without one.
  Excerpt::Limits limits = {};
};

NumpyPrintOptions& numpy_print_options();

// A 0-d array is written as NumPy's scalar is.
std::string numpy_str(const NodePtr& array);
std::string numpy_repr(const NodePtr& array);

}  // namespace ndc::interpreter
