#pragma once

#include "engine/interpreter/text/array_text.h"
#include "engine/interpreter/values/value.h"

// Arrays of text as values of the language. The engine never sees them: it works on their
// positions.

namespace ndc::interpreter {

/// Text for an array of it, a string, or nested sequences of strings. Otherwise null.
TextPtr find_text(const Value& value);

/// Each string's position in C order, in the shape of the text.
NodePtr positions_in(const TextArray& text);

/// The strings at those positions, in their shape.
TextPtr text_at(const TextPtr& text, const NodePtr& positions);

/// Element by element, with broadcasting.
NodePtr equal_texts(const TextPtr& left, const TextPtr& right);

/// Text as numbers that sort as it does, by code point. The distinct strings are held in memory.
struct RankedText {
  explicit RankedText(const TextPtr& text);

  TextPtr distinct;  ///< In order.
  NodePtr ranks;     ///< Each string's position among those.
};

/// Element by element, whether it is one of the strings in `set`.
NodePtr is_among_texts(const TextPtr& text, const TextPtr& set);

/// Spells the string at each position that it is given. It is quick for positions in order.
ElementText string_at_position(const TextPtr& text,
                               std::function<std::string(const std::string&)> spell);

}  // namespace ndc::interpreter
