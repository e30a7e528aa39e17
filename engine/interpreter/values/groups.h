#pragma once

#include <functional>
#include <map>
#include <set>

#include "engine/interpreter/values/value.h"

// Groups and tables as values of the language.

namespace ndc::interpreter {

/// A group or a table that a program has made or changed. It can hold any value, and its arrays
/// stay lazy.
class Dictionary final : public Group {
 public:
  /// A value is opened only when it is used, as a member of a file may be unreadable.
  using Entry = std::pair<std::string, std::function<Value()>>;

  /// What an Entry calls if the program gave its value.
  struct Given {
    Value value;
    std::shared_ptr<const Value> key = nullptr;  ///< Set if it is no string; see key_name().
    Value operator()() const { return value; }
  };

  /// What it was made from. A `dataset` is what one of xarray's functions gave. The members of a
  /// `stack` have a first axis that runs over files.
  enum class Origin : std::uint8_t { program, file, dataset, stack };

  explicit Dictionary(std::vector<Entry> entries, std::optional<Shape> rows = {},
                      MetadataReader metadata = no_metadata, int depth = 1,
                      Origin origin = Origin::program);

  const std::vector<Entry>& entries() const;
  Index size() const { return std::ssize(positions_); }
  bool has_only_names() const { return other_keys_ == 0; }
  int depth() const { return depth_; }
  Origin origin() const { return origin_; }

  /// Null if there is none of that name.
  const Entry* entry(const std::string& name) const;

  // These are only for a Dictionary that is not shared.

  /// A name that is there already keeps its place, and its key.
  void set(const std::string& name, Value value, std::shared_ptr<const Value> key = nullptr);
  /// It must be there.
  void remove(const std::string& name);

  std::string address() const override {
    return rows_ ? "this table" : origin_ == Origin::dataset ? "this dataset" : "this dict";
  }
  /// Throws unless it has_only_names().
  std::vector<std::string> names() const override;

  /// Computes the value, if it is an array.
  std::optional<Member> find(const std::string& name) const override;

  Metadata metadata() const override { return metadata_(); }
  std::optional<Shape> rows() const override { return rows_; }

 private:
  /// A removed entry leaves a gap, with no function, until entries() is next asked for.
  mutable std::vector<Entry> entries_;
  mutable std::map<std::string, std::size_t> positions_;
  Index other_keys_ = 0;
  std::optional<Shape> rows_;
  MetadataReader metadata_;
  int depth_;
  Origin origin_;
};

using NamedValues = std::vector<std::pair<std::string, Value>>;

/// Null unless the value is one.
const Dictionary* dictionary_in(const Value& value);
GroupPtr table_value(const Value& value);

Dictionary::Origin origin_of(const GroupPtr& group);

/// Whether it is a group, and no table.
bool is_plain_group(const Value& value);

/// The names of its members, on their way to the program. Those from a file are untrusted text.
Strings member_names(const GroupPtr& group);

std::vector<Dictionary::Entry> entries_of(const GroupPtr& group);

Value dictionary_of(const NamedValues& members);

/// Throws unless all are arrays of one length, or all single values, which make one row.
Value table_of(const NamedValues& columns);

/// The direct member, if there is one.
std::optional<Value> find_member(const GroupPtr& group, const std::string& name);

/// The member at a path. Throws, suggesting the nearest name, if there is none.
Value member_value(const GroupPtr& group, const std::string& path);

/// Whether the member lies along the dimension of its own name.
bool is_coordinate_variable(const GroupPtr& group, const std::string& name);

/// The members that the group or other members name as their bounds, auxiliary coordinates or grid
/// mapping.
std::set<std::string> auxiliary_coordinates(const GroupPtr& group);

/// What `group` is after `group[name] = value`.
Value with_member(const GroupPtr& group, const std::string& name, const Value& value);

/// What `group` is after `del group[name]`.
Value without_member(const GroupPtr& group, const std::string& name);

/// A Dictionary with the same members.
Value changeable_copy(const GroupPtr& group, MetadataReader metadata);

/// Materialises arrays, but for text, which is computed as it is read.
Member to_member(const Value& value);

}  // namespace ndc::interpreter
