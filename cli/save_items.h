#pragma once

#include "cli/options.h"
#include "io/item.h"
#include "parser/text/number_text.h"
#include "parser/values/value.h"

// Values as the things that formats write. Arrays stay lazy, except for the columns of a table.

namespace ndc {

/// An item, and the array that it streams, if it is one.
struct ValueItem {
  Item item;
  Value array = {};
};

/// For a format that holds one thing. A group stands for its only array, or with `may_be_table` for
/// the table of its members.
ValueItem single_item(const Value& value, const SaveOptions& options, bool may_be_table);

/// For a container: a group and all that is in it, or else one item.
std::vector<ValueItem> container_items(const Value& value, const SaveOptions& options,
                                       bool names_member);

ElementFormat element_format(const NumberStyle& style);

}  // namespace ndc
