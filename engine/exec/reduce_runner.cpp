#include <algorithm>
#include <span>
#include <utility>

#include "engine/backends/cpu/tile_reducer.h"
#include "engine/base/interrupt.h"
#include "engine/base/progress.h"
#include "engine/exec/all_pairs.h"
#include "engine/exec/input_staging.h"
#include "engine/exec/runners.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/scheduler.h"
#include "engine/parallel/workers.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/buffer.h"

namespace ndc::exec {
namespace {

/// Enough tasks to keep many threads evenly busy, and more where each still has a long run of
/// tiles: threads that read side by side contend for the same page tables.
Index wanted_tasks(const TileGrid& grid) {
  constexpr Index tiles_in_a_long_run = 16;
  return std::clamp<Index>(grid.tile_count() / tiles_in_a_long_run, 128, 4096);
}

/// Merging states should be a small part of the work.
constexpr Index fewest_rows_in_a_segment = 32;

TileGrid choose_reducing_grid(const LoopNest& nest, const Axes& axes, const Settings& settings) {
  Layout layout = layout_of(nest);
  deepen_for_reducing(layout, nest.shape, axes);
  if (layout.order.size() > 1 && !layout.is_chunked() && broadcasts_all_inputs(nest)) {
    // What a tile reads for one row then serves several.
    const int rows = layout.order.end()[-2];
    layout.grain[rows] = std::max(layout.grain[rows], std::min<Index>(nest.shape[rows], 8));
  }
  const Index element_bytes = bytes_per_element(nest, settings);
  // Several chunks at a time save trips over states that are too large for the cache.
  const Index ordinary = largest_ordinary_tile(element_bytes, settings);
  const bool has_small_chunks = layout.is_chunked() && element_count(layout.chunk) <= ordinary;
  const Index most =
      has_small_chunks ? std::max(ordinary, 4 * settings.tile_bytes / element_bytes) : ordinary;
  return {nest.shape, choose_tiling(nest.shape, layout, element_bytes, most, settings),
          layout.order};
}

/// For `any` or `all` of a whole array, the result that no later element can change.
std::optional<std::byte> absorbing_result(const cpu::TileReducer& reducer) {
  const std::string_view name = reducer.reductions().front().reduction.name();
  const Shape& shape = reducer.nest().shape;
  if (reducer.reductions().size() > 1 || (name != "logical_or" && name != "logical_and") ||
      element_count(permuted(shape, reducer.axes())) < element_count(shape))
    return std::nullopt;
  return static_cast<std::byte>(name == "logical_or");
}

/// Computes reductions of a LoopNest's outputs in one pass.
///
/// The tiles along the reduced axes are cut into segments. A task folds one segment for a batch of
/// output tiles, and the segments are then merged from first to last. Tiles and segments follow
/// from shapes and layout alone; threads and the budget choose only the batches and who runs them.
class ReduceRunner {
 public:
  ReduceRunner(const LoopNest& nest, const std::vector<op::Reduce>& reductions,
               const Settings& settings);

  const TileGrid& grid() const { return grid_; }
  const parallel::Workers& workers() const { return workers_; }
  Index task_count() const { return batch_count() * segment_count_; }

  /// One sink for each reduction.
  void run(std::span<Sink* const> sinks);

 private:
  /// The states of a batch, and how many elements each has seen, in partial_bytes() of memory.
  struct Partial {
    std::byte* storage;
    Index& seen;
  };

  struct OutputTile {
    Region region;
    std::vector<cpu::States> states;
  };

  void choose_segments();
  void choose_workers();
  void stage_inputs();
  Index batches_per_cell() const { return ceil_div(kept_.tiles_per_cell(), batch_size_); }
  Index batch_count() const { return kept_.cell_count() * batches_per_cell(); }
  Index tile_storage_bytes() const;
  Index partial_bytes() const { return batch_size_ * tile_storage_bytes() + Index{sizeof(Index)}; }
  Partial partial_in(std::byte* memory) const;

  std::vector<OutputTile> outputs_of(Index task, const Partial& partial) const;
  void fold(Index task, const Partial& partial, const std::function<void()>& after_tile) const;
  void merge(Index task, const Partial& total, const Partial& later) const;
  void finish(Index task, const Partial& total, std::span<Sink* const> sinks) const;

