#include "engine/exec/deferred_steps.h"

#include <unordered_map>

#include "engine/exec/configuration.h"
#include "engine/exec/in_place.h"
#include "engine/exec/materialize.h"
#include "engine/exec/run_plan.h"
#include "engine/exec/stencil_steps.h"

namespace ndc::exec {
namespace {

/// Each step walks the graph so far, so only large arrays repay a long one.
Index most_nodes_for(Index elements) {
  return std::clamp<Index>(elements / 500, 400, most_deferred_nodes);
}

/// Each array that they read stays alive meanwhile.
constexpr Index most_deferred_inputs = 12;

std::vector<std::weak_ptr<Node>> deferred_steps;
std::weak_ptr<Node> last_stencil_step;

std::vector<NodePtr> live_deferred_steps() {
  std::erase_if(deferred_steps, [](const std::weak_ptr<Node>& step) { return step.expired(); });
  return {deferred_steps.begin(), deferred_steps.end()};
}

void forget_deferred_steps() {
  for (const NodePtr& step : live_deferred_steps()) step->set_deferred(false);
  deferred_steps.clear();
}

/// Whether each element needs only the same element of earlier steps.
bool is_elementwise_step(const NodePtr& next) {
  bool fuses = next->as<op::Map>() != nullptr;
  for_each_node({&next, 1}, [&](const NodePtr& node) {
    if (node->as<op::View>()) {
      const Node& viewed = *node->operands()[0];
      fuses &= viewed.as<op::Leaf>() || (!viewed.is_deferred() && viewed.size() < next->size());
    } else {
      fuses &= node->as<op::Map>() || node->as<op::Leaf>();
    }
    return fuses && !node->is_deferred();
  });
  return fuses;
}

/// Finds the nodes that only other nodes of some graphs refer to.
class StepTemporaries {
 public:
  explicit StepTemporaries(std::span<const NodePtr> roots) {
    for_each_node(roots, [&](const NodePtr& node) {
      for (const NodePtr& operand : node->operands()) ++inner_uses_[operand.get()];
      return true;
    });
  }

  /// The argument must be the caller's only reference.
  bool contains(const NodePtr& node) { return node.use_count() == 1 + inner_uses_[node.get()]; }

 private:
  std::unordered_map<const Node*, long> inner_uses_;
};

/// Materialises, together, those that are still in use.
void take_deferred_steps() {
  std::vector<NodePtr> steps = live_deferred_steps();
  forget_deferred_steps();
  // An assignment may need no new storage.
  if (steps.size() == 1 && steps[0]->as<op::Patch>()) apply_patch(steps[0]);
  StepTemporaries temporaries(steps);
  std::erase_if(steps, [&](const NodePtr& step) {
    return step->as<op::Leaf>() || temporaries.contains(step);
  });

  Planner planner(steps, plan_options(settings()));
  for (const std::vector<std::size_t>& numbers : written_together(steps)) {
    std::vector<NodePtr> group;
    group.reserve(numbers.size());
    for (const std::size_t number : numbers) group.push_back(steps[number]);
    planner.store_together(group);
  }
  run_plan(planner.take_plan(), {}, settings());
}

/// Null unless the array needs exactly one.
NodePtr sole_deferred_step_below(const NodePtr& array) {
  std::vector<NodePtr> found;
  for_each_node({&array, 1}, [&](const NodePtr& node) {
    if (node->is_deferred()) found.push_back(node);
    return true;
  });
  return found.size() == 1 ? found[0] : nullptr;
}

/// Whether it rewrites most of a large array from an array of that size. Appends and small
/// assignments are done in place instead.
bool is_large_update(const NodePtr& next) {
  // Up to this size, the last-level cache serves the steps about as well.
  if (next->type().nbytes() <= 128 * settings().tile_bytes) return false;
  if (next->as<op::Patch>()) return is_large_patch_from_base(*next);
  bool keeps_shape = false;
  for_each_node(next->operands(), [&](const NodePtr& node) {
    return !(keeps_shape |= node->shape() == next->shape());
  });
  return keeps_shape;
}

/// Joins it to the deferred step before it, or else takes all the deferred ones. False if it cannot
/// wait as a step of a stencil.
bool join_or_start_stencil(const NodePtr& next) {
  if (const NodePtr earlier = sole_deferred_step_below(next);
      earlier && StepTemporaries({&next, 1}).contains(earlier) &&
      join_stencil_steps(earlier, next)) {
    earlier->set_deferred(false);
    std::erase_if(deferred_steps, [&](const auto& step) { return step.lock() == earlier; });
    return true;
  }
  take_deferred_steps();
  return may_start_stencil(next);
}

}  // namespace

bool defer_step(const NodePtr& next) {
  if (next->is_deferred()) return true;
  if (next->size() < settings().block_elements || settings().headers_only ||
      !settings().device.empty())
    return false;
  if (!is_moderate(*next) || !is_elementwise_step(next)) {
    if (!is_large_update(next) || !join_or_start_stencil(next)) return false;
    last_stencil_step = next;
  }
  next->set_deferred(true);
  deferred_steps.emplace_back(next);
  return true;
}

void limit_deferred_steps() {
  if (deferred_steps.empty()) return;
  Index nodes = 0;
  Index inputs = 0;
  Index elements = 0;
  for_each_node(live_deferred_steps(), [&](const NodePtr& node) {
    ++nodes;
    elements = std::max(elements, node->size());
    inputs += node->as<op::Leaf>() && node->size() > 1 ? 1 : 0;
    return true;
  });
  if (nodes > most_nodes_for(elements) || inputs > most_deferred_inputs) take_deferred_steps();
}

bool has_deferred_steps() { return !deferred_steps.empty(); }

void release_deferred_steps() {
  // Left lazy, a lone step of a stencil would be computed again for each shift of the next.
  const auto is_lone = [](const NodePtr& step) {
    return step && step->is_deferred() && !has_joined_steps(*step);
  };
  const bool has_lone_step = is_lone(last_stencil_step.lock());
  has_lone_step ? take_deferred_steps() : forget_deferred_steps();
}

void take_steps_below(std::span<const NodePtr> arrays) {
  bool is_needed = false;
  if (!deferred_steps.empty())
    for_each_node(arrays, [&](const NodePtr& node) { return !(is_needed |= node->is_deferred()); });
  if (is_needed) take_deferred_steps();
  materialize_reused_steps_below(arrays);
}

}  // namespace ndc::exec
