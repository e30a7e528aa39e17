#pragma once

#include <functional>

#include "engine/storage/region.h"

// Cutting an array into batches, and a batch into the parts that are copied.

namespace ndc::device {

/// Halves the slowest axes of `box` in turn until it `fits`, or is one element. It keeps whole
/// `unit`s if that is enough.
Shape shrunk(Shape box, const Axes& order, const Shape& unit,
             const std::function<bool(const Shape&)>& fits);

/// The positions of a `part` of a region, in what the region is itself a part of.
Region within(const Region& region, Region part);

/// Visits the parts of an array that a grid of such boxes cuts it into.
void for_each_box(const Shape& shape, const Shape& box, const Axes& order,
                  const std::function<void(const Region&)>& visit);

}  // namespace ndc::device
