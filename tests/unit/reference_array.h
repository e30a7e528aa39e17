#pragma once

#include <functional>
#include <numeric>

#include "engine/storage/region.h"

namespace ndc::testing {

/// An array done in the plainest way, one element at a time, to check the engine against.
struct ReferenceArray {
  Shape shape;
  std::vector<double> values;

  static ReferenceArray generate(const Shape& shape, const std::function<double(Shape)>& element) {
    ReferenceArray array{shape, {}};
    Shape position(shape.size());
    do {
      array.values.push_back(element(position));
    } while (advance(position, shape));
    return array;
  }

  /// Broadcasts: leading coordinates, and those on axes of length 1, are ignored.
  Index offset_of(const Shape& position) const {
    Index offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      offset = offset * shape[axis] + position[position.size() - shape.size() + axis] % shape[axis];
    }
    return offset;
  }

  double at(const Shape& position) const { return values[offset_of(position)]; }

  /// Applies `fold` to the elements behind each output, in C order. The axes are kept.
  ReferenceArray reduced(const Axes& axes,
                         const std::function<double(const std::vector<double>&)>& fold) const {
    ReferenceArray result{shape, {}};
    for (const int axis : axes) result.shape[axis] = 1;
    std::vector<std::vector<double>> groups(element_count(result.shape));
    Shape position(shape.size());
    do {
      groups[result.offset_of(position)].push_back(at(position));
    } while (advance(position, shape));
    for (const std::vector<double>& group : groups) result.values.push_back(fold(group));
    return result;
  }
};

}  // namespace ndc::testing
