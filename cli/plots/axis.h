#pragma once

#include <string>
#include <vector>

#include "engine/types/shape.h"

namespace ndc::cli {

struct Tick {
  double value;
  std::string label;
};

/// A range of values along one side of a picture.
struct Axis {
  double low = 0;
  double high = 1;
  bool is_whole = false;  ///< Whether only integers make sense as ticks.

  /// From finite ends, which may be equal.
  static Axis covering(double low, double high, bool is_whole);

  /// 0 at the low end and 1 at the high one.
  double share(double value) const { return (value / 2 - low / 2) / (high / 2 - low / 2); }

  /// Which of `count` equal parts the value is in, or the nearest.
  Index part(double value, Index count) const;

  /// Round values, ascending: about `count` at most, and at least one.
  std::vector<Tick> ticks(Index count) const;
};

Index longest_label(const std::vector<Tick>& ticks);

}  // namespace ndc::cli
