#pragma once

#include <string>
#include <string_view>

#include "engine/interpreter/values/value.h"

namespace ndc::interpreter {

/// Python's `format(value, spec)`, as in `f"{value:>8.2f}"`. For an array, the spec applies to each
/// element.
std::string format_value(const Value& value, std::string_view spec);

}  // namespace ndc::interpreter
