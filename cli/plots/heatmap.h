#pragma once

#include "cli/plots/cell_map.h"
#include "cli/plots/drawing.h"
#include "engine/interpreter/values/picture.h"
#include "engine/storage/buffer.h"

namespace ndc::cli {

/// An image at the size of a drawing. Where it shrinks, a pixel is the mean of its elements that
/// are not NaN, or NaN if half of them are. The array streams, once.
class Heatmap {
 public:
  /// The size in pixels that best fills the room: square ones if the picture has them, unless
  /// it is very thin.
  static std::pair<Index, Index> fitted_size(const Picture& picture, Index most_rows,
                                             Index most_columns);

  Heatmap(const Picture& picture, Index rows, Index columns);

  Index rows() const { return down_.pixels(); }
  Index columns() const { return across_.pixels(); }

  const Axis& x() const { return across_.axis(); }
  const Axis& y() const { return down_.axis(); }
  const Axis& scale() const { return scale_; }
  const library::Colormap& colormap() const { return colormap_; }
  bool has_own_colours() const { return channels_ > 1; }

  /// Whether some elements have no colour; and what they are, with their number if all were read.
  bool has_gaps() const { return gap_count_ > 0; }
  std::string gap_label() const;

  /// Whether the array is so large that only evenly spaced rows and columns were read.
  bool is_sampled() const { return is_sampled_; }

  /// The pixel's place on the scale, from 0 to 1, or NaN. Rows count from the top.
  double fraction(Index row, Index column, Index channel = 0) const;
  Rgb colour(Index row, Index column) const;
  Bitmap bitmap() const;

 private:
  /// Fills `means_`. Gives the least and the greatest finite place, in the wrong order if there
  /// is none.
  std::pair<double, double> average();
  std::pair<double, double> percentiles() const;
  /// From the ends that the data suggests.
  void choose_scale(double low, double high);

  const Picture& picture_;
  CellMap down_;
  CellMap across_;
  Index channels_;
  Buffer means_;  ///< A float64 for each channel of each cell.
  Axis scale_;
  library::Colormap colormap_{"viridis"};
  Index gap_count_ = 0;
  bool is_sampled_ = false;
};

}  // namespace ndc::cli
