#pragma once

#include <string>

#include "parser/values/value.h"

namespace ndc {

/// `value[index]`, where a tuple stands for several indices.
Value subscript_of(const Value& value, const Value& index);

/// What `value` is after `value[index] = item`.
Value with_item(const Value& value, const Value& index, const Value& item);

/// `value.name`, without parentheses. A group's member wins over an attribute.
Value attribute_of(const Value& value, const std::string& name);

}  // namespace ndc
