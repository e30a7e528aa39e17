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

/// `del container[index]`.
void delete_item(Value& container, const Value& index);

/// Where an integer leads in a list, a tuple or a string. Throws if that is out of bounds.
Index position_in(const Value& sequence, const Value& index);

/// `item` is `container[key]`, and gets its Alias. If NumPy would copy it, it is checked for missed
/// writes now; a view is checked when the expression ends, or is passed on.
Value read_item(Value item, const Value& container, const Value& key);

/// `container[index] = item` for one item of a list, a dict or an array in memory, in a time that
/// does not grow with their length. For anything else it does nothing, and gives false.
bool set_item_in_place(Value& container, const Value& index, const Value& item);

}  // namespace ndc::interpreter
