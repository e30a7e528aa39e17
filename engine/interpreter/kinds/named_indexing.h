#pragma once

#include "engine/interpreter/kinds/named.h"

// Subscripts of named arrays. An index that is a dict has a position, a slice or an array for each
// name, and these apply one after another, as in xarray's `isel`.

namespace ndc::interpreter {

Value named_part(const Value& array, const Value& index);

/// What `array` is after `array[index] = value`.
Value with_named_part(const Value& array, const Value& index, const Value& value);

}  // namespace ndc::interpreter
