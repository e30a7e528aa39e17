#include "engine/vm/tile_reducer.h"

#include <algorithm>
#include <utility>

#include "engine/graph/faults.h"

namespace ndc {
namespace {

/// Fewer columns than this leave most of a vector idle.
constexpr Index narrowest_useful_fold = 16;

Index plane_bytes(const Reducer& reducer, Index outputs) {
  return round_up(outputs * reducer.plane_itemsize, 64);
}

}  // namespace

TileReducer::TileReducer(Fusion fusion, std::vector<op::Reduce> reductions, const Shape& tile)
    : vm_(std::move(fusion)), reductions_(std::move(reductions)) {
  // In storage order: kept axes before the last reduced one that varies, and those after it.
  Axes outer;
  Axes reduced;
  Axes inner;
  for (const int axis : vm_.fusion().layout().order) {
    const bool is_reduced = contains(axes(), axis);
    (is_reduced ? reduced : inner).push_back(axis);
    if (is_reduced && tile[axis] > 1) {
      outer.insert(outer.end(), inner.begin(), inner.end());
      inner.clear();
    }
  }
  // Short, narrow folds, as over the last axis of (n, 3), are turned so that the long side is
  // inside.
  if (element_count(permuted(tile, reduced)) <= longest_short_fold &&
      element_count(permuted(tile, inner)) < narrowest_useful_fold) {
    inner.insert(inner.begin(), outer.begin(), outer.end());
    outer.clear();
  }
  if (std::any_of(reductions_.begin(), reductions_.end(),
                  [](const op::Reduce& reduce) { return reduce.needs_positions; })) {
    reduced = axes();
  }
  first_reduced_ = outer.size();
  order_ = std::move(outer);
  order_.insert(order_.end(), reduced.begin(), reduced.end());
  order_.insert(order_.end(), inner.begin(), inner.end());
}

Index TileReducer::state_bytes() const {
  Index bytes = 0;
  for (const op::Reduce& reduce : reductions_) {
    bytes += reduce.reducer.planes * reduce.reducer.plane_itemsize;
  }
  return bytes;
}

Index TileReducer::storage_bytes(Index outputs) const {
  Index bytes = 0;
  for (const op::Reduce& reduce : reductions_) {
    bytes += reduce.reducer.planes * plane_bytes(reduce.reducer, outputs);
  }
  return bytes;
}

std::vector<States> TileReducer::states_in(std::byte* storage, Index outputs) const {
  std::vector<States> states;
  for (const op::Reduce& reduce : reductions_) {
    states.push_back({storage, plane_bytes(reduce.reducer, outputs)});
    storage += reduce.reducer.planes * states.back().plane_bytes;
  }
  return states;
}

void TileReducer::update(const Region& tile, Index seen, std::span<const States> states) const {
  Fold fold{.seen = seen};
  for (std::size_t place = 0; place < order_.size(); ++place) {
    const bool is_reduced = place >= first_reduced_ && place < first_reduced_ + axes().size();
    (is_reduced               ? fold.length
     : place < first_reduced_ ? fold.outer
                              : fold.inner) *= tile[order_[place]].count;
  }
  const Strides strides = c_strides(permuted(fusion().shape, axes()), 1);
  Region rows;
  for (const int axis : axes()) {
    const Index stride = strides[rows.size()];
    rows.push_back({tile[axis].start * stride, tile[axis].count, stride});
  }
  fold.rows = rows;

  ScratchFrame frame;
  const std::vector<const std::byte*> values = vm_.run(tile, order_, frame);
  for (std::size_t index = 0; index < reductions_.size(); ++index) {
    const Reducer& reducer = reductions_[index].reducer;
    reducer.update(reducer, fold, values[index], states[index]);
  }
}

void TileReducer::finish(std::size_t reduction, States states, std::byte* out, Index count) const {
  const op::Reduce& reduce = reductions_[reduction];
  report_fault(reduce.reducer.finish(reduce.reducer, states, out, count), reduce.name,
               reduce.reducer.result, reduce.span);
}

}  // namespace ndc
