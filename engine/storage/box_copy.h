#pragma once

#include <cstddef>
#include <vector>

#include "engine/storage/region.h"

namespace ndc {

/// A copy between two strided boxes, with its loop order chosen once so that it can be repeated
/// cheaply. Broadcasts, gathers of slices and transposes all come down to this.
class BoxCopy {
 public:
  BoxCopy(const Shape& shape, Index itemsize, const Strides& to, const Strides& from);

  void operator()(std::byte* to, const std::byte* from) const { copy(0, to, from); }

 private:
  struct Loop {
    Index count;
    Index to;
    Index from;
  };

  void copy(std::size_t depth, std::byte* to, const std::byte* from) const;

  template <Index Size>
  void copy_plane(std::byte* to, const std::byte* from) const;

  Index itemsize_;
  std::vector<Loop> loops_;  ///< The last two, rows and columns, make a plane.
  Index band_;               ///< Columns that are copied for all rows before the next ones.
};

void copy_box(const Shape& shape, Index itemsize, const Box& to, const ConstBox& from);

}  // namespace ndc
