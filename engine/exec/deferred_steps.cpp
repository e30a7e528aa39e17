#include "engine/exec/deferred_steps.h"

#include <unordered_map>

#include "engine/exec/configuration.h"
#include "engine/exec/run_plan.h"

namespace ndc::exec {
namespace {

/// Each step walks the graph so far, so only large arrays repay a long one.
Index most_nodes_for(Index elements) {
  return std::clamp<Index>(elements / 500, 400, most_deferred_nodes);
}

/// Each array that they read stays alive meanwhile.
constexpr Index most_deferred_inputs = 12;

std::vector<std::weak_ptr<Node>> deferred_steps;

std::vector<NodePtr> live_deferred_steps() {
  std::erase_if(deferred_steps, [](const std::weak_ptr<Node>& step) { return step.expired(); });
  return {deferred_steps.begin(), deferred_steps.end()};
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

/// Materialises, together, those that are still in use.
void take_deferred_steps() {
  std::vector<NodePtr> steps = live_deferred_steps();
  release_deferred_steps();
  // One that only later steps refer to is a temporary.
  std::unordered_map<const Node*, long> inner_uses;
  for_each_node(steps, [&](const NodePtr& node) {
    for (const NodePtr& operand : node->operands()) ++inner_uses[operand.get()];
    return true;
  });
  std::erase_if(steps, [&](const NodePtr& step) {
    return step->as<op::Leaf>() || step.use_count() == 1 + inner_uses[step.get()];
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

}  // namespace

bool defer_step(const NodePtr& next) {
  if (next->is_deferred()) return true;
  if (next->size() < settings().block_elements || settings().headers_only ||
      !settings().device.empty() || !is_elementwise_step(next))
    return false;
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
  for (const NodePtr& step : live_deferred_steps()) step->set_deferred(false);
  deferred_steps.clear();
}

void take_deferred_steps_below(std::span<const NodePtr> arrays) {
  if (deferred_steps.empty()) return;
  bool is_needed = false;
  for_each_node(arrays, [&](const NodePtr& node) { return !(is_needed |= node->is_deferred()); });
  if (is_needed) take_deferred_steps();
}

}  // namespace ndc::exec
