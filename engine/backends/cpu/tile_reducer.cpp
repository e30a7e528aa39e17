#include "engine/backends/cpu/tile_reducer.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "engine/backends/cpu/block_loop.h"
#include "engine/graph/faults.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/buffer.h"

namespace ndc {
namespace {

/// Fewer columns than this leave most of a vector idle.
constexpr Index narrowest_useful_fold = 16;

Index plane_bytes(const Reducer& reducer, Index outputs) {
  return round_up(outputs * reducer.plane_itemsize, 64);
}

/// A small operand in memory, which is copied on first use to the order in which it will be used.
class TurnedOperand final : public ForwardingSource {
 public:
  TurnedOperand(SourcePtr inner, const Axes& order)
      : ForwardingSource(std::move(inner)),
        strides_(dense_strides(type().shape, order, itemsize(type().dtype))) {}

  std::optional<ConstBox> try_view(const Region& region) const override {
    if (resident() == nullptr) return std::nullopt;
    std::call_once(turning_, [&] {
      turned_ = Buffer(type().nbytes());
      ScratchFrame frame;
      copy_box(type().shape, itemsize(type().dtype), {turned_.data(), strides_},
               view_region(*this, whole_region(type().shape), frame));
    });
    return ConstBox{turned_.data(), strides_}.select(region);
  }

 private:
  Strides strides_;
  mutable std::once_flag turning_;
  mutable Buffer turned_;
};

/// Spares each tile the turning of small operands that many tiles use.
Fusion with_turned_operands(Fusion fusion, const Axes& loop_order) {
  for (Input& input : fusion.inputs) {
    const ArrayType& type = input.source->type();
    if (!input.source->is_materialized() || type.nbytes() > settings().tile_bytes ||
        type.size() > element_count(fusion.shape) / 16)
      continue;
    const Axes& stored = input.source->layout().order;
    Axes order = stored;
    std::ranges::stable_sort(order, {}, [&](int axis) {
      return std::ranges::find(loop_order, input.map[axis].axis) - loop_order.begin();
    });
    if (!same_strides(type.shape, dense_strides(type.shape, order, 1),
                      dense_strides(type.shape, stored, 1)))
      input.source = std::make_shared<TurnedOperand>(input.source, order);
  }
  return fusion;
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
  if (element_count(vm_.fusion().shape) > settings().tile_bytes)
    vm_ = BlockVm(with_turned_operands(vm_.fusion(), order_));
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
  ScratchFrame frame;
  fold(tile, seen, vm_.run(tile, order_, frame), states);
}

void TileReducer::fold(const Region& tile, Index seen, std::span<const std::byte* const> values,
                       std::span<const States> states) const {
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

  for (std::size_t index = 0; index < reductions_.size(); ++index) {
    const Reducer& reducer = reductions_[index].reducer;
    reducer.update(reducer, fold, values[index], states[index]);
  }
}

void TileReducer::merge(std::span<const States> states, Index seen, std::span<const States> later,
                        Index later_seen, Index count) const {
  for (std::size_t index = 0; index < reductions_.size(); ++index) {
    const Reducer& reducer = reductions_[index].reducer;
    reducer.merge(reducer, states[index], seen, later[index], later_seen, count);
  }
}

void TileReducer::write(const Region& region, std::span<const States> states,
                        std::span<Sink* const> sinks) const {
  const Shape shape = shape_of(region);
  const Index count = element_count(shape);
  for (std::size_t index = 0; index < sinks.size(); ++index) {
    const Index size = itemsize(reductions_[index].reducer.result);
    ScratchFrame frame;
    std::byte* values = frame.take(count * size);
    finish(index, states[index], values, count);
    const ConstBox results{values, dense_strides(shape, order_, size)};
    sinks[index]->write(
        region, densely({results, size}, shape, c_order(static_cast<int>(shape.size())), frame));
  }
}

void TileReducer::finish(std::size_t reduction, States states, std::byte* out, Index count) const {
  const op::Reduce& reduce = reductions_[reduction];
  report_fault(reduce.reducer.finish(reduce.reducer, states, out, count), reduce.name,
               reduce.reducer.result, reduce.span);
}

void deepen_for_reducing(Layout& layout, const Shape& shape, const Axes& axes) {
  Index rows_wanted = layout.is_chunked() ? 4 : 8;
  for (auto axis = layout.order.rbegin(); axis != layout.order.rend(); ++axis) {
    if (!contains(axes, *axis)) continue;
    layout.grain[*axis] = std::max(layout.grain[*axis], rows_wanted);
    rows_wanted = ceil_div(rows_wanted, shape[*axis]);
  }
}

}  // namespace ndc
