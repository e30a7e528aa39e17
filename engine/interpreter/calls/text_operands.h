#pragma once

#include "engine/interpreter/values/value.h"

// What to tell a user whose operands are text or dates, where numbers or dates were meant.

namespace ndc::interpreter {

/// Rewords an Error whose cause is `wrong_dtype`, to name the operation and say why an operand is
/// text. It leaves any other as it is.
void explain_dtypes(Error& error, std::string_view operation, std::span<const Value> operands);

/// For an operation that orders or compares its operands. It throws if one is a column
/// that was not read as dates and another spells a date. It warns of ambiguous dates that are put
/// in order.
void check_ambiguous_dates(std::span<const Value> operands, bool orders);

}  // namespace ndc::interpreter
