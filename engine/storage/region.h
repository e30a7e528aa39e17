#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/types/shape.h"

namespace ndc {

/// `count` positions along an axis.
struct Interval {
  Index start = 0;
  Index count = 1;
  Index step = 1;

  Index last() const { return start + (count - 1) * step; }
  bool operator==(const Interval&) const = default;
};

/// A box in an array: an interval for each axis, not empty, with a positive step.
using Region = std::vector<Interval>;

/// The distance between neighbours along each axis.
using Strides = std::vector<Index>;

/// A box of elements in memory. Its strides are in bytes and may be zero or negative.
template <class Byte>
struct BasicBox {
  Byte* data = nullptr;
  Strides strides;

  /// The part of this box that `region` selects.
  BasicBox select(const Region& region) const {
    BasicBox part = *this;
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      part.data += region[axis].start * strides[axis];
      part.strides[axis] *= region[axis].step;
    }
    return part;
  }
};
using Box = BasicBox<std::byte>;
using ConstBox = BasicBox<const std::byte>;

Region whole_region(const Shape& shape);
Shape shape_of(const Region& region);

/// The strides of elements, each `unit` long, that lie without gaps in `order`.
Strides dense_strides(const Shape& shape, const Axes& order, Index unit);
Strides c_strides(const Shape& shape, Index unit);

/// Whether the two give the same position to each element of `shape`.
bool same_strides(const Shape& shape, const Strides& left, const Strides& right);

/// The positions that two intervals share, as indices into each of them.
struct Overlap {
  Interval in_first;
  Interval in_second;
};

/// Both steps must be positive.
std::optional<Overlap> overlap(const Interval& first, const Interval& second);

/// Whether any of its steps is above 1.
bool is_strided(const Region& region);

/// Whether `part` lies within `whole`, whose steps are 1.
bool contains(const Region& whole, const Region& part);

/// Boxes that cover the positions of `shape` around `inner`, whose steps are 1.
std::vector<Region> boxes_around(const Region& inner, const Shape& shape);

/// Where the `index`-th element of a region, in C order, lies in the array. Its steps must be 1.
Shape position_in(const Region& region, Index index);

/// Moves `position` to the next one in C order. At the end it starts again and returns false.
bool advance(Shape& position, const Shape& shape);

}  // namespace ndc
