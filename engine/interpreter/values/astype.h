#pragma once

#include "engine/interpreter/values/value.h"

// The conversions that a program asks for by naming a dtype. Unlike those that functions make on
// their own, they go between numbers, times and text.

namespace ndc::interpreter {

/// NumPy's `array(value, dtype)`. Text that becomes dates without a unit is read now, to find it.
NodePtr as_type(const Value& value, std::optional<DType> dtype);

/// The value as it is assigned to elements of that dtype. Text and times never become numbers.
NodePtr to_assigned(const Value& value, DType dtype);

}  // namespace ndc::interpreter
