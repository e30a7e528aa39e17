#include "engine/exec/joint_stage.h"

#include <algorithm>
#include <cstring>

#include "engine/backends/cpu/block_loop.h"
#include "engine/base/interrupt.h"
#include "engine/base/settings.h"
#include "engine/exec/store_stage.h"
#include "engine/exec/supply.h"
#include "engine/parallel/scheduler.h"

namespace ndc {
namespace {

/// The outputs to which the elements of a tile belong.
Region outputs_of(Region tile, const Axes& axes) {
  for (const int axis : axes) tile[axis] = {};
  return tile;
}

Index output_count(const Shape& shape, const Axes& axes) {
  return element_count(shape) / element_count(permuted(shape, axes));
}

}  // namespace

JointStage::JointStage(Fusion fusion, std::vector<Shape> sink_chunks,
                       const std::vector<op::Reduce>& reductions)
    : vm_(std::move(fusion)), sink_chunks_(std::move(sink_chunks)), grid_(choose_grid(reductions)) {
  std::map<Axes, std::pair<std::vector<op::Reduce>, std::vector<std::size_t>>> by_axes;
  std::size_t output = sink_chunks_.size();
  for (const op::Reduce& reduce : reductions) {
    by_axes[reduce.axes].first.push_back(reduce);
    by_axes[reduce.axes].second.push_back(output++);
  }
  for (const auto& [axes, family] : by_axes) {
    families_.push_back(
        {{vm_.fusion(), family.first, grid_.tile_shape()}, family.second, tile_state_bytes_});
    tile_state_bytes_ +=
        families_.back().reducer.storage_bytes(output_count(grid_.tile_shape(), axes));
  }
  workers_ = choose_workers();
}

TileGrid JointStage::choose_grid(const std::vector<op::Reduce>& reductions) const {
  const Fusion& fusion = vm_.fusion();
  const Index bytes = fusion.bytes_per_element();
  Layout layout = fusion.layout();
  for (const op::Reduce& reduce : reductions)
    deepen_for_reducing(layout, fusion.shape, reduce.axes);
  if (sink_chunks_.empty()) {
    return {fusion.shape, choose_tiling(fusion.shape, layout, bytes, largest_ordinary_tile(bytes)),
            layout.order};
  }
  const ArrayType type{fusion.output_dtype(0), fusion.shape};
  // The bits of reductions follow the tiles, which so may not follow the budget.
  const Index affordable = reductions.empty() ? affordable_tile_bytes() : 4 * settings().tile_bytes;
  return {type.shape, choose_writing_tiling(type, layout, sink_chunks_[0], bytes, affordable),
          c_order(type.ndim())};
}

Workers JointStage::choose_workers() const {
  const Fusion& fusion = vm_.fusion();
  const ReadCost cost = fusion.cost();
  Index totals = 0;
  const Index scratch = 2 * fusion.bytes_per_element() * element_count(grid_.tile_shape()) +
                        cost.fixed + 2 * tile_state_bytes_;
  for (const Family& family : families_) {
    const TileReducer& reducer = family.reducer;
    totals += reducer.storage_bytes(output_count(fusion.shape, reducer.axes()));
  }
  Index writing = 0;
  for (std::size_t output = 0; output < sink_chunks_.size(); ++output)
    writing =
        std::max(writing, chunk_writing_bytes(fusion.output_dtype(output), sink_chunks_[output]));
  return Workers::within_budget(grid_.tile_count(), totals, scratch + writing, cost.cached);
}

void JointStage::merge(Family& family, const Region& tile, std::byte* storage) {
  const TileReducer& reducer = family.reducer;
  const Region region = outputs_of(tile, reducer.axes());
  const Index count = element_count(shape_of(region));
  const Index rows = element_count(shape_of(tile)) / count;
  Total& total = family.totals[position_in(region, 0)];
  if (total.seen == 0) {
    total = {region, Buffer(reducer.storage_bytes(count))};
    std::memcpy(total.storage.data(), storage, total.storage.size());
  } else {
    reducer.merge(reducer.states_in(total.storage.data(), count), total.seen,
                  reducer.states_in(storage, count), rows, count);
  }
  total.seen += rows;
}

void JointStage::run_tile(Index number, std::span<Sink* const> sinks, std::byte* states) const {
  throw_if_interrupted();
  const std::optional<Region> tile = grid_.tile(number);
  if (!tile) return;
  const Shape shape = shape_of(*tile);
  ScratchFrame frame;
  const std::vector<const std::byte*> outputs = vm_.run(*tile, grid_.order(), frame);
  for (const Family& family : families_) {
    const TileReducer& reducer = family.reducer;
    ScratchFrame turned;
    std::vector<const std::byte*> values;
    for (const std::size_t output : family.outputs) {
      const Index size = itemsize(vm_.fusion().output_dtype(output));
      const ConstBox box{outputs[output], dense_strides(shape, grid_.order(), size)};
      values.push_back(densely({box, size}, shape, reducer.order(), turned));
    }
    reducer.fold(*tile, 0, values,
                 reducer.states_in(states + family.offset, output_count(shape, reducer.axes())));
  }
  for (std::size_t output = 0; output < sink_chunks_.size(); ++output)
    sinks[output]->write(*tile, outputs[output]);
}

void JointStage::run(std::span<Sink* const> sinks) {
  Supply supply(workers_);
  vm_ = BlockVm(supply.adapt(vm_.fusion(), grid_.tiling(), grid_.order()));
  workers_ = supply.with_cache(choose_workers());
  require_memory(workers_.working_bytes);
  for (Sink* sink : sinks) sink->expect_cells(grid_.tiling().cell);
  if (families_.empty()) {
    return run_independent_tasks(
        workers_, grid_.tile_count(), [&](Index number) { run_tile(number, sinks, nullptr); },
        grid_.tiles_per_cell());
  }
  fold_tasks(
      workers_, {1, grid_.tile_count(), tile_state_bytes_, grid_.tiles_per_cell()},
      [&](Index number, std::byte* states) { run_tile(number, sinks, states); },
      [&](Index number, const Buffer& states) {
        const std::optional<Region> tile = grid_.tile(number);
        if (!tile) return;
        for (Family& family : families_) merge(family, *tile, states.data() + family.offset);
      });
  for (const Family& family : families_) {
    std::vector<Sink*> own;
    own.reserve(family.outputs.size());
    for (const std::size_t output : family.outputs) own.push_back(sinks[output]);
    for (const auto& [start, total] : family.totals) {
      const Index count = element_count(shape_of(total.region));
      family.reducer.write(total.region, family.reducer.states_in(total.storage.data(), count),
                           own);
    }
  }
  release_scratch();
}

}  // namespace ndc
