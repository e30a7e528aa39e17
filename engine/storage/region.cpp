#include "engine/storage/region.h"

#include <algorithm>
#include <numeric>

namespace ndc {

Region whole_region(const Shape& shape) {
  Region region;
  region.reserve(shape.size());
  for (const Index length : shape) region.push_back({.count = length});
  return region;
}

Shape shape_of(const Region& region) {
  Shape shape;
  shape.reserve(region.size());
  for (const Interval& interval : region) shape.push_back(interval.count);
  return shape;
}

Strides dense_strides(const Shape& shape, const Axes& order, Index unit) {
  Strides strides(shape.size());
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[*axis] = unit;
    unit *= shape[*axis];
  }
  return strides;
}

Strides c_strides(const Shape& shape, Index unit) {
  return dense_strides(shape, c_order(static_cast<int>(shape.size())), unit);
}

bool same_strides(const Shape& shape, const Strides& left, const Strides& right) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && left[axis] != right[axis]) return false;
  }
  return true;
}

std::optional<Overlap> overlap(const Interval& first, const Interval& second) {
  if (first.step < second.step) {
    const auto swapped = overlap(second, first);
    return swapped ? std::optional<Overlap>({swapped->in_second, swapped->in_first}) : std::nullopt;
  }
  const Index high = std::min(first.last(), second.last());
  if (high < std::max(first.start, second.start)) return std::nullopt;

  // Shared positions recur with this period in `first`, so one period holds the first of them.
  const Index divisor = std::gcd(first.step, second.step);
  const Index period = second.step / divisor;
  const Index begin = ceil_div(std::max<Index>(second.start - first.start, 0), first.step);
  const Index last = (high - first.start) / first.step;
  for (Index index = begin; index <= last && index < begin + period; ++index) {
    const Index offset = first.start + index * first.step - second.start;
    if (offset % second.step != 0) continue;
    const Index count = (last - index) / period + 1;
    return Overlap{{index, count, count > 1 ? period : 1},
                   {offset / second.step, count, count > 1 ? first.step / divisor : 1}};
  }
  return std::nullopt;
}

bool contains(const Region& whole, const Region& part) {
  return std::ranges::equal(whole, part, [](const Interval& outer, const Interval& inner) {
    return outer.start <= inner.start && inner.last() <= outer.last();
  });
}

std::vector<Region> boxes_around(const Region& inner, const Shape& shape) {
  std::vector<Region> boxes;
  Region rest = whole_region(shape);
  for (std::size_t axis = 0; axis < rest.size(); ++axis) {
    const Index end = inner[axis].last() + 1;
    for (const Interval side : {Interval{0, inner[axis].start}, {end, shape[axis] - end}}) {
      rest[axis] = side;
      if (side.count > 0) boxes.push_back(rest);
    }
    rest[axis] = inner[axis];
  }
  return boxes;
}

bool is_strided(const Region& region) {
  return std::ranges::any_of(region, [](const Interval& interval) { return interval.step > 1; });
}

Shape position_in(const Region& region, Index index) {
  Shape position(region.size());
  for (std::size_t axis = region.size(); axis-- > 0; index /= region[axis].count)
    position[axis] = region[axis].start + index % region[axis].count;
  return position;
}

bool advance(Shape& position, const Shape& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (++position[axis] < shape[axis]) return true;
    position[axis] = 0;
  }
  return false;
}

}  // namespace ndc
