#pragma once

#include "engine/interpreter/values/value.h"
#include "engine/storage/groups/structure.h"

namespace ndc::interpreter {

/// The numbers or text that label the positions along an axis, if any do. A file's are opened only
/// when they are needed.
class Coordinates {
 public:
  Coordinates() = default;

  /// `array` is the address of the array whose dimension this is.
  Coordinates(const Dimension& dimension, Index length, const std::string& array);

  /// From a 1-D array or text.
  explicit Coordinates(const Value& values);

  /// For `groupby`'s axis.
  static Coordinates of_groups(const Value& labels);

  /// Whether they were gathered from such labels, as when each group's value is broadcast back to
  /// its members. They then do not identify the positions.
  bool are_repeated_group_labels() const;

  /// A plain array, or text.
  std::optional<Value> values() const;

  /// With their attributes, for saving.
  std::optional<Member> stored() const;

  /// False only if there are certainly none. Unlike exist(), it opens nothing.
  bool may_exist() const { return origin_ != nullptr; }
  bool exist() const;

  /// Those at the positions that `select` takes from a 1-D array of all.
  Coordinates selected(const std::function<NodePtr(const NodePtr&)>& select) const;

  /// Those that a 1-D array of positions, or a mask, selects.
  Coordinates taken(const NodePtr& indices) const;

  /// Only for coordinates that exist().
  MetadataReader metadata() const;

  /// Whether they are known to be the same, without reading them.
  bool are_identical_to(const Coordinates& other) const;

  /// Records that a comparison found them equal, so that are_identical_to() need not repeat it.
  void note_equal_to(const Coordinates& other) const;

  /// Whether both are parts of those of one array.
  bool share_origin_with(const Coordinates& other) const;

  /// None unless all exist. If their units differ, there is a warning about the dimension `name`,
  /// and if their calendars do, an error.
  static Coordinates joined(const std::vector<Coordinates>& parts, const std::string& name);

 private:
  struct Origin;

  NodePtr positions() const;

  std::shared_ptr<Origin> origin_;
  NodePtr positions_;  ///< Into the origin's. Null for all of them.
  bool is_gathered_ = false;
};

/// Throws if the coordinates along the dimension `name` are times of different calendars.
void require_one_calendar(const Metadata& first, const Metadata& second, const std::string& name);

/// "numbers", "dates", "durations" or "text". Labels of different kinds never match.
constexpr std::string_view label_kind(DType dtype) {
  return is_number(dtype)     ? "numbers"
         : is_text(dtype)     ? "text"
         : is_datetime(dtype) ? "dates"
                              : "durations";
}

}  // namespace ndc::interpreter
