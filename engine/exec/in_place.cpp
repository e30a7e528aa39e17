#include "engine/exec/in_place.h"

#include <algorithm>

#include "engine/backends/device/device_array.h"
#include "engine/exec/configuration.h"
#include "engine/exec/device_runner.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/scalars.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/shared_sink.h"
#include "engine/parallel/shared_array.h"
#include "engine/parallel/workers.h"
#include "engine/plan/tiling.h"
#include "engine/storage/stored_array.h"

namespace ndc::exec {
namespace {

/// Writes into a region of an array.
class PartSink final : public Sink {
 public:
  PartSink(StoredArray& whole, const Region& part) : whole_(whole), part_(part) {}

  void write(const Region& region, const std::byte* data) override {
    whole_.write(within(part_, region), data);
  }

  std::optional<Box> place_for(const Region& region) override {
    return whole_.place_for(within(part_, region));
  }

 private:
  StoredArray& whole_;
  const Region& part_;
};

/// Whether copying the base would cost about as much as making the patch.
bool is_large_patch(const Node& patched) {
  return patched.operands()[1]->size() >= patched.size() / 4 || patched.size() <= 4096;
}

/// A spill file takes no region with gaps.
bool can_take(const StoredArray& storage, const Region& region) {
  return storage.resident() != nullptr || device::box_of(storage) != nullptr || !is_strided(region);
}

/// Whether an array is better patched where it lies than read by every rank.
bool suits_a_file(const Node& array, const Region& region) {
  const FlatPattern pattern(array.shape(), c_order(array.ndim()), region);
  return !is_moderate(array) &&
         (pattern.loops.empty() || pattern.run * itemsize(array.dtype()) >= 64 * kibibyte);
}

void write_patch(const NodePtr& patch, StoredArray& storage, const Region& region) {
  if (device::box_of(storage) != nullptr)
    return write_array(patch, *device::sink_for_part(storage, region));
  PartSink sink(storage, region);
  if (parallel::is_in_shared_file(storage)) {
    parallel::SharedSink shared(parallel::is_root_rank() ? &sink : nullptr, patch->dtype());
    write_array(patch, shared);
    return parallel::publish(storage);
  }
  const Node& below = patch->as<op::View>() ? *patch->operands()[0] : *patch;
  const bool is_dense =
      &below == patch.get() ? is_materialized(below) : patch->size() == 1 && below.size() == 1;
  if (const std::byte* elements = is_dense ? resident_elements(below) : nullptr)
    return storage.write(region, elements);
  write_array(patch, sink);
}

/// Whether a device makes the patched array anew. That takes one pass, where storing a patch that
/// reads its base and then writing it takes two.
bool is_rebuilt_on_device(const Node& patched) {
  if (device_for_stages(settings()) == nullptr || !is_moderate(patched)) return false;
  const NodePtr& base = patched.operands()[0];
  const NodePtr& patch = patched.operands()[1];
  return patch->size() > std::max<Index>(patched.size() / 4, 1) && depends_on(patch, base);
}

/// Each row of a narrow side is a cache miss, so the threads take a band of rows each.
void copy_around(const Region& region, const Source& base, StoredArray& storage) {
  const Shape& shape = base.type().shape;
  const std::vector<Region> sides = boxes_around(region, shape);
  if (sides.empty()) return;
  const auto workers =
      parallel::Workers::within_budget(base.type().nbytes() / (4 * settings().tile_bytes), 0, 1, 0);
  parallel::run_tasks_with_affinity(workers, workers.threads, [&](Index band) {
    for (Region side : sides) {
      const Index first = std::max(side[0].start, shape[0] * band / workers.threads);
      const Index end = std::min(side[0].last() + 1, shape[0] * (band + 1) / workers.threads);
      side[0] = {first, end - first};
      if (first < end) read_into(base, side, storage.place_for(side).value());
    }
  });
}

/// Computes a patch into new memory, and copies the rest of the base around it.
SourcePtr rebuilt(const Source& base, const NodePtr& patch, const Region& region) {
  const ArrayType& type = base.type();
  const std::shared_ptr<StoredArray> storage = StoredArray::in_memory(type);
  PartSink sink(*storage, region);
  write_array(patch, sink);
  copy_around(region, base, *storage);
  return storage;
}

/// As is_rebuilt_on_device(), for the processor.
bool is_rebuilt_in_memory(const Node& patched) {
  const Region& region = patched.as<op::Patch>()->region;
  return resident_elements(*patched.operands()[0]) != nullptr && !is_strided(region) &&
         patched.operands()[1]->size() > patched.size() / 2 && !parallel::is_collective() &&
         fits_in_memory(patched.type().nbytes());
}

/// The first rows of storage that has room for more. Those never change, so each shorter array that
/// shares it stays as it was.
class GrowingArray final : public Source {
 public:
  struct Storage {
    std::shared_ptr<StoredArray> array;
    Index rows_in_use = 0;
  };

