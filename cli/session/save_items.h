#pragma once

#include "cli/options.h"
#include "engine/interpreter/text/number_text.h"
#include "engine/interpreter/values/value.h"
#include "io/formats/format.h"
#include "io/formats/writing.h"

// Values as the things that formats write. Arrays stay lazy, except for the columns of a table.

namespace ndc {

/// An item, and the array that it streams, if it is one.
struct ValueItem {
  Item item;
  Value array = {};
  NodePtr written = nullptr;  ///< The same as it is stored: without its kind, and perhaps encoded.
};

/// For a format that holds one thing. A group stands for its only array, or in a text format for
/// the table of its members.
ValueItem single_item(const Value& value, const SaveOptions& options, const Format& format);

/// The value as a text format takes it, which is also how it is printed in rows.
Item text_item(const Value& value);

/// For a container: a group and all that is in it, or else one item.
std::vector<ValueItem> container_items(const Value& value, const SaveOptions& options,
                                       const Format& format, bool names_member);

/// Computes the reductions among values that are about to be used one by one, in shared passes. It
/// looks into tuples, lists and dicts.
void share_passes_among(std::span<const Value> values);

ElementFormat element_format(const NumberStyle& style);

}  // namespace ndc
