#include "engine/graph/index_map.h"

#include <algorithm>
#include <cstdlib>

namespace ndc::graph {

IndexMap broadcast_map(const Shape& operand, int ndim) {
  IndexMap map;
  map.reserve(operand.size());
  int axis = ndim - static_cast<int>(operand.size());
  for (const Index length : operand) map.push_back(AxisMap::along(axis++, length));
  return map;
}

IndexMap compose(const IndexMap& inner, const IndexMap& outer) {
  IndexMap map = inner;
  for (AxisMap& entry : map) {
    if (entry.axis == AxisMap::fixed) continue;
    const AxisMap& next = outer[entry.axis];
    entry = {entry.start + entry.step * next.start, entry.step * next.step, next.axis};
  }
  return map;
}

Shape varying_shape(const IndexMap& map, const Shape& loop) {
  Shape shape(loop.size(), 1);
  for (const AxisMap& entry : map) {
    if (entry.axis != AxisMap::fixed) shape[entry.axis] = loop[entry.axis];
  }
  return shape;
}

bool keeps_axis_order(const IndexMap& map) {
  int last = AxisMap::fixed;
  for (const AxisMap& entry : map) {
    if (entry.axis != AxisMap::fixed && entry.axis < last) return false;
    last = std::max(last, entry.axis);
  }
  return true;
}

Region operand_region(const IndexMap& map, const Region& region) {
  Region result;
  result.reserve(map.size());
  for (const AxisMap& entry : map) {
    if (entry.axis == AxisMap::fixed) {
      result.push_back({entry.start});
      continue;
    }
    const Interval& loop = region[entry.axis];
    result.push_back({entry.start + entry.step * (entry.step > 0 ? loop.start : loop.last()),
                      loop.count, loop.count > 1 ? std::abs(entry.step) * loop.step : 1});
  }
  return result;
}

ConstBox loop_box(const IndexMap& map, const Region& region, const ConstBox& operand) {
  ConstBox box{operand.data, Strides(region.size())};
  for (std::size_t axis = 0; axis < map.size(); ++axis) {
    const AxisMap& entry = map[axis];
    if (entry.axis == AxisMap::fixed) continue;
    const Index stride = operand.strides[axis];
    if (entry.step < 0) box.data += (region[entry.axis].count - 1) * stride;
    box.strides[entry.axis] = entry.step < 0 ? -stride : stride;
  }
  return box;
}

Layout loop_layout(const IndexMap& map, int ndim, const Layout& operand) {
  Layout layout{{}, Shape(ndim, 1), Shape(ndim, 1)};
  Axes varying;
  for (const int axis : operand.order) {
    const AxisMap& entry = map[axis];
    if (entry.axis == AxisMap::fixed) continue;
    varying.push_back(entry.axis);
    layout.grain[entry.axis] = ceil_div(operand.grain[axis], std::abs(entry.step));
    layout.chunk[entry.axis] = ceil_div(operand.chunk[axis], std::abs(entry.step));
  }
  auto next = varying.begin();
  for (int axis = 0; axis < ndim; ++axis) {
    layout.order.push_back(contains(varying, axis) ? *next++ : axis);
  }
  return layout;
}

}  // namespace ndc::graph
