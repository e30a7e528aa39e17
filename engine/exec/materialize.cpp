#include "engine/exec/materialize.h"

#include <algorithm>

#include "engine/backends/device/device_array.h"
#include "engine/exec/configuration.h"
#include "engine/exec/deferred_steps.h"
#include "engine/exec/device_runner.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/scalars.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/shared_sink.h"
#include "engine/parallel/shared_array.h"
#include "engine/plan/tiling.h"
#include "engine/storage/groups/group.h"
#include "engine/storage/stored_array.h"

namespace ndc::exec {
namespace {

/// Anything larger streams, unless its graph is too heavy.
bool is_moderate(const Node& array) {
  const Index bytes = array.type().nbytes();
  if (bytes <= 256 * mebibyte) return true;
  device::Device* const device = device_for_stages(settings());
  return device != nullptr && bytes <= device->shares().loop_array;
}

bool is_materialized(const Node& array) {
  const auto* leaf = array.as<op::Leaf>();
  return leaf != nullptr && leaf->source->is_materialized();
}

/// With only headers to go by, the elements are given up instead.
void materialize(const NodePtr& array) {
  if (array->as<op::Leaf>()) return;
  if (!settings().headers_only) return compute({&array, 1});
  array->become_leaf(function_source(array->type(),
                                     Layout::dense(array->type(), c_order(array->ndim())), {},
                                     "unknown elements", nullptr));
}

/// It counts what would be materialised, had it not been deferred.
Index largest_materialized_below(const NodePtr& array) {
  Index bytes = 0;
  for_each_node({&array, 1}, [&](const NodePtr& node) {
    const auto* leaf = node->as<op::Leaf>();
    if (node->is_deferred() ||
        (leaf != nullptr && (leaf->source->is_materialized() || leaf->source->may_close())))
      bytes = std::max(bytes, node->type().nbytes());
    return true;
  });
  return bytes;
}

/// How often computing the node computes the other. Ufuncs that fuse share what they read.
Index reads_of(const NodePtr& node, const NodePtr& other) {
  if (node == other) return 1;
  Index reads = 0;
  if (!node->as<op::Map>()) {
    for (const NodePtr& operand : node->operands()) reads += reads_of(operand, other);
    return reads;
  }
  std::vector<NodePtr> inputs;
  for_each_node(node->operands(), [&](const NodePtr& next) {
    if (next != other && next->as<op::Map>()) return true;
    inputs.push_back(next);
    return false;
  });
  for (const NodePtr& input : inputs) reads += reads_of(input, other);
  return reads;
}

/// Whether copying the base would cost about as much as making the patch.
bool is_large_patch(const Node& node) {
  return node.operands()[1]->size() >= node.size() / 4 || node.size() <= 4096;
}

/// As in the steps of a stencil. Patches do not fuse, so each would multiply the work of the last.
bool rereads_patched_base(const Node& node) {
  return node.as<op::Patch>() && node.operands()[0]->as<op::Patch>() && is_large_patch(node) &&
         depends_on(node.operands()[1], node.operands()[0]);
}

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

bool has_gaps(const Region& region) {
  return std::ranges::any_of(region, [](const Interval& interval) { return interval.step > 1; });
}

/// A spill file takes no region with gaps.
bool can_take(const StoredArray& storage, const Region& region) {
  return storage.resident() != nullptr || device::box_of(storage) != nullptr || !has_gaps(region);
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

/// Computes a patch into new memory, and copies the rest of the base around it.
SourcePtr rebuilt(const Source& base, const NodePtr& patch, const Region& region) {
  const ArrayType& type = base.type();
  const std::shared_ptr<StoredArray> storage = StoredArray::in_memory(type);
  PartSink sink(*storage, region);
  write_array(patch, sink);
  Region rest = whole_region(type.shape);
  for (std::size_t axis = 0; axis < rest.size(); ++axis) {
    const Index end = region[axis].last() + 1;
    for (const Interval side : {Interval{0, region[axis].start}, {end, type.shape[axis] - end}}) {
      rest[axis] = side;
      if (side.count > 0) read_into(base, rest, storage->place_for(rest).value());
    }
    rest[axis] = region[axis];
  }
  return storage;
}

/// As is_rebuilt_on_device(), for the processor.
bool is_rebuilt_in_memory(const Node& patched) {
  const Region& region = patched.as<op::Patch>()->region;
  return resident_elements(*patched.operands()[0]) != nullptr && !has_gaps(region) &&
         patched.operands()[1]->size() > patched.size() / 2 && !parallel::is_collective() &&
         fits_in_memory(patched.type().nbytes());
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

}  // namespace

void limit_growth(const NodePtr& array) {
  constexpr Index heaviest_graph = 1000;
  if (rereads_patched_base(*array)) materialize(array->operands()[0]);
  if (array->weight() > heaviest_graph) array->reweigh();
  if (array->weight() > heaviest_graph) materialize(array);
}

void materialize_if_reused(const NodePtr& array) {
  // Storing costs about as much as a few cheap passes.
  constexpr Index passes = 4;
  if (array->work_spent() == 0 ||
      array->work_spent() / passes < std::max<Index>(array->size(), 1024) || !is_moderate(*array) ||
      settings().headers_only) {
    return;
  }
  const auto* leaf = array->as<op::Leaf>();
  if (leaf == nullptr) return materialize(array);
  device::Device* const device = device_for_stages(settings());
  if (device != nullptr && device->inputs().find(*leaf->source, whole_region(array->shape())))
    return;
  // It goes on standing for its file.
  const SourcePtr file = leaf->source;
  const SourcePtr copy = stored_copy(array, file->describe());
  array->become_leaf(file->is_generated()
                         ? copy
                         : std::get<SourcePtr>(with_metadata(copy, file->metadata_reader())));
}

void materialize_if_smaller(const NodePtr& array) {
  if (array->as<op::Leaf>() || settings().headers_only) return;
  const Index bytes = array->type().nbytes();
  if (bytes <= array->largest_below() / 2 && bytes <= largest_materialized_below(array) / 2)
    materialize(array);
}

bool is_step_from(const NodePtr& previous, const NodePtr& next) {
  if (next->as<op::Leaf>()) return false;
  // What is done to a file that was just loaded should fuse with what follows.
  if (previous->as<op::Leaf>() && !is_materialized(*previous)) return false;
  if (next->as<op::Patch>()) return true;
  // However large it is, each step that reads the last one twice would double the work.
  return is_moderate(*next) ? depends_on(next, previous) : reads_of(next, previous) > 1;
}

std::shared_ptr<StoredArray> own_storage(const NodePtr& array) {
  const auto* leaf = array->as<op::Leaf>();
  if (leaf == nullptr || array.use_count() > 1 || leaf->source.use_count() > 1) return nullptr;
  auto* const stored = const_cast<StoredArray*>(leaf->source->as_stored_array());
  if (stored == nullptr) return nullptr;
  if (device::Device* const device = device_for_stages(settings()))
    device->inputs().forget(*stored);
  return {leaf->source, stored};
}

void take_step(const NodePtr& next) {
  if (is_moderate(*next) && defer_step(next)) return;
  take_deferred_steps_below({&next, 1});
  next->as<op::Patch>() ? apply_patch(next) : materialize(next);
}

}  // namespace ndc::exec
