#include "engine/types/shape.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "engine/base/error.h"

namespace ndc {

Index element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

Axes c_order(int ndim) {
  Axes order(ndim);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Axes fortran_order(int ndim) {
  Axes order(ndim);
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

bool contains(const Axes& axes, int axis) {
  return std::find(axes.begin(), axes.end(), axis) != axes.end();
}

Axes other_axes(const Axes& axes, int ndim) {
  Axes others = c_order(ndim);
  std::erase_if(others, [&](int axis) { return contains(axes, axis); });
  return others;
}

Shape followed_by(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Shape with_length(Shape shape, int axis, Index length) {
  shape[axis] = length;
  return shape;
}

Shape without_last(const Shape& shape, int count) { return {shape.begin(), shape.end() - count}; }

Shape permuted(const Shape& values, const Axes& axes) {
  Shape result;
  result.reserve(axes.size());
  for (const int axis : axes) result.push_back(values[axis]);
  return result;
}

int normalize_axis(Index axis, int ndim) {
  if (axis < -ndim || axis >= ndim) {
    throw Error("axis {} is out of bounds for an array of {}", axis, counted(ndim, "dimension"))
        .as(ExceptionClass::axis_error);
  }
  return static_cast<int>(axis < 0 ? axis + ndim : axis);
}

Axes normalize_axes(const std::vector<Index>& axes, int ndim) {
  Axes result;
  for (const Index given : axes) {
    const int axis = normalize_axis(given, ndim);
    if (contains(result, axis)) throw Error("axis {} is given twice", axis);
    result.push_back(axis);
  }
  return result;
}

Shape broadcast_shapes(const Shape& left, const Shape& right) {
  const bool left_is_longer = left.size() >= right.size();
  Shape result = left_is_longer ? left : right;
  const Shape& shorter = left_is_longer ? right : left;
  const std::size_t offset = result.size() - shorter.size();
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    Index& length = result[offset + axis];
    if (length == 1) {
      length = shorter[axis];
    } else if (shorter[axis] != 1 && shorter[axis] != length) {
      throw Error("shapes {} and {} do not broadcast", left, right);
    }
  }
  return result;
}

int checked_ndim(Index ndim) {
  if (ndim > max_dimensions)
    throw Error("{} dimensions are more than the limit of {}", ndim, max_dimensions).uncatchable();
  return static_cast<int>(ndim);
}

Index ArrayType::nbytes() const {
  Index bytes = 0;
  return __builtin_mul_overflow(size(), itemsize(dtype), &bytes) ? std::numeric_limits<Index>::max()
                                                                 : bytes;
}

void ArrayType::validate() const {
  checked_ndim(ndim());
  Index bytes = itemsize(dtype);
  for (const Index length : shape) {
    if (length < 0) throw Error("shape {} has a negative length", shape);
    if (__builtin_mul_overflow(bytes, std::max<Index>(length, 1), &bytes)) {
      throw Error("shape {} is too large: its size does not fit in 64 bits", shape);
    }
  }
}

}  // namespace ndc
