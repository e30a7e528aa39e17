#pragma once

#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/values/picture.h"

// Pictures of arrays and tables, with the axes, labels and title that the data brings.

namespace ndc::library {

inline constexpr Index most_series = 8;

/// The names of the dimensions, coordinates or columns that a caller has put on each scale.
struct Placement {
  std::string x = {};
  Strings y = {};  ///< Only a table may have several.
  std::string hue = {};
};

/// An array of real numbers or times, which has elements, and its coordinates.
class Drawable {
 public:
  explicit Drawable(const Value& value);

  const NodePtr& values() const { return data_.data; }
  bool has_named_axes() const;

  /// Without the axes of length 1. A single value keeps one.
  Drawable squeezed() const;

  /// A series for each column, unless the placement says otherwise.
  Picture lines(const Placement& placement = {}) const;
  Picture histogram() const;
  /// With its first row at the top, unless the rows have coordinates.
  Picture image(const Placement& placement = {}) const;

 private:
  /// A picture with the title of this array.
  Picture titled(Picture::Kind kind, NodePtr values) const;

  /// The axis that a dimension or a coordinate of that name lies along.
  int axis_of(const std::string& name) const;

  /// From the coordinate of that name, or without one from the axis's own.
  Picture::Scale scale_along(int axis, const std::string& name = {}) const;

  Dataset dataset_;
  Variable data_;
  NodePtr column_names_;  ///< Set if it was a table.
};

/// A scale whose coordinates are the array, which may also be text.
Picture::Scale scale_of(const Value& array);

/// Whether the value is a table with its rows along one axis.
bool is_flat_table(const Value& value);

/// A series for each of a table's columns, or for those of its or a dataset's variables that are
/// named. Unless x is named, it is a first column of dates, or else the positions.
Picture lines_of_columns(const Dataset& dataset, const Placement& placement = {});

/// One element of a 1-D array, as short text without control characters. It is computed now.
std::string element_label(const NodePtr& array, Index position);

}  // namespace ndc::library
