#pragma once

#include "engine/interpreter/kinds/label_matching.h"
#include "engine/interpreter/kinds/named.h"

namespace ndc::interpreter {

/// The axes that some arrays have between them, matched by name. They come in the order of the
/// first array that has all the names, or else as they first appear. An axis without a name pairs
/// by its place from the end.
class Alignment {
 public:
  /// Of the named ones among `operands`. Throws if two lengths under one name differ, unless one
  /// is 1.
  explicit Alignment(const std::vector<Value>& operands);

  Strings names() const { return names_of(axes_); }

  /// The operand without its names, with its axes where they belong, and matched by its
  /// coordinates.
  Value aligned(const Value& operand) const;

  /// Warns if NumPy would accept the shapes too, and pair other axes.
  void warn_of_other_pairing() const;

  /// Those of a result of `shape`, with the coordinates on which the operands agree.
  NamedAxes axes_for(const Shape& shape) const;

 private:
  /// Where each axis goes, or -1 for one of length 1 that has no place.
  std::vector<int> places_of(const Value& operand) const;

  std::vector<Value> operands_;
  std::vector<Value> named_;
  LabelMatcher matcher_;
  std::vector<Value> matched_;  ///< For each named one.
  NamedAxes axes_;
};

/// `value`, without names, so that it broadcasts against `target`, which must have all of them.
Value aligned_with(const Value& target, const Value& value);

}  // namespace ndc::interpreter
