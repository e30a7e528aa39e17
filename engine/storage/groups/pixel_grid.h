#pragma once

#include "engine/storage/groups/group.h"

// The attributes that say where an image's pixels lie: the WCS of FITS, the tags of GeoTIFF, and
// TIFF's `axes` and pixel sizes. They follow a view of the image where they can, in any format.

namespace ndc {

/// Where the elements of an array lie in the original that it is a view of.
struct GridView {
  /// Position `i` on `axis` of the view is `start + step * i` on an axis of the original. An axis
  /// of which the view has one position has no `axis`, and a step of 1.
  struct AxisSlice {
    Index start = 0;
    Index step = 1;
    std::optional<int> axis = {};

    bool operator==(const AxisSlice&) const = default;
  };

  std::vector<AxisSlice> slices;  ///< For each axis of the original.
  Shape shape;                    ///< Of the view.

  bool operator==(const GridView&) const = default;
};

/// The metadata for such a view. Without one, the elements were rearranged in another way, and
/// those attributes are dropped.
Metadata on_pixel_grid(Metadata metadata, const std::optional<GridView>& view);

bool have_same_pixel_grid(const Metadata& first, const Metadata& second);

}  // namespace ndc
