#include "engine/backends/cpu/tile_reducer.h"

#include <algorithm>
#include <utility>

#include "engine/backends/cpu/block_loop.h"
#include "engine/backends/cpu/transposed_operands.h"
#include "engine/graph/faults.h"

namespace ndc::cpu {
namespace {

Index plane_bytes(const Reducer& reducer, Index outputs) {
  return round_up(outputs * reducer.plane_itemsize, 64);
}

}  // namespace

TileReducer::TileReducer(LoopNest nest, std::vector<op::Reduce> reductions, const Shape& tile,
                         const Settings& settings)
    : reductions_(std::move(reductions)),
      order_(nest, reductions_, tile),
      vm_(with_transposed_operands(std::move(nest), order_.order, settings), settings) {
  for (const op::Reduce& reduce : reductions_)
    reducers_.push_back(reducer_for(reduce.reduction, vm_.nest().output_dtype(reducers_.size())));
}

Index TileReducer::storage_bytes(Index outputs) const {
  Index bytes = 0;
  for (const Reducer& reducer : reducers_) bytes += reducer.planes * plane_bytes(reducer, outputs);
  return bytes;
}

std::vector<States> TileReducer::states_in(std::byte* storage, Index outputs) const {
  std::vector<States> states;
  for (const Reducer& reducer : reducers_) {
    states.push_back({storage, plane_bytes(reducer, outputs)});
    storage += reducer.planes * states.back().plane_bytes;
  }
  return states;
}

void TileReducer::update(const Region& tile, Index seen, std::span<const States> states) const {
  ScratchFrame frame;
  fold(tile, seen, vm_.run(tile, order(), frame), states);
}

void TileReducer::fold(const Region& tile, Index seen, std::span<const std::byte* const> values,
                       std::span<const States> states) const {
  Fold fold{.seen = seen};
  for (std::size_t place = 0; place < order().size(); ++place) {
    const bool is_reduced =
        place >= order_.first_reduced && place < order_.first_reduced + axes().size();
    (is_reduced                     ? fold.length
     : place < order_.first_reduced ? fold.outer
                                    : fold.inner) *= tile[order()[place]].count;
  }
  const Strides strides = c_strides(permuted(nest().shape, axes()), 1);
  Region rows;
  for (const int axis : axes()) {
    const Index stride = strides[rows.size()];
    rows.push_back({tile[axis].start * stride, tile[axis].count, stride});
  }
  fold.rows = rows;

  for (std::size_t index = 0; index < reductions_.size(); ++index) {
    const Reducer& reducer = reducers_[index];
    reducer.update(reducer, fold, values[index], states[index]);
  }
}

void TileReducer::merge(std::span<const States> states, Index seen, std::span<const States> later,
                        Index later_seen, Index count) const {
  for (std::size_t index = 0; index < reductions_.size(); ++index) {
    const Reducer& reducer = reducers_[index];
    reducer.merge(reducer, states[index], seen, later[index], later_seen, count);
  }
}

void TileReducer::write(const Region& region, std::span<const States> states,
                        std::span<Sink* const> sinks) const {
  const Shape shape = shape_of(region);
  const Index count = element_count(shape);
  for (std::size_t index = 0; index < sinks.size(); ++index) {
    const Index size = itemsize(reducers_[index].result);
    ScratchFrame frame;
    std::byte* values = frame.take(count * size);
    finish(index, states[index], values, count);
    const ConstBox results{values, dense_strides(shape, order(), size)};
    sinks[index]->write(
        region, densely({results, size}, shape, c_order(static_cast<int>(shape.size())), frame));
  }
}

void TileReducer::finish(std::size_t reduction, States states, std::byte* out, Index count) const {
  const op::Reduce& reduce = reductions_[reduction];
  const Reducer& reducer = reducers_[reduction];
  report_fault(reducer.finish(reducer, states, out, count), reduce.reduction.name(), reducer.result,
               reduce.span);
}

}  // namespace ndc::cpu
