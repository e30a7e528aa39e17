#pragma once

#include <optional>

#include "engine/base/text.h"
#include "engine/graph/node.h"

namespace ndc::interpreter {

/// What to draw. Nothing is computed until the size of the drawing is known.
struct Picture {
  enum class Kind : std::uint8_t { plot, histogram, image };

  Kind kind;

  /// Real numbers. A plot has a column for each series, a histogram any shape, and an image rows,
  /// columns and perhaps three colours.
  NodePtr values;

  NodePtr x = nullptr;                    ///< For a plot: one for each row, or null.
  std::optional<bool> joins_points = {};  ///< For a plot. By default, if x never turns back.
  std::optional<Index> bins = {};
  std::optional<double> low = {};  ///< The ends of a histogram's bins, or of a colour scale.
  std::optional<double> high = {};

  std::string description() const {
    if (kind == Kind::plot) return "a plot of " + counted(values->size(), "point");
    if (kind == Kind::histogram) return "a histogram of " + counted(values->size(), "value");
    return formatted("an image of {} x {}", values->length(0), values->length(1));
  }
};

}  // namespace ndc::interpreter
