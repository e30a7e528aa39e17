#pragma once

#include "cli/plots/axis.h"
#include "engine/interpreter/values/picture.h"

namespace ndc::cli {

/// One side of an image. As in xarray, an element reaches halfway to its neighbours' coordinates.
/// Text, and coordinates that are not in order, label evenly spaced positions.
Axis image_axis(const Picture::Scale& scale, Index length);

/// Along one side of an image, groups the elements into cells, of which each pixel shows one. A
/// cell has the elements whose coordinates are in one pixel. The coordinates stream.
class CellMap {
 public:
  CellMap(const Picture::Scale& scale, Index length, Index pixels);

  const Axis& axis() const { return axis_; }
  Index pixels() const { return std::ssize(cell_of_pixel_); }
  Index cells() const { return std::ssize(starts_) - 1; }

  /// Pixels count from the low end of the axis.
  Index cell_of_pixel(Index pixel) const { return cell_of_pixel_[pixel]; }
  Index cell_of_element(Index element) const;

  /// In elements.
  Index smallest_cell() const;

 private:
  void divide_evenly(Index length);
  void divide_by(const NodePtr& places);

  Axis axis_;
  std::vector<Index> starts_;  ///< The first element of each cell, and then the length.
  std::vector<Index> cell_of_pixel_;
};

}  // namespace ndc::cli
