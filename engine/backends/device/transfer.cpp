#include "engine/backends/device/transfer.h"

#include <algorithm>
#include <numeric>

#include "engine/backends/cpu/block_loop.h"
#include "engine/backends/device/source/map_kernel.h"
#include "engine/backends/device/subdivision.h"
#include "engine/base/interrupt.h"
#include "engine/base/progress.h"
#include "engine/parallel/workers.h"
#include "engine/plan/tiling.h"

namespace ndc::device {
namespace {

/// The parts in which an array is copied: whole chunks, if the budget allows.
Shape staged_part(Device& device, const ArrayType& type, const Layout& layout,
                  const Settings& settings) {
  const Index usual = std::min(128 * settings.tile_bytes, settings.memory / 16);
  const Index chunk = std::min(ArrayType{type.dtype, layout.chunk}.nbytes(), settings.memory / 8);
  const Index most =
      std::min(std::max({usual, chunk, settings.tile_bytes}), device.shares().temporary);
  const auto fullness = [&](const Shape& box) {
    return static_cast<double>(ArrayType{type.dtype, box}.nbytes()) / static_cast<double>(most);
  };
  return shrunk(type.shape, layout.order, layout.chunk, fullness, true);
}

/// The staging buffer whose turn it is, once its last copy has ended.
StagingBuffers::Slot& next_slot(Device& device, Index bytes, const Settings& settings) {
  StagingBuffers& staging = device.staging();
  StagingBuffers::Slot& slot = staging.slots[staging.turn++ % staging.slots.size()];
  device.wait(std::exchange(slot.last_copy, nullptr));
  if (slot.buffer.size() < bytes || slot.buffer.size() > std::max(bytes, settings.memory / 8)) {
    slot.buffer = Buffer();
    slot.buffer = device.pinned(bytes);
  }
  return slot;
}

/// Runs `work` on the host's threads for each tile of a part.
void for_each_tile(const Shape& part, const Layout& layout, const ReadCost& cost,
                   const Settings& settings, const std::function<void(const Region&)>& work) {
  const TileGrid grid(part, ordinary_tiling(part, layout, cost.per_element, settings),
                      layout.order);
  const parallel::Workers workers = parallel::Workers::within_budget(
      grid.cell_count(), 0, cost.fixed + cost.per_element * element_count(grid.tile_shape()),
      cost.cached);
  // Otherwise the tasks of one part would count as the whole stage.
  const Progress apart(Progress::Unit::bytes, 0);
  parallel::run_tasks(workers, grid.cell_count(), [&](Index cell) {
    for (Index number = 0; number < grid.tiles_per_cell(); ++number) {
      throw_if_interrupted();
      if (const auto tile = grid.tile(cell * grid.tiles_per_cell() + number)) work(*tile);
    }
  });
}

/// Queues a copy that is dense in C order. It cannot run out of memory, since by then a sink may
/// have taken other parts.
Fence download_into(Device& device, DeviceBox box, const Shape& shape, std::byte* out) {
  try {
    box = densely(device, shape, box);
  } catch (const OutOfMemory&) {
    // Each run then takes a copy of its own.
  }
  const Index size = itemsize(box.dtype);
  Shape runs = shape;
  Index run = 1;
  for (std::size_t axis = runs.size(); axis-- > 0;) {
    if (runs[axis] > 1 && box.strides[axis] != run) break;
    run *= std::exchange(runs[axis], 1);
  }
  Fence end;
  Shape position(runs.size());
  do {
    const Index offset =
        std::inner_product(position.begin(), position.end(), box.strides.begin(), box.offset);
    end = device.download(*box.memory, offset * size, {out, static_cast<std::size_t>(run * size)});
    out += run * size;
  } while (advance(position, runs));
  return end;
}

}  // namespace

Fence upload_into(Device& device, const DeviceBox& box, const Shape& shape, const Axes& order,
                  const std::byte* data) {
  const ArrayType type{box.dtype, shape};
  const bool is_one_run = box.is_dense(shape, order);
  const DeviceBox dense = is_one_run ? box : allocate_box(device, type, order);
  Fence end = device.upload(*dense.memory, dense.offset * itemsize(box.dtype),
                            {data, static_cast<std::size_t>(type.nbytes())});
  try {
    if (!is_one_run) copy(device, shape, box, dense);
  } catch (...) {
    device.wait(end);
    throw;
  }
  return end;
}

DeviceBox upload(Device& device, const Source& source, const Region& region,
                 const Settings& settings) {
  // A long side starts with its first chunk, so that the parts do not cut through every chunk.
  Region read = region;
  for (std::size_t axis = 0; axis < read.size(); ++axis) {
    auto& [start, count, step] = read[axis];
    const Index chunk = source.layout().chunk[axis];
    if (step == 1 && count >= 4 * chunk) {
      count += start % chunk;
      start -= start % chunk;
    }
  }
  const Layout layout = layout_within(source, read);
  const ArrayType type{source.type().dtype, shape_of(read)};
  const Index size = itemsize(type.dtype);
  const Window whole{read, allocate_box(device, type, layout.order)};
  const Shape largest = staged_part(device, type, layout, settings);
  ReadCost cost = source.cost();
  cost.per_element += size;
  for_each_box(type.shape, largest, layout.order, [&](const Region& part) {
    const Shape shape = shape_of(part);
    StagingBuffers::Slot& slot = next_slot(device, element_count(largest) * size, settings);
    const Box staged{slot.buffer.data(), dense_strides(shape, layout.order, size)};
    for_each_tile(shape, layout, cost, settings, [&](const Region& tile) {
      read_into(source, within(read, within(part, tile)), staged.select(tile));
    });
    slot.last_copy = upload_into(device, whole.box.select(part), shape, layout.order, staged.data);
  });
  return whole.find(region).value();
}

void download(Device& device, const DeviceBox& box, const Region& region, Sink& sink,
              const Settings& settings) {
  const ArrayType type{box.dtype, shape_of(region)};
  const Index size = itemsize(type.dtype);
  const Shape chunk = sink.chunk();
  const Layout layout = chunk.empty() ? Layout::dense(type, c_order(type.ndim()))
                                      : Layout::chunked(type.shape, chunk);
  const Shape largest = staged_part(device, type, layout, settings);
  const ReadCost cost{size, chunk_writing_bytes(type.dtype, chunk)};
  const auto write = [&](const Region& part, StagingBuffers::Slot& slot) {
    device.wait(slot.last_copy);
    if (sink.is_sequential()) return sink.write(within(region, part), slot.buffer.data());
    const Shape shape = shape_of(part);
    const ConstBox staged{slot.buffer.data(), c_strides(shape, size)};
    for_each_tile(shape, layout, cost, settings, [&](const Region& tile) {
      ScratchFrame frame;
      sink.write(within(region, within(part, tile)),
                 cpu::densely({staged.select(tile), size}, shape_of(tile), layout.order, frame));
    });
  };
  Region earlier_part;
  StagingBuffers::Slot* earlier = nullptr;
  for_each_box(type.shape, largest, layout.order, [&](const Region& part) {
    const Shape shape = shape_of(part);
    StagingBuffers::Slot& slot = next_slot(device, element_count(largest) * size, settings);
    slot.last_copy = download_into(device, box.select(part), shape, slot.buffer.data());
    if (earlier != nullptr) write(earlier_part, *earlier);
    earlier_part = part;
    earlier = &slot;
  });
  if (earlier != nullptr) write(earlier_part, *earlier);
}

}  // namespace ndc::device