  const Settings& settings_;
  TileGrid grid_;
  cpu::TileReducer reducer_;
  TileGrid kept_;
  TileGrid reduced_;
  Index tiles_per_segment_ = 1;
  Index segment_count_ = 1;
  Index batch_size_ = 1;
  parallel::Workers workers_;
  std::optional<std::byte> absorbing_ = absorbing_result(reducer_);
  mutable std::atomic<bool> is_decided_ = false;
};

ReduceRunner::ReduceRunner(const LoopNest& nest, const std::vector<op::Reduce>& reductions,
                           const Settings& settings)
    : settings_(settings),
      grid_(choose_reducing_grid(nest, reductions.front().axes, settings)),
      reducer_(nest, reductions, grid_.tile_shape(), settings),
      kept_(grid_.along(other_axes(reducer_.axes(), static_cast<int>(nest.shape.size())))),
      reduced_(grid_.along(reducer_.axes())) {
  choose_segments();
  choose_workers();
}

void ReduceRunner::choose_segments() {
  const Index rows = element_count(permuted(reducer_.nest().shape, reducer_.axes()));
  const Index wanted = std::min(ceil_div(wanted_tasks(grid_), kept_.cell_count()),
                                ceil_div(rows, fewest_rows_in_a_segment));
  tiles_per_segment_ = ceil_div(reduced_.cell_count(), wanted) * reduced_.tiles_per_cell();
  segment_count_ = ceil_div(reduced_.tile_count(), tiles_per_segment_);
}

Index ReduceRunner::tile_storage_bytes() const {
  return reducer_.storage_bytes(element_count(kept_.tile_shape()));
}

ReduceRunner::Partial ReduceRunner::partial_in(std::byte* memory) const {
  return {memory, *reinterpret_cast<Index*>(memory + batch_size_ * tile_storage_bytes())};
}

void ReduceRunner::choose_workers() {
  const ReadCost cost = cost_of(reducer_.nest(), settings_);
  const Index folding =
      2 * bytes_per_element(reducer_.nest(), settings_) * element_count(grid_.tile_shape());
  const Index finishing = 2 * element_count(kept_.tile_shape()) * max_itemsize;
  const Index scratch = std::max(folding + cost.fixed, finishing);

  // A chunk is decoded once for each batch, so a batch is a whole cell if there is room for two:
  // one being folded, and the total. The root rank of a job also has one that is arriving.
  const Index room = settings_.memory - parallel::common_bytes_in_use() - scratch - cost.cached;
  batch_size_ = std::clamp<Index>(room / (parallel::is_collective() ? 3 : 2) / tile_storage_bytes(),
                                  1, kept_.tiles_per_cell());
  const Index states = batch_size_ * tile_storage_bytes();
  workers_ = parallel::Workers::within_budget(
      is_worth_threads(reducer_.nest(), settings_) ? task_count() : 1,
      parallel::is_collective() ? 2 * states : states, scratch + 2 * states, cost.cached);
  if (workers_.threads == 1) workers_.working_bytes -= states;
}

std::vector<ReduceRunner::OutputTile> ReduceRunner::outputs_of(Index task,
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

void ReduceRunner::fold(Index task, const Partial& partial,
                        const std::function<void()>& after_tile) const {
  partial.seen = 0;
  const std::vector<OutputTile> outputs = outputs_of(task, partial);
  const Index first = task % segment_count_ * tiles_per_segment_;
  const Index end = std::min(first + tiles_per_segment_, reduced_.tile_count());
  for (Index number = first; number < end; ++number) {
    if (absorbing_ && is_decided_) {
      *outputs[0].states[0].data = *absorbing_;
      ++partial.seen;
      return;
    }
    const std::optional<Region> rows = reduced_.tile(number);
    if (!rows) continue;
    for (const OutputTile& output : outputs) {
      throw_if_interrupted();
      Region tile = output.region;
      for (const int axis : reducer_.axes()) tile[axis] = (*rows)[axis];
      reducer_.update(tile, partial.seen, output.states);
      if (absorbing_ && *output.states[0].data == *absorbing_) is_decided_ = true;
      after_tile();
    }
    partial.seen += element_count(shape_of(*rows));
  }
}

void ReduceRunner::merge(Index task, const Partial& total, const Partial& later) const {
  const std::vector<OutputTile> totals = outputs_of(task, total);
  const std::vector<OutputTile> laters = outputs_of(task, later);
  for (std::size_t tile = 0; tile < totals.size(); ++tile) {
    reducer_.merge(totals[tile].states, total.seen, laters[tile].states, later.seen,
                   element_count(shape_of(totals[tile].region)));
  }
  total.seen += later.seen;
}

void ReduceRunner::finish(Index task, const Partial& total, std::span<Sink* const> sinks) const {
  for (const OutputTile& output : outputs_of(task, total))
    reducer_.write(output.region, output.states, sinks);
}

void ReduceRunner::stage_inputs() {
  Axes order = grid_.order();
  std::stable_partition(order.begin(), order.end(),
                        [&](int axis) { return !contains(reducer_.axes(), axis); });
  InputStaging staging(workers_, settings_);
  reducer_ = cpu::TileReducer(staging.adapt(reducer_.nest(), grid_.tiling(), order),
                              reducer_.reductions(), grid_.tile_shape(), settings_);
  choose_workers();
  workers_ = staging.with_cache(workers_);
}

void ReduceRunner::run(std::span<Sink* const> sinks) {
  if (grid_.tile_count() > 1) stage_inputs();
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
  parallel::fold_tasks(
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

}  // namespace

void run_stage(const ReduceStage& stage, const StageOutputs& outputs, const Settings& settings) {
  if (std::optional<MapStage> pairs = as_loop_over_pairs(stage, settings))
    return run_stage(std::move(*pairs), outputs, settings);
  ReduceRunner(stage.nest, stage.reductions, settings).run(outputs.sinks);
}

StageSummary summarize(const ReduceStage& stage, const SinkTraits& /*sink*/,
                       const Settings& settings) {
  if (const std::optional<MapStage> pairs = as_loop_over_pairs(stage, settings))
    return summarize(*pairs, {.is_memory = true}, settings);
  const ReduceRunner runner(stage.nest, stage.reductions, settings);
  return summarize_loop(stage.nest, stage.reductions, runner.grid(), runner.workers(),
                        runner.task_count());
}

}  // namespace ndc::exec