  GrowingArray(const ArrayType& type, std::shared_ptr<Storage> storage)
      : Source(type, Layout::dense(type, c_order(type.ndim()))), storage_(std::move(storage)) {}

  /// Null if another array has grown from this one, or there is no room for so many rows in all.
  std::shared_ptr<Storage> storage_for(Index rows) const {
    const bool has_room =
        storage_->rows_in_use == type().shape[0] && rows <= storage_->array->type().shape[0];
    return has_room ? storage_ : nullptr;
  }

  void read(const Region& region, std::byte* out) const override {
    storage_->array->read(region, out);
  }
  const std::byte* resident() const override { return storage_->array->data(); }
  bool is_materialized() const override { return true; }
  std::string describe() const override { return "memory"; }

 private:
  std::shared_ptr<Storage> storage_;
};

}  // namespace

std::shared_ptr<StoredArray> own_storage(const NodePtr& array) {
  const auto* leaf = array->as<op::Leaf>();
  if (leaf == nullptr || array.use_count() > 1 || leaf->source.use_count() > 1) return nullptr;
  auto* const stored = const_cast<StoredArray*>(leaf->source->as_stored_array());
  if (stored == nullptr) return nullptr;
  if (device::Device* const device = device_for_stages(settings()))
    device->inputs().forget(*stored);
  return {leaf->source, stored};
}

bool is_large_patch_from_base(const Node& patched) {
  return is_large_patch(patched) && depends_on(patched.operands()[1], patched.operands()[0]);
}

void apply_patch(const NodePtr& patched) {
  if (is_rebuilt_on_device(*patched)) return materialize(patched);
  const NodePtr& base = patched->operands()[0];
  const NodePtr& patch = patched->operands()[1];
  if (is_materialized(*base) && !settings().headers_only) {
    const Region& region = patched->as<op::Patch>()->region;
    if (depends_on(patch, base)) {
      if (is_rebuilt_in_memory(*patched))
        return patched->become_leaf(rebuilt(*base->as<op::Leaf>()->source, patch, region));
      materialize(patch);
    }
    const auto storage = own_storage(base);
    if (storage && parallel::is_in_shared_file(*storage) && !suits_a_file(*base, region))
      parallel::leave_shared_file(*storage);
    if (storage && can_take(*storage, region)) {
      write_patch(patch, *storage, region);
      return patched->become_leaf(storage);
    }
  }
  if (is_large_patch(*patched) && is_moderate(*patched)) materialize(patched);
}

bool grow_in_place(const NodePtr& joined) {
  const auto* join = joined->as<op::Concatenate>();
  if (join == nullptr || join->axis != 0 || settings().headers_only || parallel::is_collective() ||
      !settings().device.empty())
    return false;
  std::span parts = joined->operands();
  const Index rows = joined->shape()[0];
  if (resident_elements(*parts[0]) == nullptr || parts[0]->shape()[0] < rows - rows / 8)
    return false;

  const auto* growing = dynamic_cast<const GrowingArray*>(parts[0]->as<op::Leaf>()->source.get());
  std::shared_ptr<GrowingArray::Storage> storage = growing ? growing->storage_for(rows) : nullptr;
  if (storage) {
    parts = parts.subspan(1);
  } else {
    const ArrayType room{joined->dtype(), with_length(joined->shape(), 0, rows + rows / 2)};
    if (!fits_in_memory(room.nbytes())) return false;
    storage = std::make_shared<GrowingArray::Storage>(
        GrowingArray::Storage{StoredArray::in_memory(room)});
  }
  for (const NodePtr& part : parts) {
    Region place = whole_region(part->shape());
    place[0].start = storage->rows_in_use;
    storage->rows_in_use += place[0].count;
    write_patch(part, *storage->array, place);
  }
  joined->become_leaf(std::make_shared<GrowingArray>(joined->type(), std::move(storage)));
  return true;
}

}  // namespace ndc::exec
