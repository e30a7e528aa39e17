#include "engine/algorithms/tile_scan.h"

#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/interrupt.h"
#include "engine/base/profile.h"
#include "engine/exec/configuration.h"
#include "engine/parallel/scheduler.h"
#include "engine/plan/tiling.h"
#include "engine/storage/runs.h"

namespace ndc::algorithms {

const std::byte* widened(DType dtype, const std::byte* data, Index count, ScratchFrame& frame) {
  const DType wide = widest_of_kind(dtype);
  if (wide == dtype) return data;
  std::byte* out = frame.take(count * itemsize(wide));
  cast_loop(dtype, wide).kernel(&data, out, count);
  return out;
}

void scan_tiles_as_bytes(std::span<const SourcePtr> sources, Index finding_bytes,
                         const std::function<void(const Region&, TileData, std::byte*)>& look,
                         const std::function<void(const std::byte*)>& merge) {
  const Shape& shape = sources[0]->type().shape;
  if (element_count(shape) == 0) return;
  count_event(Event::pass);
  Layout layout = sources[0]->layout();
  ReadCost cost;
  Index element_bytes = 0;
  for (const SourcePtr& source : sources) {
    layout.accommodate(source->layout());
    cost.alternate_with(source->cost());
    element_bytes +=
        itemsize(source->type().dtype) + itemsize(widest_of_kind(source->type().dtype));
  }
  element_bytes += cost.per_element;
  const plan::TileGrid grid(
      shape, plan::ordinary_tiling(shape, layout, element_bytes, exec::settings()), layout.order);
  const parallel::Workers workers = parallel::Workers::within_budget(
      grid.tile_count(), 0, element_bytes * element_count(grid.tile_shape()) + cost.fixed,
      cost.cached);
  std::optional<parallel::LocalScope> local;
  if (grid.cell_count() == 1) local.emplace();
  parallel::fold_tasks(
      workers, {1, grid.tile_count(), finding_bytes, grid.tiles_per_cell()},
      [&](Index task, std::byte* finding) {
        throw_if_interrupted();
        const std::optional<Region> tile = grid.tile(task);
        if (!tile) return;
        ScratchFrame frame;
        std::vector<const std::byte*> data;
        for (const SourcePtr& source : sources) {
          std::byte* out =
              frame.take(element_count(shape_of(*tile)) * itemsize(source->type().dtype));
          read_in_c_order(*source, *tile, out);
          data.push_back(out);
        }
        look(*tile, data, finding);
      },
      [&](Index task, const Buffer& finding) {
        if (grid.tile(task)) merge(finding.data());
      });
}

}  // namespace ndc::algorithms
