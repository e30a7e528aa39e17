#pragma once

#include "engine/algorithms/statistics/grouped.h"
#include "engine/library/xarray/grouping.h"

namespace ndc::library {

/// One thing to group by.
struct GroupKey {
  Variable labels;  ///< 1-D, with one for each group. It is the index of the result.
  Variable codes;   ///< The group of each position, or -1 for none.

  /// A group for each distinct value that is no gap.
  static GroupKey of(const Variable& values);
};

/// The groups of `groupby` and `resample`. With several keys, there is one for each combination, or
/// in a table for each that occurs.
class GroupBy final : public Grouping {
 public:
  GroupBy(Dataset dataset, std::vector<GroupKey> keys);

  std::string description() const override;
  Value aggregated(const Aggregation& how, const std::optional<Strings>& dims) const override;

  /// The same groups of some variables, or else the members of the group with that label.
  std::optional<Value> item(const Value& key) const override;
  /// The label and the members of each group that has any.
  std::optional<Items> items() const override;
  /// Pairs each member with the other operand's slice for its group.
  std::optional<Value> combined(std::string_view symbol, const Value& other,
                                bool is_left) const override;

  /// How many members each group has.
  Value sizes() const;

  /// Joins what a function makes of each group.
  Value mapped(const std::function<Value(const Value&)>& function) const;

  /// Throws if there are several.
  const GroupKey& only_key() const;

 private:
  /// The dataset without what lies along these dimensions, and with the labels of the groups.
  Dataset with_labels_of_groups(const Dataset& reduced, const Strings& dims) const;
  Variable reduced(const Variable& variable, const Aggregation& how, const Strings& dims) const;
  /// Gives the axis of the groups a dimension for each key.
  NodePtr unstacked(const NodePtr& array, int axis) const;
  Strings key_dims() const;
  Value members(Index group) const;
  /// For results that are joined group by group: puts each position back where its member was.
  Value in_order_of_members(const Dataset& joined) const;

  std::vector<GroupKey> keys_;
  Variable codes_;  ///< Of all the keys together. A position in no group has `count_`.
  Index count_ = 1;
  bool has_ungrouped_ = false;
  bool is_one_column_ = false;  ///< Whether a group's members are an array, and not a table.
  NodePtr sizes_;
};

}  // namespace ndc::library
