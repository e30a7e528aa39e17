#pragma once

#include "engine/interpreter/text/value_text.h"

namespace ndc::cli {

// Values as JSON. Arrays may be larger than memory, and their numbers keep the digits of their
// dtype, so they are streamed as text rather than built as a document.

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_string(const std::string& text);

/// Strictly valid: NaN and the infinities are strings, and a complex number is an object.
std::string json_number(const Number& number, DType dtype, std::optional<int> precision);

/// Writes a value on one line. Arrays are nested lists, and groups and tables are objects.
void write_json(const Value& value, std::optional<int> precision, const Emit& emit);

/// What write_json() writes.
std::string json_text(const Value& value, std::optional<int> precision);

}  // namespace ndc::cli
