#pragma once

#include "engine/interpreter/values/value.h"

// What a name after a dot leads to.

namespace ndc::interpreter {

/// In a program that was written for Python, throws if the value is None, a list or a tuple, and
/// the function that find_method() gave is not its own.
void require_python_attribute(const Value& value, const Builtin* found, std::string_view name);

/// `value.name`, without parentheses. A group's member wins over an attribute.
Value attribute_of(const Value& value, const std::string& name);

/// What `value` is after `value.name = part`.
Value with_attribute(const Value& value, const std::string& name, const Value& part);

// A name in brackets leads to these too.

/// A categorical's `codes` or `categories`.
std::optional<Value> stored_part(const Value& value, const Value& name);

/// A coordinate of an array, a dataset's dimension that has none, or a field of dates as in
/// "time.month". A group must have no member of that name.
std::optional<Value> labelled_part(const Value& value, const std::string& name);

/// As with_member(), but a coordinate changes as in `assign_coords`, and so loses bounds that are
/// no longer true.
Value with_variable(const GroupPtr& group, const std::string& name, const Value& value);

}  // namespace ndc::interpreter
