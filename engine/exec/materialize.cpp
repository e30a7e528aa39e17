#include "engine/exec/materialize.h"

#include <algorithm>

#include "engine/backends/device/device_array.h"
#include "engine/exec/configuration.h"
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

bool depends_on(const NodePtr& node, const NodePtr& other) {
  return node == other ||
         std::any_of(node->operands().begin(), node->operands().end(),
                     [&](const NodePtr& operand) { return depends_on(operand, other); });
}

Index largest_materialized_below(const Node& node) {
  const auto* leaf = node.as<op::Leaf>();
  Index bytes = leaf != nullptr && (leaf->source->is_materialized() || leaf->source->may_close())
                    ? node.type().nbytes()
                    : 0;
  for (const NodePtr& operand : node.operands())
    bytes = std::max(bytes, largest_materialized_below(*operand));
  return bytes;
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

 private:
  StoredArray& whole_;
  const Region& part_;
};

/// A spill file takes no region with gaps.
bool can_take(const StoredArray& storage, const Region& region) {
  const auto has_gaps = [](const Interval& interval) { return interval.step > 1; };
  return storage.resident() != nullptr || device::box_of(storage) != nullptr ||
         std::none_of(region.begin(), region.end(), has_gaps);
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

void apply_patch(const NodePtr& patched) {
  if (is_rebuilt_on_device(*patched)) return materialize(patched);
  const NodePtr& base = patched->operands()[0];
  const NodePtr& patch = patched->operands()[1];
  if (is_materialized(*base) && !settings().headers_only) {
    if (depends_on(patch, base)) materialize(patch);
    const Region& region = patched->as<op::Patch>()->region;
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
  if (array->type().nbytes() <= largest_materialized_below(*array) / 2) materialize(array);
}

bool is_step_from(const NodePtr& previous, const NodePtr& next) {
  if (next->as<op::Leaf>()) return false;
  // What is done to a file that was just loaded should fuse with what follows.
  if (previous->as<op::Leaf>() && !is_materialized(*previous)) return false;
  return next->as<op::Patch>() || (is_moderate(*next) && depends_on(next, previous));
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
  next->as<op::Patch>() ? apply_patch(next) : materialize(next);
}

}  // namespace ndc::exec
