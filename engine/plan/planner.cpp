#include "engine/plan/planner.h"

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/graph/placement.h"
#include "engine/plan/fuser.h"
#include "engine/plan/tiling.h"
#include "engine/storage/composite/derived.h"

namespace ndc {
namespace {

bool suits_c_order(const ArrayType& type, const Layout& layout, const ReadCost& cost) {
  return suits_c_order(type, layout, cost.per_element + itemsize(type.dtype));
}

/// A large result with few elements behind each output is not worth storing: its reader can fold
/// each tile, provided that no chunk must be decoded for only a part of the fold.
bool folds_within_tiles(const Node& node, const Fusion& fusion) {
  const Axes& axes = node.as<op::Reduce>()->axes;
  const Layout layout = fusion.layout();
  const Shape reduced = permuted(fusion.shape, axes);
  const Shape chunk = permuted(layout.chunk, axes);
  return element_count(reduced) <= longest_short_fold &&
         node.type().nbytes() > settings().tile_bytes &&
         (!layout.is_chunked() ||
          std::equal(reduced.begin(), reduced.end(), chunk.begin(), std::less_equal<>()));
}

/// Where the last stage would only copy a large stored result, the stage before writes to the sink.
void write_straight(Plan& plan, const Node& array) {
  if (plan.size() < 2 || array.type().nbytes() <= 4 * settings().tile_bytes) return;
  Stage& maker = plan[plan.size() - 2];
  const Node* const made = array.as<op::Reshape>() ? array.operands()[0].get() : &array;
  if (maker.results.size() != 1 || maker.results[0].node.get() != made ||
      !maker.reductions.empty() || (maker.call && !maker.call->routine.streams))
    return;

  maker.sinks = {0};
  if (made != &array) maker.reshaped_to = array.type();
  maker.results[0].node = nullptr;
  if (!maker.call) maker.results.clear();
  plan.pop_back();
}

}  // namespace

Fusion Planner::fuse(std::span<const NodePtr> outputs) {
  Fuser fuser(*this, outputs.front()->shape());
  for (const NodePtr& output : outputs) fuser.add_output(output);
  return fuser.take_fusion();
}

SourcePtr Planner::source_of(const NodePtr& node) {
  if (const auto* leaf = node->as<op::Leaf>()) return leaf->source;
  if (const auto known = sources_.find(node); known != sources_.end()) return known->second;
  SourcePtr source = make_source(node);
  sources_[node] = source;
  return source;
}

SourcePtr Planner::make_source(const NodePtr& node) {
  const std::vector<NodePtr>& operands = node->operands();
  if (node->as<op::Reduce>()) return plan_reduction(node);
  if (const auto* keep = node->as<op::Materialize>()) return plan_materializing(operands[0], *keep);
  if (node->as<op::Reshape>()) {
    SourcePtr operand = source_of(operands[0]);
    if (!suits_c_order(operand->type(), operand->layout(), operand->cost())) {
      operand = store(operands[0]);
    }
    return reshaped_source(std::move(operand), node->shape());
  }
  if (node->as<op::Map>() || node->as<op::View>()) return fused_source(fuse({&node, 1}));

  std::vector<SourcePtr> parts;
  parts.reserve(operands.size());
  for (const NodePtr& operand : operands) parts.push_back(source_of(operand));
  if (const auto* derive = node->as<op::Derive>()) return derive->open(parts);
  if (const auto* call = node->as<op::Call>()) {
    plan_call(*call, std::move(parts));
    return sources_.at(node);
  }
  if (const auto* patch = node->as<op::Patch>()) {
    return patched_source(parts[0], parts[1], patch->region);
  }
  return joined_source(node->type(), std::move(parts), node->as<op::Concatenate>()->axis);
}

SourcePtr Planner::plan_reduction(const NodePtr& node) {
  const std::vector<NodePtr> pass = passes_.take_pass_of(node);
  std::vector<NodePtr> operands;
  operands.reserve(pass.size());
  for (const NodePtr& reduction : pass) operands.push_back(reduction->operands()[0]);
  Stage stage{fuse(operands), {}, {}};
  if (pass.size() == 1 && folds_within_tiles(*node, stage.fusion)) {
    return folded_source(node->type(), std::move(stage.fusion), *node->as<op::Reduce>());
  }
  add_reductions(stage, pass);
  plan_.push_back(std::move(stage));
  return sources_.at(node);
}

void Planner::add_reductions(Stage& stage, std::span<const NodePtr> reductions) {
  for (const NodePtr& reduction : reductions) {
    stage.reductions.push_back(*reduction->as<op::Reduce>());
    stage.results.push_back(new_result(reduction));
  }
}

void Planner::write(std::span<const NodePtr> arrays, std::vector<std::size_t> sinks,
                    bool takes_riders) {
  Fuser fuser(*this, arrays.front()->shape());
  for (const NodePtr& array : arrays) fuser.add_output(array);
  const std::vector<NodePtr> riders =
      takes_riders ? passes_.take_riders_of(arrays) : std::vector<NodePtr>();
  for (const NodePtr& rider : riders) fuser.add_output(rider->operands()[0]);
  Stage stage{
      .fusion = fuser.take_fusion(), .reductions = {}, .results = {}, .sinks = std::move(sinks)};
  add_reductions(stage, riders);
  plan_.push_back(std::move(stage));
}

SourcePtr Planner::plan_materializing(const NodePtr& node, const op::Materialize& keep) {
  if (keep.scattered_reads) {
    SourcePtr source = source_of(node);
    const Layout& layout = source->layout();
    const Index elements_per_read =
        std::max(element_count(layout.grain), element_count(layout.chunk));
    // Filling a page of fresh memory costs about as much as reading two from a file.
    const Index reads_for_a_copy = node->size() / elements_per_read * (layout.is_chunked() ? 1 : 2);
    if (*keep.scattered_reads < reads_for_a_copy) return source;
  }
  if (sources_.contains(node) || !(node->as<op::Map>() || node->as<op::View>())) {
    SourcePtr source = source_of(node);
    if (keep.in_memory_for.empty() ? source->is_materialized() : source->resident() != nullptr)
      return source;
  }
  return store(node, keep.in_memory_for);
}

void Planner::plan_call(const op::Call& call, std::vector<SourcePtr> operands) {
  Stage stage{{}, {}, {}, call.shared, std::move(operands)};
  for (const ArrayType& type : call.shared->routine.results) {
    const NodePtr node = call.shared->results[stage.results.size()].lock();
    stage.results.push_back(node ? new_result(node)
                                 : Stage::Result{std::make_shared<StoredArray>(type, "_")});
  }
  plan_.push_back(std::move(stage));
}

SourcePtr Planner::store(const NodePtr& node, std::string_view in_memory_for) {
  Stage stage{fuse({&node, 1}), {}, {}};
  stage.results.push_back(new_result(node, in_memory_for));
  plan_.push_back(std::move(stage));
  return sources_.at(node);
}

Stage::Result Planner::new_result(const NodePtr& node, std::string_view in_memory_for) {
  auto array =
      std::make_shared<StoredArray>(node->type(), formatted("t{}", ++result_count_), in_memory_for);
  sources_[node] = array;
  // A leaf keeps standing for its file.
  return {std::move(array), node->as<op::Leaf>() ? nullptr : node};
}

Plan plan_to_materialize(std::span<const NodePtr> roots) {
  Planner planner(roots);
  for (const NodePtr& root : roots) {
    if (root->as<op::Leaf>()) continue;
    const bool has_a_stage = root->as<op::Call>() || root->as<op::Reduce>();
    if (!has_a_stage || !planner.source_of(root)->is_materialized()) planner.store(root);
  }
  Plan plan = planner.take_plan();
  for (Stage& stage : plan) {
    for (Stage::Result& result : stage.results) {
      const Placement* placement = result.node ? result.node->placement() : nullptr;
      if (placement != nullptr && std::count(roots.begin(), roots.end(), result.node) > 0)
        result.allocator = placement->allocator;
    }
  }
  return plan;
}

Plan plan_to_write(std::span<const NodePtr> roots, SinkKind first_sink, bool will_run) {
  // An array that is used a second time is worth keeping after all.
  const bool may_go_straight =
      roots.size() == 1 && first_sink == SinkKind::flat && roots[0]->work_spent() == 0;
  Planner planner(roots, will_run);
  if (first_sink == SinkKind::sequential) {
    Fusion fusion = planner.fuse(roots);
    if (!suits_c_order(roots[0]->type(), fusion.layout(), fusion.cost())) {
      const NodePtr stored = make_leaf(planner.store(roots[0]));
      fusion = planner.fuse({&stored, 1});
    }
    Plan plan = planner.take_plan();
    plan.push_back({std::move(fusion), {}, {}, nullptr, {}, {0}});
    return plan;
  }
  for (std::vector<std::size_t>& numbers : written_together(roots)) {
    std::vector<NodePtr> arrays;
    arrays.reserve(numbers.size());
    for (const std::size_t number : numbers) arrays.push_back(roots[number]);
    planner.write(arrays, std::move(numbers), roots.size() > 1);
  }
  Plan plan = planner.take_plan();
  if (may_go_straight) write_straight(plan, *roots[0]);
  return plan;
}

bool Stage::is_joint() const {
  const auto has_other_axes = [&](const op::Reduce& reduce) {
    return reduce.axes != reductions.front().axes;
  };
  return sinks.size() + (reductions.empty() ? 0 : 1) > 1 ||
         std::any_of(reductions.begin(), reductions.end(), has_other_axes);
}

}  // namespace ndc
