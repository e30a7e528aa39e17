#pragma once

#include "engine/base/span.h"
#include "engine/interpreter/values/value.h"

// Values never alias, but in Python arrays, lists and dicts do. A value's Alias says which part of
// which Python object it would be, so that ndc can tell where its answer would differ.

namespace ndc::interpreter {

bool is_mutable_in_python(const Value& value);

/// For a new object, which `variable` owns. Only its address is kept.
AliasPtr new_alias(const Value* variable);

/// For an item of a list, a tuple or a dict, which is an object of its own whatever its position.
void give_alias(Value& item);

/// The same value as a new object, and so each item inside it.
Value without_aliases(const Value& value);

/// Whether another value may stand for the same object.
bool is_shared(const AliasPtr& alias);

/// Whether the variable got its value as a view or an alias of one that is still there.
bool is_view_of_live_value(const Value& variable);

/// Whether in Python `container[key]` is a new object, as `a[mask]` and a slice of a list are.
bool is_copied_by_index(const Value& container, const Value& key);

/// Whether `key` names one item or member of `container`, and no slice or part of an array.
bool is_item_key(const Value& container, const Value& key);

/// What `container[key]` reads or writes. For an array, `key` may be the name of an attribute.
AliasPtr alias_of_item(const AliasPtr& alias, const Value& container, const Value& key);

/// `item` is `container[key]`. It gets its Alias if in Python it would be no copy.
Value with_alias_of_item(Value item, const Value& container, const Value& key);

/// `result` is a view of an array, or a list of views that do not overlap.
Value with_alias_of_view(Value result, const Value& array);

struct Write {
  Span place;
  AliasPtr target;
  bool rebinds_item = false;  ///< As `g["w"] = v` does, which leaves the old item as it was.
  AliasPtr source = nullptr;  ///< That of the value that is written.
};

/// What changes when a list or a dict gains, loses or reorders items, which leaves each as it was.
AliasPtr alias_of_structure(const AliasPtr& alias);

/// Records a write through a variable, and gives its Alias after that.
AliasPtr after_write(const AliasPtr& variable, const Write& write);

/// For a statement that is undone, which began when there had been `count` writes.
Index write_count();
void forget_writes_after(Index count, const Value& variable);

/// A quick test, which takes null too.
bool may_be_stale(const AliasPtr& alias);

/// Warns if Python would have passed a write to another value on to this one. Each write is
/// reported once. In a program that was written for Python, it throws instead.
void warn_if_stale(const AliasPtr& alias, const Span& place);

/// The same if in Python a list or a dict would have another length by now.
void warn_if_resized(const Value& container, const Span& place);

/// The same if Python would find another object at `container[key]`.
void warn_if_replaced(const Value& container, const Value& key, const Span& place);

/// Both, for an item that has no Alias of its own.
void warn_if_stale_at(const Value& container, const Value& key, const Span& place);

/// The same for the items of a list or a dict.
void warn_of_stale_items(const Value& value, const Span& place);

}  // namespace ndc::interpreter
