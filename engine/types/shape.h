#pragma once

#include <cstdint>
#include <vector>

#include "engine/base/index.h"
#include "engine/types/dtype.h"

namespace ndc {

using Shape = std::vector<Index>;

/// Axis numbers. As an order of axes, the slowest comes first.
using Axes = std::vector<int>;

inline constexpr int max_dimensions = 32;

/// `ndim` itself. Throws past max_dimensions.
int checked_ndim(Index ndim);

Index element_count(const Shape& shape);

/// 0, 1, .. ndim - 1.
Axes c_order(int ndim);
Axes fortran_order(int ndim);

bool contains(const Axes& axes, int axis);

/// The axes that are not listed, ascending.
Axes other_axes(const Axes& axes, int ndim);

/// `first`, and then `second`.
Shape followed_by(Shape first, const Shape& second);

Shape with_length(Shape shape, int axis, Index length);
Shape without_last(const Shape& shape, int count = 1);

/// `values[axis]` for each of `axes`.
Shape permuted(const Shape& values, const Axes& axes);

/// Counts a negative axis from the end. Throws if it is out of range.
int normalize_axis(Index axis, int ndim);

/// Throws if an axis is out of range or given twice.
Axes normalize_axes(const std::vector<Index>& axes, int ndim);

/// Throws, naming both shapes, if they do not broadcast.
Shape broadcast_shapes(const Shape& left, const Shape& right);

/// What is known about an array before any element is read.
struct ArrayType {
  DType dtype = DType::float64;
  Shape shape;

  int ndim() const { return static_cast<int>(shape.size()); }
  Index size() const { return element_count(shape); }
  /// It stops at the largest Index, which only a sparse array's shape can reach.
  Index nbytes() const;

  /// Throws for a negative length, too many dimensions, or a size past 64 bits.
  void validate() const;
};

}  // namespace ndc
