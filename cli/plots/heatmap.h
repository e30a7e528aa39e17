#pragma once

#include "cli/plots/axis.h"
#include "cli/plots/colours.h"
#include "engine/interpreter/values/picture.h"
#include "engine/storage/buffer.h"

namespace ndc::cli {

/// An image at the size of a drawing. Where it shrinks, a pixel is the mean of its elements that
/// are not NaN, or NaN if half of them are. The array streams, once.
class Heatmap {
 public:
  /// The size in pixels that best fills the room: square ones, unless the image is very thin.
  static std::pair<Index, Index> fitted_size(const Picture& picture, Index most_rows,
                                             Index most_columns);

  Heatmap(const Picture& picture, Index rows, Index columns);

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }

  /// The positions of the elements.
  Axis down() const { return positions(0); }
  Axis across() const { return positions(1); }

  const Axis& scale() const { return scale_; }
  bool has_own_colours() const { return channels_ > 1; }
  Index nan_count() const { return nan_count_; }

  /// Whether the array is so large that only evenly spaced rows and columns were read.
  bool is_sampled() const { return is_sampled_; }

  /// The pixel's place on the scale, from 0 to 1, or NaN.
  double share(Index row, Index column, Index channel = 0) const;
  Rgb colour(Index row, Index column) const;

 private:
  Axis positions(int axis) const { return {-0.5, static_cast<double>(shape_[axis]) - 0.5, true}; }
  void average(const NodePtr& values);
  void choose_scale(const Picture& picture);

  Shape shape_;
  Index rows_;
  Index columns_;
  Index channels_;
  Index cell_rows_;  ///< Fewer than the pixels, where the image grows.
  Index cell_columns_;
  Buffer cells_;
  Axis scale_;
  Index nan_count_ = 0;
  bool is_sampled_ = false;
};

}  // namespace ndc::cli
