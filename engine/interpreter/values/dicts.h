#pragma once

#include "engine/base/error.h"
#include "engine/interpreter/values/groups.h"

// Python's dicts. Each is a Dictionary, and so also a group as long as its keys are strings.

namespace ndc::interpreter {

/// Whether it is a Dictionary that the program made, and neither a table nor a dataset.
bool is_dict(const Value& value);

/// Whether it is what `keys`, `values` or `items` gave.
bool is_dict_view(const Value& value);

/// Whether `container[key]` is a member of a group or an item of a dict, and no part of an array.
bool is_member_key(const Value& container, const Value& key);

/// The name of the entry for a key, which for a string is itself. Equal keys, such as 1 and 1.0,
/// have one name. Throws for a list, an array and the like.
std::string key_name(const Value& key);

Value key_of(const Dictionary::Entry& entry);

// These take any group.
std::vector<Value> keys_of(const Value& group);
std::optional<Value> find_item(const Value& group, const Value& key);

/// The KeyError for a key that the dict lacks.
Error missing_key(const Value& dict, const Value& key);

/// The dict's Dictionary, which is first copied if another value has it too.
Dictionary& unshared_dict(Value& dict);

// These change a dict, in a time that does not grow with its length once it is unshared.
void set_item(Value& dict, const Value& key, Value item);
/// Gives the item. Throws if there is none.
Value remove_item(Value& dict, const Value& key);

/// Sets the items of a group, or of a sequence of pairs.
void update_dict(Value& dict, const Value& source);

}  // namespace ndc::interpreter
