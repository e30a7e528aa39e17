#pragma once

#include <functional>

#include "engine/storage/region.h"

// Cutting an array into batches, and a batch into the parts that are copied.

namespace ndc::device {

/// Halves sides of `box` until its `fullness` is at most 1, or it is one element. It keeps whole
/// `unit`s if that is enough. The slowest axis goes first, even where that gains little if
/// `keeps_order`; a box of single units is then one run of elements.
Shape shrunk(Shape box, const Axes& order, const Shape& unit,
             const std::function<double(const Shape&)>& fullness, bool keeps_order);

/// Visits the parts of an array that a grid of such boxes cuts it into.
void for_each_box(const Shape& shape, const Shape& box, const Axes& order,
                  const std::function<void(const Region&)>& visit);

}  // namespace ndc::device
