#pragma once

#include <string>

#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/interpreter/values/value.h"

namespace ndc::interpreter {

/// The items of an index, of which a tuple holds several.
std::vector<algorithms::Selector> to_selectors(const Value& index);

/// `value[index]`, where a tuple stands for several indices.
Value subscript_of(const Value& value, const Value& index);

/// What `value` is after `value[index] = item`.
Value with_item(const Value& value, const Value& index, const Value& item);

/// What `value` is after `del value[index]`.
Value without_item(const Value& value, const Value& index);

/// `container[index] = item` for one item of a list, a dict or an array in memory, in a time that
/// does not grow with their length. For anything else it does nothing, and gives false.
bool set_item_in_place(Value& container, const Value& index, const Value& item);

/// `value.name`, without parentheses. A group's member wins over an attribute.
Value attribute_of(const Value& value, const std::string& name);

/// What `value` is after `value.name = part`.
Value with_attribute(const Value& value, const std::string& name, const Value& part);

}  // namespace ndc::interpreter
