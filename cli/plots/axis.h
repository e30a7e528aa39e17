#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/graph/node.h"

namespace ndc::cli {

struct Tick {
  double value;
  std::string label;
};

/// An array as float64 places on an axis: seconds since 1970 for dates, and logarithms on a log
/// scale. What has no place there is NaN.
NodePtr axis_places(const NodePtr& array, bool is_log);

/// The same for an end of a range, if it is given.
std::optional<double> axis_place(std::optional<double> number, bool is_log);

/// A range of such places along one side of a picture.
struct Axis {
  double low = 0;
  double high = 1;
  bool is_whole = false;  ///< Whether only integers, or for dates days, make sense as ticks.
  bool is_log = false;
  std::optional<Calendar> calendar = {};  ///< Set for dates.
  NodePtr categories = nullptr;           ///< If set, the labels of the places 0, 1, ..

  /// From finite ends, which may be equal, for data of that dtype.
  static Axis covering(double low, double high, DType dtype, bool is_log = false);

  /// 0 at the low end and 1 at the high one.
  double fraction(double value) const { return (value / 2 - low / 2) / (high / 2 - low / 2); }

  /// Which of `count` equal parts the value is in, or the nearest.
  Index part(double value, Index count) const;

  /// Round values, ascending: about `count` at most.
  std::vector<Tick> ticks(Index count) const;

  /// On a log scale that is short enough, 1 to 9 times each power of ten.
  std::vector<double> minor_ticks() const;

  /// A place, with the digits that tell where on the axis it is.
  std::string label(double value) const;
};

/// In characters.
Index longest_label(const std::vector<Tick>& ticks);

}  // namespace ndc::cli
