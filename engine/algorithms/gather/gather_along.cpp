#include "engine/algorithms/gather/gather_along.h"

#include <cstring>
#include <utility>

#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/lanes.h"
#include "engine/algorithms/reading.h"
#include "engine/exec/configuration.h"
#include "engine/graph/views.h"

namespace ndc::algorithms {
namespace {

/// Reads each row once, whichever way the rows lie.
NodePtr gather_within_rows(const NodePtr& array, const NodePtr& positions) {
  const ArrayType row{array->dtype(), {positions->length(-1)}};
  const auto run = [row](const LaneBatch& lanes) {
    visit_itemsize(row.dtype, [&]<Index Size>() {
      for (Index lane = 0; lane < lanes.count; ++lane) {
        const std::byte* const from = lanes.operands[0].at<std::byte>(lane);
        std::byte* out = lanes.results[0].at<std::byte>(lane);
        for (const Index position : std::span(lanes.operands[1].at<Index>(lane), row.shape[0]))
          std::memcpy(std::exchange(out, out + Size), from + position * Size, Size);
      }
    });
  };
  return map_lanes({{array}, {positions}}, {"gather", {row}, 0, run})[0];
}

}  // namespace

NodePtr gather_along(const NodePtr& array, int axis, const NodePtr& positions) {
  const Index length = array->length(axis);
  const Index count = positions->length(axis);
  Indices indices = indices_along(array->shape(), axis, positions);
  const bool takes_few = count < length / 16;
  if (!takes_few && std::max(length, count) <= exec::settings().tile_bytes / 2 &&
      element_count(indices.result_shape(array->shape())) > 0) {
    return move_axis(gather_within_rows(move_axis(array, axis, -1), move_axis(positions, axis, -1)),
                     -1, axis);
  }
  indices.are_local = takes_few && axis == array->ndim() - 1;
  return gather(array, indices);
}

}  // namespace ndc::algorithms
