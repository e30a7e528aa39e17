#include "engine/algorithms/images/distance_transform.h"

#include <cmath>
#include <limits>

#include "engine/algorithms/gather/gather_along.h"
#include "engine/algorithms/lanes.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"

namespace ndc::algorithms {
namespace {

/// The lower envelope of a parabola at each position, whose vertex has the height `squares`
/// (Maurer, Qi and Raghavan, 2003). Of two that are as low, the earlier wins.
void lower_envelope(const double* squares, Index length, double spacing, Index* vertices,
                    double* out, Index* nearest) {
  const auto gap = [&](Index from, Index to) { return static_cast<double>(to - from) * spacing; };
  const auto is_hidden = [&](Index left, Index middle, Index right) {
    const double a = gap(left, middle);
    const double b = gap(middle, right);
    return (a + b) * squares[middle] - b * squares[left] - a * squares[right] - a * b * (a + b) > 0;
  };
  Index count = 0;
  for (Index position = 0; position < length; ++position) {
    if (std::isinf(squares[position])) continue;
    while (count > 1 && is_hidden(vertices[count - 2], vertices[count - 1], position)) --count;
    vertices[count++] = position;
  }
  if (count == 0) vertices[0] = 0;
  for (Index position = 0, lowest = 0; position < length; ++position) {
    const auto height = [&](Index number) {
      const double along = gap(position, vertices[number]);
      return squares[vertices[number]] + along * along;
    };
    while (lowest + 1 < count && height(lowest + 1) < height(lowest)) ++lowest;
    out[position] = height(lowest);
    if (nearest != nullptr) nearest[position] = vertices[lowest];
  }
}

}  // namespace

NearestZeros nearest_zeros(const NodePtr& mask, const std::vector<double>& spacing,
                           bool with_positions) {
  NearestZeros found{where(mask, std::numeric_limits<double>::infinity(), 0.0), {}};
  for (int axis = 0; axis < mask->ndim(); ++axis) {
    const Index length = mask->length(axis);
    LaneWork work{"distance_transform", {{DType::float64, {length}}}, 8 * length, {}};
    if (with_positions) work.results.push_back({DType::int64, {length}});
    work.run = [=, step = spacing[axis]](const LaneBatch& batch) {
      ScratchFrame frame;
      auto* const vertices = reinterpret_cast<Index*>(frame.take(8 * length));
      for (Index lane = 0; lane < batch.count; ++lane) {
        lower_envelope(batch.operands[0].at<double>(lane), length, step, vertices,
                       batch.results[0].at<double>(lane),
                       with_positions ? batch.results[1].at<Index>(lane) : nullptr);
      }
    };
    const std::vector<NodePtr> results =
        map_lanes({{move_axis(found.squared_distances, axis, -1)}}, std::move(work));
    found.squared_distances = move_axis(results[0], -1, axis);
    if (!with_positions) continue;
    const NodePtr nearest = move_axis(results[1], -1, axis);
    for (NodePtr& earlier : found.positions) earlier = gather_along(earlier, axis, nearest);
    found.positions.push_back(nearest);
  }
  return found;
}

}  // namespace ndc::algorithms
