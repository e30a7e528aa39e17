#include "engine/algorithms/signal/iir_filter.h"

#include "engine/algorithms/reading.h"
#include "engine/algorithms/scan/pencils.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/stored_array.h"

namespace ndc::algorithms {
namespace {

/// Its operands are the input, the coefficients and the initial state.
class CascadeRoutine {
 public:
  CascadeRoutine(const RecursiveFilter& filter, int axis)
      : cascade_{filter.coefficients->dtype(), nullptr, filter.coefficients->length(0),
                 filter.coefficients->length(2) - 1, filter.is_biquads},
        size_(itemsize(cascade_.dtype)),
        states_(cascade_.sections * cascade_.order),
        axis_(axis) {}

  Pencils pencils_of(const Source& x, const Settings& settings) const {
    // A tile needs rows enough to fill a vector, and length enough to repay loading their states.
    constexpr Index shortest = 32;
    const Shape& shape = x.type().shape;
    Layout layout = x.layout();
    layout.grain[axis_] = std::max({layout.grain[axis_], shortest, states_});
    Index rows = cpu::cascade_vector_bytes / size_;
    for (int axis = x.type().ndim() - 1; axis >= 0; --axis) {
      if (axis == axis_) continue;
      layout.grain[axis] = round_up(layout.grain[axis], rows);
      rows = ceil_div(rows, shape[axis]);
    }
    const Index affordable =
        std::min(plan::affordable_tile_bytes(settings), 4 * settings.tile_bytes);
    return {shape,
            plan::choose_writing_tiling(x.type(), layout, {}, bytes_per_element(x), affordable,
                                        settings),
            axis_};
  }

  void operator()(Routine::Operands operands, std::span<StoredArray* const> results,
                  const Settings& settings) const {
    const Buffer coefficients(operands[1]->type().nbytes());
    read_in_tiles(*operands[1], whole_region(operands[1]->type().shape), coefficients.data(),
                  settings);
    cpu::Cascade cascade = cascade_;
    cascade.coefficients = coefficients.data();

    const auto filter_tile = [&](const Source& x, const Region& tile, std::byte* carry,
                                 const parallel::OrderedStep& in_order) {
      const Shape shape = shape_of(tile);
      const Index rows = element_count(shape) / shape[axis_];
      const Index inner = c_strides(shape, 1)[axis_];
      ScratchFrame frame;
      std::byte* const spare = frame.take(states_ * cpu::cascade_vector_bytes);
      std::byte* const data = frame.take(element_count(shape) * size_);
      read_into(x, tile, {data, c_strides(shape, size_)});
      in_order([&] {
        Region own = tile;
        own[axis_] = {0, cascade.order};
        own.insert(own.begin(), {0, cascade.sections});
        Strides strides = c_strides(with_length(shape, axis_, 1), size_);
        strides[axis_] = rows * size_;
        strides.insert(strides.begin(), cascade.order * rows * size_);
        if (tile[axis_].start == 0) read_into(*operands[2], own, {carry, strides});
        cpu::kernels().run_cascade(cascade, data, rows / inner, shape[axis_], inner, carry, spare);
        if (results.size() == 1 || tile[axis_].last() + 1 < x.type().shape[axis_]) return;
        const Box dense{frame.take(states_ * rows * size_), c_strides(shape_of(own), size_)};
        copy_box(shape_of(own), size_, dense, {carry, strides});
        results[1]->write(own, dense.data);
      });
      results[0]->write(tile, data);
    };
    pencils_of(*operands[0], settings)
        .run(operands[0], {bytes_per_element(*operands[0]), 2 * states_ * size_, true}, settings,
             filter_tile);
  }

 private:
  Index bytes_per_element(const Source& x) const { return reading_bytes_per_element(x) + size_; }

  cpu::Cascade cascade_;
  Index size_;
  Index states_;
  int axis_;
};

}  // namespace

std::vector<NodePtr> filtered_recursively(const RecursiveFilter& filter, const NodePtr& x, int axis,
                                          const NodePtr& state, bool gives_state) {
  const CascadeRoutine cascade(filter, axis);
  Routine routine{"recursive filter", {x->type()}, cascade, !gives_state};
  if (gives_state) routine.results.push_back(state->type());
  routine.divides = [cascade](Routine::Operands operands, const Settings& settings) {
    return cascade.pencils_of(*operands[0], settings).count() > 1;
  };
  return call_routine(std::move(routine), {x, filter.coefficients, state});
}

}  // namespace ndc::algorithms
