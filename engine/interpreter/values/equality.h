#pragma once

#include "engine/interpreter/values/value.h"

namespace ndc::interpreter {

/// Python's `==`, which gives one answer for whole sequences.
bool are_equal(const Value& left, const Value& right);

/// `is`. Throws unless one side is None, a bool, `...`, a dtype or a class.
bool is_same_object(const Value& left, const Value& right);

bool is_in(const Value& item, const Value& container);

}  // namespace ndc::interpreter
