#pragma once

#include <functional>

#include "engine/interpreter/values/value.h"

namespace ndc::interpreter {

/// Lists, tuples and strings live outside the memory budget, so their length is limited instead.
inline constexpr Index max_sequence_length = Index{1} << 24;

/// Throws if a sequence cannot be this long.
void require_sequence_length(Int128 length);

/// Python's `len`. A group counts its members, and a table its rows.
Index length_of(const Value& value);

/// Values that are made one at a time, so that a long loop holds only one.
struct Items {
  Index count;
  std::function<Value(Index)> at;
  /// Set if they are these integers.
  std::optional<Interval> integers = {};
  /// If set, a loop that has taken all the items calls it, to learn of any that were added.
  std::function<void()> at_end = {};
  int depth = 0;  ///< The depth_of() what they are taken from.

  std::vector<Value> all() const;
};

/// A sequence's items, a string's characters, an array's rows or a group's names.
Items items_in(const Value& value);

std::vector<Value> items_of(const Value& value);

/// What Python's `iter` gives: each item can be taken from it once.
Value iterator_of(Items items);
bool is_iterator(const Value& value);

/// What `zip`, `map` and their kin give: for Python an iterator, and otherwise a list.
Value iterator_or_list(Items items);

}  // namespace ndc::interpreter
