#pragma once

#include <map>

#include "engine/interpreter/kinds/named.h"

namespace ndc::interpreter {

/// Pairs the operands of one operation by their coordinates, along the dimensions that they share.
///
/// The same labels in another order are matched. Ranges that do not overlap pair by position, with
/// a warning, and so without one do shifted slices of one array. Anything else is an error.
class LabelMatcher {
 public:
  /// With `ignores_single_positions`, an axis of length 1 gives no warning.
  explicit LabelMatcher(bool ignores_single_positions = false)
      : ignores_single_positions_(ignores_single_positions) {}

  /// The operand, or each array in it, in the order of the first one that had coordinates along
  /// each dimension. Its `unpaired` axes do not count.
  Value matched(const Value& operand, const Axes& unpaired = {});

  /// Those of the operands so far that have this length. None if they differ.
  Coordinates common(const std::string& name, Index length) const;

 private:
  struct Reference {
    Coordinates coordinates;
    bool is_shared = true;
  };

  /// For each of the reference's labels, its position among the others. Null if they pair by
  /// position.
  NodePtr positions_in(Reference& reference, const Coordinates& others,
                       const std::string& name) const;

  bool ignores_single_positions_;
  std::map<std::pair<std::string, Index>, Reference> references_;
};

/// The second, in the order of the first.
Value matched_to(const Value& first, const Value& second, const Axes& unpaired = {});

}  // namespace ndc::interpreter
