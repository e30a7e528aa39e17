#pragma once

#include <span>

#include "engine/interpreter/values/value.h"

// Attributes and an encoding travel with an array for as long as its elements mean what they did:
// through views, selections, joins, casts and assignments, but not through arithmetic.

namespace ndc::interpreter {

struct Labels;

/// How an array derives from the original, which decides how much of its Metadata stays valid.
enum class Derivation : std::uint8_t {
  identical,
  subset,    ///< Some of its elements, in any arrangement.
  modified,  ///< Elements of the same meaning, which its encoding may not fit.
};

/// Empty for what was computed.
Metadata metadata_in(const Value& value);

/// Whether metadata_in() can give anything, for the value or an item of it. It reads no file.
bool may_have_metadata(const Value& value);

bool are_parts_of_one_array(const Value& first, const Value& second);

/// An array, a string or a group with other Metadata.
Value with_metadata(Value value, MetadataReader metadata);

/// `result`, or each array in it, with what stays valid of the original's Metadata.
Value with_metadata_of(Value result, const Value& original, Derivation derivation);

/// `result` with the Metadata on which all the parts agree.
Value with_common_metadata(Value result, std::span<const Value> parts);

/// The attribute `units`, or "". Unlike metadata_in(), it is quick enough for each step of a loop.
std::string units_of(const Value& value);

/// Null if it has none; see datasets/labels.h. with_metadata() keeps them, and the others do not.
std::shared_ptr<Labels> attached_labels(const Value& value);
Value with_labels(Value array, Labels labels);
Value with_labels_of(Value array, const Value& original);

/// The string in text that has no axes. It remembers that text, and so its attributes.
Value only_string(const Value& text);

/// Null unless the value came from only_string().
NodePtr text_behind(const Value& value);

/// `value.attrs`.
Value attributes_in(const Value& value);

/// What `value` is after `value.attrs = attributes`.
Value with_attributes(const Value& value, const Value& attributes);

/// Warns, and is true, if the arrays have other units or conflicting_codes().
bool warn_if_joining_unlike(const Metadata& first, const Metadata& second);

}  // namespace ndc::interpreter
