#include "engine/algorithms/scan/pencils.h"

#include "engine/base/interrupt.h"
#include "engine/exec/input_staging.h"
#include "engine/parallel/scheduler.h"

namespace ndc::algorithms {

Pencils::Pencils(const Shape& shape, const plan::Tiling& tiling, int axis)
    : all_(shape, tiling, c_order(static_cast<int>(shape.size()))),
      across_(all_.along(other_axes({axis}, static_cast<int>(shape.size())))),
      axis_(axis) {}

void Pencils::run(SourcePtr source, const Cost& cost, const Settings& settings,
                  const Step& step) const {
  const ArrayType type = source->type();
  const plan::TileGrid onward = all_.along({axis_});
  Axes order = other_axes({axis_}, type.ndim());
  order.push_back(axis_);
  const Index parts = across_.tiles_per_cell();
  const Index steps = onward.tile_count() * parts;
  const Index carry_bytes = element_count(across_.tile_shape()) * cost.carry_bytes;
  const Index pencil_bytes = parts * carry_bytes;

  const auto choose_workers = [&] {
    return parallel::Workers::within_budget(
        count() * steps, 0,
        cost.bytes_per_element * element_count(all_.tile_shape()) + pencil_bytes +
            source->cost().fixed,
        source->cost().cached);
  };
  exec::InputStaging staging(choose_workers(), settings);
  source = staging.adapt(source, whole_region(type.shape), all_.tiling(), order);
  const parallel::Workers workers = staging.with_cache(choose_workers());
  require_memory(workers.working_bytes);

  const auto take_step = [&](Index number, std::byte* carries,
                             const parallel::OrderedStep& in_order) {
    throw_if_interrupted();
    const Index part = number % parts;
    const std::optional<Region> stretch = onward.tile(number % steps / parts);
    std::optional<Region> tile = across_.tile(number / steps * parts + part);
    if (!stretch || !tile) return;
    (*tile)[axis_] = (*stretch)[axis_];
    step(*source, *tile, carries + part * carry_bytes, in_order);
  };
  parallel::run_partitioned(count(), [&](const parallel::Partition& pencils) {
    if (pencils.size() >= (cost.is_compute_bound ? 2 : 4 * Index{workers.threads})) {
      return parallel::run_tasks(workers, pencils.size(), [&](Index own) {
        ScratchFrame frame;
        std::byte* const carries = frame.take(pencil_bytes);
        for (Index done = 0; done < steps; ++done)
          take_step(pencils[own] * steps + done, carries, [](const auto& work) { work(); });
      });
    }
    // With so few pencils, threads read and write beside the one that takes the ordered step.
    const Buffer carries(pencil_bytes);
    parallel::run_tasks_with_ordered_step(
        workers, pencils.size() * steps, [&](Index own, const parallel::OrderedStep& in_order) {
          take_step(pencils[own / steps] * steps + own % steps, carries.data(), in_order);
        });
  });
}

}  // namespace ndc::algorithms
