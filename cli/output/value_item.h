#pragma once

#include <set>

#include "cli/options.h"
#include "engine/interpreter/values/value.h"
#include "engine/ops/number_text.h"
#include "io/formats/format.h"
#include "io/formats/writing.h"

// Values as the things that formats write. Arrays stay lazy, except for the columns of a table.

namespace ndc::cli {

/// An item, and the array that it streams, if it is one.
struct ValueItem {
  Item item;
  Value array = {};
  NodePtr written = nullptr;  ///< The same as it is stored: without its kind, and perhaps encoded.
};

/// Converts the values of one save, one at a time, and applies its --dtype.
class ItemConverter {
 public:
  ItemConverter(const SaveOptions& options, const io::Format& format)
      : options_(options), format_(format) {}

  /// A group's item lacks its members. `is_member` is set for a group's member, or a column.
  ValueItem item_of(const Value& given, const std::string& path, bool is_member);

  /// Exempts from --dtype, and from becoming a row of an append, the members that others name as
  /// their bounds or auxiliary coordinates.
  void note_coordinates(const GroupPtr& group, const std::string& path);
  void note_coordinate(const std::string& path) { coordinates_.insert(path); }

  /// Warns if --dtype cast nothing, or if the format lacks a dtype. Throws if an encoding was for
  /// nothing.
  void finish() const;

 private:
  /// Among members, those of other kinds stay as they are. So do coordinates, and integers that
  /// read as floats only for their gaps.
  bool is_cast(const Value& value, bool is_member);
  Value cast_to_save(const Value& value) const;

  /// Null if the user has asked for none, under either of these.
  const io::RequestedEncoding* encoding_for(const std::string& path, const std::string& name);

  /// The array in the nearest dtype that the format has.
  Value in_stored_dtype(const Value& value, const std::string& name, bool is_column);

  /// Computes and casts the columns now. A format reads them many times, and cannot start a
  /// computation.
  GroupPtr table_to_save(const GroupPtr& table);

  const SaveOptions& options_;
  const io::Format& format_;
  std::set<std::string> coordinates_;
  std::set<std::string> widened_;  ///< The dtypes that became float32.
  std::set<std::string> encoded_;
  bool has_cast_ = false;
  bool has_spared_ = false;
};

/// For a format that holds one thing. A group stands for its only array, or in a text format for
/// the table of its members.
ValueItem single_item(const Value& value, const SaveOptions& options, const io::Format& format);

/// The value as a text format takes it, which is also how it is printed in rows.
Item text_item(const Value& value);

/// Computes the reductions among values that are about to be used one by one, in shared passes. It
/// looks into tuples, lists and dicts.
void share_passes_among(std::span<const Value> values);

io::ElementFormat element_format(const NumberStyle& style);

}  // namespace ndc::cli
