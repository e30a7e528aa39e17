#include "engine/algorithms/fourier/column_transform.h"

#include <algorithm>

#include "engine/algorithms/fourier/smooth_transform.h"
#include "engine/algorithms/reading.h"
#include "engine/exec/materialize.h"
#include "engine/exec/reshaping_sink.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "engine/parallel/scheduler.h"
#include "engine/plan/tiling.h"
#include "engine/storage/composite/derived.h"
#include "engine/storage/stored_array.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

constexpr Index fewest_columns = 32;

/// `x` is a stack of matrices. The result has as many elements, in any shape.
template <class T>
void transform_bands(const Source& x, StoredArray& result, Transform transform,
                     const Settings& settings) {
  using Point = std::complex<T>;
  constexpr Index size = sizeof(Point);
  const Shape& shape = x.type().shape;
  const Index length = shape[1];
  // A spill file takes a system call for each row of a band.
  const bool is_in_memory = x.resident() != nullptr && result.data() != nullptr;
  const Index room = (is_in_memory ? settings.tile_bytes
                                   : std::min(settings.memory / 8, 32 * settings.tile_bytes)) /
                     length / size;
  const Index width = std::min(round_up(room + 1, fewest_columns), shape[2]);
  const Shape tile{std::clamp<Index>(room / width, 1, shape[0]), length, width};
  const plan::TileGrid grid(shape, {tile, tile}, c_order(3));
  const parallel::Workers workers =
      parallel::Workers::within_budget(grid.tile_count(), 0,
                                       SmoothTransform<T>::workspace_bytes(length) +
                                           (is_in_memory ? 0 : 2 * element_count(tile) * size),
                                       0);
  require_memory_for("a Fourier transform", workers.working_bytes);
  const SmoothTransform<T> smooth(length);
  parallel::run_independent_tasks(workers, grid.tile_count(), [&](Index number) {
    const Region band = grid.tile(number).value();
    const Shape part = shape_of(band);
    ScratchFrame frame;
    const ConstBox from = view_region(x, band, frame);
    const bool is_direct = result.data() != nullptr;
    const Box to = is_direct ? Box{result.data(), c_strides(shape, size)}.select(band)
                             : Box{frame.take(element_count(part) * size), c_strides(part, size)};
    for (Index matrix = 0; matrix < part[0]; ++matrix) {
      smooth.run_columns(
          reinterpret_cast<const Point*>(from.data + matrix * from.strides[0]),
          from.strides[1] / size, reinterpret_cast<Point*>(to.data + matrix * to.strides[0]),
          to.strides[1] / size, part[2], transform.is_inverse, static_cast<T>(transform.scale));
    }
    if (!is_direct) exec::ReshapingSink(shape, result, result.type()).write(band, to.data);
  });
}

/// The shape of the stack of matrices, in the order of storage, whose columns are the last axis.
Shape matrices_in(const Node& array) {
  Shape shape{1, array.length(-1), 1};
  std::size_t side = 0;
  for (const int axis : stride_order(array)) {
    if (axis == array.ndim() - 1) {
      side = 2;
    } else {
      shape[side] *= array.length(axis);
    }
  }
  return shape;
}

}  // namespace

bool suits_column_transform(const Node& array) {
  const Node* below = &array;
  while (below->as<op::View>() || below->as<op::Reshape>()) below = below->operands()[0].get();
  return (below->as<op::Call>() || exec::is_materialized(*below)) &&
         array.length(-1) <= longest_short_transform && is_smooth(array.length(-1)) &&
         exec::is_moderate(array) && matrices_in(array)[2] >= fewest_columns;
}

NodePtr column_transform(const NodePtr& array, Transform transform) {
  const Axes order = stride_order(*array);
  const NodePtr stored = materialized(transpose(array, {order.begin(), order.end()}));
  const auto run = [transform, matrices = matrices_in(*array)](auto operands, auto results,
                                                               const Settings& settings) {
    visit_type(Types<float, double>{}, real_part_of(operands[0]->type().dtype), [&]<class T>() {
      transform_bands<T>(*reshaped_source(operands[0], matrices), *results[0], transform, settings);
    });
  };
  const NodePtr result = call_routine(
      {.name = "a Fourier transform",
       .results = {stored->type()},
       .run = run,
       .divides = [](auto /*operands*/, const Settings& /*settings*/) { return true; }},
      {stored})[0];
  Shape back(order.size());
  for (std::size_t place = 0; place < order.size(); ++place)
    back[order[place]] = static_cast<Index>(place);
  return transpose(result, back);
}

}  // namespace ndc::algorithms
