#include "engine/exec/materialize.h"

#include <algorithm>

#include "engine/exec/configuration.h"
#include "engine/exec/deferred_steps.h"
#include "engine/exec/device_runner.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/in_place.h"
#include "engine/graph/fallible.h"
#include "engine/storage/groups/group.h"
#include "engine/storage/stored_array.h"

namespace ndc::exec {
namespace {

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

/// As in the steps of a stencil. Patches do not fuse, so each would multiply the work of the last.
bool rereads_patched_base(const Node& node) {
  return node.as<op::Patch>() && node.operands()[0]->as<op::Patch>() &&
         !node.operands()[0]->is_deferred() && is_large_patch_from_base(node);
}

}  // namespace

bool is_moderate(const Node& array) {
  const Index bytes = array.type().nbytes();
  if (bytes <= 256 * mebibyte) return true;
  device::Device* const device = device_for_stages(settings());
  return device != nullptr && bytes <= device->shares().loop_array;
}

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

bool is_materialized(const Node& array) {
  const auto* leaf = array.as<op::Leaf>();
  return leaf != nullptr && leaf->source->is_materialized();
}

void materialize(const NodePtr& array) {
  if (array->as<op::Leaf>()) return;
  if (!settings().headers_only) return compute({&array, 1});
  array->become_leaf(function_source(array->type(),
                                     Layout::dense(array->type(), c_order(array->ndim())), {},
                                     "unknown elements", nullptr));
}

void compute_fallible_arrays() {
  for (const NodePtr& array : take_fallible_nodes()) {
    const bool stays_lazy = array->as<op::Map>() && !is_moderate(*array);
    stays_lazy && !settings().headers_only ? compute_and_discard(array) : materialize(array);
  }
}

void limit_growth(const NodePtr& array) {
  // Deferred steps have their own limit, at which they are materialised together.
  const Index heaviest_graph = 1000 + (has_deferred_steps() ? most_deferred_nodes : 0);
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

void take_step(const NodePtr& next) {
  if (defer_step(next)) return;
  take_steps_below({&next, 1});
  if (next->as<op::Patch>()) return apply_patch(next);
  if (!grow_in_place(next)) materialize(next);
}

}  // namespace ndc::exec
