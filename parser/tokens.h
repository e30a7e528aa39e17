#pragma once

#include <string_view>

namespace ndc::parser {

// Questions about single tokens, answered by the grammar's own rules.

/// Whether all of `text` is a name that a variable can have.
bool is_variable_name(std::string_view text);

/// Whether all of `text` is a numeric literal, which has no sign.
bool is_number_literal(std::string_view text);

/// The bytes in the word or character at the start of `text`. 0 unless that is UTF-8 other than
/// NUL.
std::size_t token_length(std::string_view text);

}  // namespace ndc::parser
