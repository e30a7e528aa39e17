#pragma once

#include <functional>
#include <optional>

#include "engine/base/text.h"
#include "engine/graph/node.h"

namespace ndc::interpreter {

/// What to draw. Nothing is computed until the size of the drawing is known. Its text has no
/// control characters but newlines.
struct Picture {
  enum class Kind : std::uint8_t { plot, histogram, image };

  /// One way in which data shows: across, upwards, or by colour.
  struct Scale {
    std::string label = {};
    /// Numbers, times or text: one for each position along the matching axis of `values`. Null
    /// stands for the positions, and is also what a scale of the values themselves has.
    NodePtr coordinates = nullptr;
    bool is_log = false;
  };

  Kind kind;

  /// Real numbers or times. A plot has a column for each series, a histogram any shape, and an
  /// image rows, columns and perhaps three colours.
  NodePtr values;

  std::function<std::string()> title = [] { return std::string(); };
  Scale x = {};
  Scale y = {};
  Scale colour = {};        ///< A plot's legend, or an image's colour bar.
  bool y_increases = true;  ///< Upwards.

  std::optional<bool> joins_points = {};  ///< For a plot. By default, if x never turns back.
  std::optional<Index> bins = {};
  std::optional<double> low = {};  ///< The ends of a histogram's bins, or of a colour scale.
  std::optional<double> high = {};

  // For an image.

  std::string colormap = {};  ///< By default, it depends on whether the scale diverges.
  int clipped_percent = 1;    ///< Of the pixels, beyond each end that is not given.
  bool may_diverge = false;   ///< Whether data on both sides of 0 centres the scale there.
  std::optional<double> centre = {};
  bool has_square_pixels = true;

  std::string description() const {
    if (kind == Kind::plot) return "a plot of " + counted(values->size(), "point");
    if (kind == Kind::histogram) return "a histogram of " + counted(values->size(), "value");
    return formatted("an image of {} x {}", values->length(0), values->length(1));
  }
};

}  // namespace ndc::interpreter
