#pragma once

#include "engine/interpreter/text/array_text.h"
#include "engine/interpreter/values/value.h"

namespace ndc::interpreter {

struct InlineStyle {
  NumberStyle numbers = {};
  bool shorten = true;  ///< Whether large arrays show only their corners.
  bool quote = false;   ///< Whether a string is written as a literal, as it is inside a sequence.
  bool as_python = false;  ///< Whether arrays, dtypes and classes look as they do in Python.
};

/// Writes a value on one line, much as Python's `str` does. Arrays look like nested lists.
void write_inline(const Value& value, const InlineStyle& style, const Emit& emit);

std::string value_text(const Value& value, const InlineStyle& style = {});

/// `str` and `repr`. In a program that was written for Python, they are exactly its.
std::string str_of(const Value& value);
std::string repr_of(const Value& value);

/// As a literal.
std::string quoted_text(const std::string& text);

/// Strings are put in quotes, or else only kept to one line.
ElementText element_text_in(const NumberStyle& style, bool quotes = true);

}  // namespace ndc::interpreter
