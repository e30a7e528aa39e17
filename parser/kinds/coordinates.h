#pragma once

#include "engine/core/structure.h"
#include "parser/values/value.h"

namespace ndc {

/// The numbers or text that label the positions along an axis, if any do. A file's are opened only
/// when they are needed.
class Coordinates {
 public:
  Coordinates() = default;

  /// `array` is the address of the array whose dimension this is.
  Coordinates(const Dimension& dimension, Index length, const std::string& array);

  /// From a 1-D array or text.
  explicit Coordinates(const Value& values);

  /// Plain, or text.
  std::optional<Value> values() const;

  /// With their attributes, for saving.
  std::optional<Member> stored() const;

  /// Whether a selection can matter, which this tells without opening anything.
  bool may_exist() const { return origin_ != nullptr; }
  bool exist() const;

  /// Those at the positions that `select` takes from a 1-D array of all.
  Coordinates selected(const std::function<NodePtr(const NodePtr&)>& select) const;

  /// Both must exist. Values in different `units` disagree.
  bool agree_with(const Coordinates& other) const;

  /// Whether both are parts of those of one array.
  bool are_akin_to(const Coordinates& other) const;

  /// None unless all exist. If their units differ, there is a warning about the dimension `name`.
  static Coordinates joined(const std::vector<Coordinates>& parts, const std::string& name);

 private:
  struct Origin;

  NodePtr positions() const;

  std::shared_ptr<Origin> origin_;
  NodePtr positions_;  ///< Into the origin's. Null for all of them.
};

}  // namespace ndc
