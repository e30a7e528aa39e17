#include "engine/exec/reduce_stage.h"

#include <algorithm>
#include <utility>

#include "engine/base/interrupt.h"
#include "engine/base/progress.h"
#include "engine/exec/supply.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/scheduler.h"
#include "engine/storage/box_copy.h"

namespace ndc {
namespace {

/// Enough tasks to keep many threads evenly busy, and more where each still has a long run of
/// tiles: threads that read side by side contend for the same page tables.
Index wanted_tasks(const TileGrid& grid) {
  constexpr Index tiles_in_a_long_run = 16;
  return std::clamp<Index>(grid.tile_count() / tiles_in_a_long_run, 128, 4096);
}

/// Merging states should be a small part of the work.
constexpr Index fewest_rows_in_a_segment = 32;

TileGrid choose_grid(const Fusion& fusion, const Axes& axes) {
  Layout layout = fusion.layout();
  deepen_for_reducing(layout, fusion.shape, axes);
  const Index element_bytes = fusion.bytes_per_element();
  // Several chunks at a time save trips over states that are too large for the cache.
  const Index ordinary = largest_ordinary_tile(element_bytes);
  const bool has_small_chunks = layout.is_chunked() && element_count(layout.chunk) <= ordinary;
  const Index most =
      has_small_chunks ? std::max(ordinary, 4 * settings().tile_bytes / element_bytes) : ordinary;
  return {fusion.shape, choose_tiling(fusion.shape, layout, element_bytes, most), layout.order};
}

}  // namespace

ReduceStage::ReduceStage(const Fusion& fusion, const std::vector<op::Reduce>& reductions)
    : grid_(choose_grid(fusion, reductions.front().axes)),
      reducer_(fusion, reductions, grid_.tile_shape()),
      kept_(grid_.along(other_axes(reducer_.axes(), static_cast<int>(fusion.shape.size())))),
      reduced_(grid_.along(reducer_.axes())) {
  choose_segments();
  choose_workers();
}

void ReduceStage::choose_segments() {
  const Index rows = element_count(permuted(reducer_.fusion().shape, reducer_.axes()));
  const Index wanted = std::min(ceil_div(wanted_tasks(grid_), kept_.cell_count()),
                                ceil_div(rows, fewest_rows_in_a_segment));
  tiles_per_segment_ = ceil_div(reduced_.cell_count(), wanted) * reduced_.tiles_per_cell();
  segment_count_ = ceil_div(reduced_.tile_count(), tiles_per_segment_);
}

Index ReduceStage::tile_storage_bytes() const {
  return reducer_.storage_bytes(element_count(kept_.tile_shape()));
}

ReduceStage::Partial ReduceStage::partial_in(std::byte* memory) const {
  return {memory, *reinterpret_cast<Index*>(memory + batch_size_ * tile_storage_bytes())};
}

void ReduceStage::choose_workers() {
  const ReadCost cost = reducer_.fusion().cost();
  const Index folding =
      2 * reducer_.fusion().bytes_per_element() * element_count(grid_.tile_shape());
  const Index finishing = 2 * element_count(kept_.tile_shape()) * max_itemsize;
  const Index scratch = std::max(folding + cost.fixed, finishing);

  // A chunk is decoded once for each batch, so a batch is a whole cell if there is room for two:
  // one being folded, and the total. The first rank of a job also has one that is arriving.
  const Index room = settings().memory - common_bytes_in_use() - scratch - cost.cached;
  batch_size_ = std::clamp<Index>(room / (is_collective() ? 3 : 2) / tile_storage_bytes(), 1,
                                  kept_.tiles_per_cell());
  const Index states = batch_size_ * tile_storage_bytes();
  workers_ = Workers::within_budget(reducer_.fusion().is_worth_threads() ? task_count() : 1,
                                    is_collective() ? 2 * states : states, scratch + 2 * states,
                                    cost.cached);
  if (workers_.threads == 1) workers_.working_bytes -= states;
}

std::vector<ReduceStage::OutputTile> ReduceStage::outputs_of(Index task,
                                                             const Partial& partial) const {
  const Index batch = task / segment_count_;
  const Index cell_start = batch / batches_per_cell() * kept_.tiles_per_cell();
  const Index first = batch % batches_per_cell() * batch_size_;
  std::vector<OutputTile> outputs;
  for (Index index = 0; index < std::min(batch_size_, kept_.tiles_per_cell() - first); ++index) {
    if (const std::optional<Region> region = kept_.tile(cell_start + first + index)) {
      outputs.push_back({*region, reducer_.states_in(partial.storage + index * tile_storage_bytes(),
                                                     element_count(kept_.tile_shape()))});
    }
  }
  return outputs;
}

void ReduceStage::fold(Index task, const Partial& partial,
                       const std::function<void()>& after_tile) const {
  partial.seen = 0;
  const std::vector<OutputTile> outputs = outputs_of(task, partial);
  const Index first = task % segment_count_ * tiles_per_segment_;
  const Index end = std::min(first + tiles_per_segment_, reduced_.tile_count());
  for (Index number = first; number < end; ++number) {
    const std::optional<Region> rows = reduced_.tile(number);
    if (!rows) continue;
    for (const OutputTile& output : outputs) {
      throw_if_interrupted();
      Region tile = output.region;
      for (const int axis : reducer_.axes()) tile[axis] = (*rows)[axis];
      reducer_.update(tile, partial.seen, output.states);
      after_tile();
    }
    partial.seen += element_count(shape_of(*rows));
  }
}

void ReduceStage::merge(Index task, const Partial& total, const Partial& later) const {
  const std::vector<OutputTile> totals = outputs_of(task, total);
  const std::vector<OutputTile> laters = outputs_of(task, later);
  for (std::size_t tile = 0; tile < totals.size(); ++tile) {
    reducer_.merge(totals[tile].states, total.seen, laters[tile].states, later.seen,
                   element_count(shape_of(totals[tile].region)));
  }
  total.seen += later.seen;
}

void ReduceStage::finish(Index task, const Partial& total, std::span<Sink* const> sinks) const {
  for (const OutputTile& output : outputs_of(task, total))
    reducer_.write(output.region, output.states, sinks);
}

void ReduceStage::supply_inputs() {
  Axes order = grid_.order();
  std::stable_partition(order.begin(), order.end(),
                        [&](int axis) { return !contains(reducer_.axes(), axis); });
  Supply supply(workers_);
  reducer_ = TileReducer(supply.adapt(reducer_.fusion(), grid_.tiling(), order),
                         reducer_.reductions(), grid_.tile_shape());
  choose_workers();
  workers_ = supply.with_cache(workers_);
}

void ReduceStage::run(std::span<Sink* const> sinks) {
  if (grid_.tile_count() > 1) supply_inputs();
  require_memory(workers_.working_bytes);
  Buffer total;
  // One task can take minutes.
  Progress* const progress = Progress::innermost();
  std::atomic<Index> folded = 0;
  const std::function<void()> after_tile = [&] {
    if (progress != nullptr)
      progress->reach_share_of_part(static_cast<double>(++folded) /
                                    static_cast<double>(grid().tile_count()));
  };
  fold_tasks(
      workers_, {batch_count(), segment_count_, partial_bytes()},
      [&](Index task, std::byte* partial) {
        fold(task, partial_in(partial), after_tile);
        if (segment_count_ == 1) finish(task, partial_in(partial), sinks);
      },
      [&](Index task, Buffer& partial) {
        if (segment_count_ == 1) return;
        const Index segment = task % segment_count_;
        if (segment == 0) return std::swap(total, partial);
        merge(task, partial_in(total.data()), partial_in(partial.data()));
        if (segment == segment_count_ - 1) finish(task, partial_in(total.data()), sinks);
      });
}

}  // namespace ndc
