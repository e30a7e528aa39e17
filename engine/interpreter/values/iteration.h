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

/// How many items_in() it there are, which for a table is its columns.
Index item_count(const Value& value);

/// Values that are made one at a time, so that a long loop holds only one.
struct Items {
  Index count;
  std::function<Value(Index)> at;
  /// Set if they are these integers.
  std::optional<Interval> integers = {};

  std::vector<Value> all() const;
};

/// A sequence's items, a string's characters, an array's rows or a group's names.
Items items_in(const Value& value);

std::vector<Value> items_of(const Value& value);

}  // namespace ndc::interpreter
