#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/base/number.h"

namespace ndc::parser {

/// The value of a literal that the grammar has accepted. Throws if an integer is too large.
Number number_from_literal(std::string_view literal);

/// A number on its own, as Python would print it: also `-3`, `inf`, `True` and `(1+2j)`.
std::optional<Number> parse_number(std::string_view text);

/// The text that an escape stands for: `\n`, `\u00e9`, or an f-string's doubled brace.
std::string text_from_escape(std::string_view escape);

}  // namespace ndc::parser
