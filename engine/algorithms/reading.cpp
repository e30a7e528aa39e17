#include "engine/algorithms/reading.h"

#include <algorithm>

#include "engine/base/interrupt.h"
#include "engine/base/task_scope.h"
#include "engine/parallel/workers.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/buffer.h"

namespace ndc::algorithms {
namespace {

const std::byte* dense_in_c_order(const Source& source, const Region& region,
                                  const std::optional<ConstBox>& box, std::byte* spare,
                                  const Settings& settings) {
  if (!box) {
    read_in_tiles(source, region, spare, settings);
    return spare;
  }
  const Index size = itemsize(source.type().dtype);
  const Shape shape = shape_of(region);
  if (same_strides(shape, box->strides, c_strides(shape, size))) return box->data;
  copy_box(shape, size, {spare, c_strides(shape, size)}, *box);
  return spare;
}

}  // namespace

Index reading_bytes_per_element(const Source& source) {
  return source.cost().per_element + itemsize(source.type().dtype);
}

Index tile_reading_bytes(const Source& source, const Settings& settings) {
  const Index bytes = reading_bytes_per_element(source);
  return source.cost().fixed +
         bytes * std::min(source.type().size(), plan::largest_ordinary_tile(bytes, settings));
}

void read_in_tiles(const Source& source, const Region& region, std::byte* out,
                   const Settings& settings) {
  const Shape shape = shape_of(region);
  if (element_count(shape) == 0) return;
  const Box whole{out, c_strides(shape, itemsize(source.type().dtype))};
  const Index bytes = reading_bytes_per_element(source);
  if (element_count(shape) <= plan::largest_ordinary_tile(bytes, settings))
    return read_into(source, region, whole);

  const plan::TileGrid grid(shape,
                            plan::choose_scattering_tiling(shape, source.layout(), bytes, settings),
                            source.layout().order);
  const auto read_tile = [&](Index number) {
    throw_if_interrupted();
    if (const std::optional<Region> tile = grid.tile(number))
      read_into(source, plan::within(region, *tile), whole.select(*tile));
  };
  parallel::run_tasks(
      TaskScope::is_active()
          ? parallel::Workers()
          : parallel::Workers::within_budget(
                grid.tile_count(), 0, tile_reading_bytes(source, settings), source.cost().cached),
      grid.tile_count(), read_tile);
}

const std::byte* view_in_c_order(const Source& source, const Region& region, std::byte* spare,
                                 const Settings& settings) {
  return dense_in_c_order(source, region, view_in_place(source, region), spare, settings);
}

ConstBox view_as_rows(const Source& source, const Region& region, std::byte* spare,
                      const Settings& settings) {
  constexpr Index shortest_row = 64;
  // Rows at a multiple of this distance would crowd into a few of the cache's sets.
  constexpr Index crowding_stride = 2 * kibibyte;
  const Index size = itemsize(source.type().dtype);
  const std::optional<ConstBox> box = view_in_place(source, region);
  if (box && region.back().count >= shortest_row && box->strides.back() == size &&
      box->strides[region.size() - 2] % crowding_stride != 0)
    return *box;
  return {dense_in_c_order(source, region, box, spare, settings),
          c_strides(shape_of(region), size)};
}

void stream_runs(std::span<const SourcePtr> sources, const std::function<void(Run&)>& prepare,
                 const std::function<void(const Run&)>& consume, const Settings& settings) {
  ReadCost cost;
  Index element_bytes = 0;
  for (const SourcePtr& source : sources) {
    cost.alternate_with(source->cost());
    element_bytes += itemsize(source->type().dtype);
  }
  const Index total = sources.front()->type().size();
  if (total == 0) return;
  const Index length = std::clamp<Index>(
      settings.tile_bytes / std::max<Index>(element_bytes + cost.per_element, 1), 1, total);
  const Index tasks = ceil_div(total, length);
  const parallel::Workers workers = parallel::Workers::within_budget(
      tasks, 0, length * (2 * element_bytes + cost.per_element) + cost.fixed, cost.cached);
  require_memory(workers.working_bytes);

  std::vector<Buffer> buffers;
  std::vector<Run> runs(workers.slots());
  for (Run& run : runs) {
    for (const SourcePtr& source : sources)
      run.data.push_back(buffers.emplace_back(length * itemsize(source->type().dtype)).data());
  }
  parallel::run_tasks_in_order(
      workers, tasks,
      [&](Index task, int slot) {
        throw_if_interrupted();
        Run& run = runs[slot];
        run.count = std::min(length, total - task * length);
        for (std::size_t index = 0; index < sources.size(); ++index)
          sources[index]->read({{task * length, run.count}}, run.data[index]);
        if (prepare) prepare(run);
      },
      [&](Index /*task*/, int slot) { consume(runs[slot]); });
}

}  // namespace ndc::algorithms
