#include "engine/exec/deferred_steps.h"

#include <unordered_map>

#include "engine/exec/configuration.h"
#include "engine/exec/run_plan.h"

namespace ndc::exec {
namespace {

/// Enough that the passes cost little, and well below the weight at which any graph is
/// materialised.
constexpr Index most_deferred_nodes = 400;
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
  for_each_node(live_deferred_steps(), [&](const NodePtr& node) {
    ++nodes;
    inputs += node->as<op::Leaf>() && node->size() > 1 ? 1 : 0;
    return true;
  });
  if (nodes > most_deferred_nodes || inputs > most_deferred_inputs) take_deferred_steps();
}

void take_deferred_steps() {
  if (deferred_steps.empty()) return;
  std::vector<NodePtr> steps = live_deferred_steps();
  deferred_steps.clear();
  // One that only later steps refer to is a temporary.
  std::unordered_map<const Node*, long> inner_uses;
  for_each_node(steps, [&](const NodePtr& node) {
    node->set_deferred(false);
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

void take_deferred_steps_below(std::span<const NodePtr> arrays) {
  if (deferred_steps.empty()) return;
  bool is_needed = false;
  for_each_node(arrays, [&](const NodePtr& node) { return !(is_needed |= node->is_deferred()); });
  if (is_needed) take_deferred_steps();
}

}  // namespace ndc::exec
