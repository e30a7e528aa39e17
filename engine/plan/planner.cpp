#include "engine/plan/planner.h"

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/graph/placement.h"
#include "engine/graph/rewrites.h"
#include "engine/plan/costs.h"
#include "engine/plan/fuser.h"
#include "engine/plan/tiling.h"
#include "engine/storage/composite/derived.h"

namespace ndc::plan {
namespace {

constexpr Index largest_cached_halo = 16 * mebibyte;

/// What it costs to get so many of the node's elements, beyond what it would if they were stored.
Index work_for(const Node& node, Index wanted) {
  constexpr Index least_work = 1024;  // For planning, and a system call.
  const auto* leaf = (node.as<op::View>() ? *node.operands()[0] : node).as<op::Leaf>();
  if (leaf != nullptr && leaf->source->is_materialized()) return 0;
  const Index chunk = leaf != nullptr ? element_count(leaf->source->layout().chunk) : 0;
  return chunk == 1 ? least_work : std::max({wanted, chunk, least_work});
}

/// Whether it is a view of all its operand's elements, in their order.
bool only_drops_axes(const Node& node) {
  const auto* view = node.as<op::View>();
  if (view == nullptr || node.size() != node.operands()[0]->size()) return false;
  return keeps_axis_order(view->map) &&
         element_count(varying_shape(view->map, node.shape())) == node.size() &&
         std::ranges::all_of(view->map, [](const AxisMap& entry) {
           return entry.axis == AxisMap::fixed || entry.step == 1;
         });
}

/// Whether it is a reduction over the last axes that needs a stage of its own.
bool reduces_long_rows(const Node& node) {
  const auto* reduce = node.as<op::Reduce>();
  return reduce != nullptr && node.operands()[0]->size() / node.size() > longest_short_fold &&
         reduce->axes.front() + std::ssize(reduce->axes) == node.ndim();
}

std::span<const NodePtr> after_rewrites(std::span<const NodePtr> roots) {
  rewrite_graph(roots);
  return roots;
}

}  // namespace

Planner::Planner(std::span<const NodePtr> roots, const PlanOptions& options)
    : options_(options), passes_(after_rewrites(roots), options.settings) {}

void Planner::charge(Node& node, Index elements) const {
  if (options_.will_run) node.spend(work_for(node, elements));
}

LoopNest Planner::fuse(std::span<const NodePtr> outputs) {
  Fuser fuser(*this, outputs.front()->shape());
  for (const NodePtr& output : outputs) fuser.add_output(output);
  return fuser.take_nest();
}

SourcePtr Planner::source_of(const NodePtr& node) {
  if (const auto* leaf = node->as<op::Leaf>()) return leaf->source;
  if (const auto known = sources_.find(node); known != sources_.end()) return known->second;
  SourcePtr source = make_source(node);
  sources_[node] = source;
  return source;
}

std::vector<SourcePtr> Planner::sources_of(std::span<const NodePtr> nodes) {
  std::vector<SourcePtr> sources;
  sources.reserve(nodes.size());
  for (const NodePtr& node : nodes) sources.push_back(source_of(node));
  return sources;
}

std::vector<SourcePtr> Planner::operands_of_call(const Node& call) {
  for (NodePtr operand : call.operands()) {
    while (operand->as<op::Reshape>() ||
           (operand->as<op::View>() && operand->size() >= operand->operands()[0]->size()))
      operand = operand->operands()[0];
    if (sources_.contains(operand) || operand->type().nbytes() > options_.largest_device_operand)
      continue;
    if (!call.as<op::Call>()->shared->routine.product_dtype) {
      if (operand->as<op::Map>()) store(operand);
    } else if (operand->as<op::Materialize>()) {
      SourcePtr unstored = source_of(operand->operands()[0]);
      sources_[operand] = std::move(unstored);
    }
  }
  return sources_of(call.operands());
}

SourcePtr Planner::make_source(const NodePtr& node) {
  const std::vector<NodePtr>& operands = node->operands();
  if (node->as<op::Reduce>() && !inner_loop_of(node)) return sources_.at(node);
  if (node->as<op::Map>() || node->as<op::View>() || node->as<op::Reduce>())
    return options_.compile(fuse({&node, 1}), settings());
  if (const auto* how = node->as<op::Materialize>()) return plan_materializing(operands[0], *how);
  if (node->as<op::Reshape>()) {
    return reshaped_source(
        is_cheap_to_reshape(operands[0]) ? source_of(operands[0]) : store(operands[0]),
        node->shape());
  }
  if (node->as<op::Call>()) {
    plan_call(node);
    return sources_.at(node);
  }
  std::vector<SourcePtr> parts = sources_of(operands);
  if (const auto* derive = node->as<op::Derive>()) {
    // A cache that could not keep the chunks under a halo would decode each of them many times.
    const Index chunks = derive->halo.empty() ? 1 : chunks_under_halo(*parts[0], derive->halo);
    if (chunks > 1 && parts[0]->cost().cached > largest_cached_halo / chunks)
      parts[0] = store(operands[0]);
    return derive->open(parts, settings());
  }
  if (const auto* patch = node->as<op::Patch>())
    return patched_source(parts[0], parts[1], patch->region);
  return joined_source(node->type(), std::move(parts), node->as<op::Concatenate>()->axis);
}

bool Planner::suits_c_order(const ArrayType& type, const Layout& layout,
                            const ReadCost& cost) const {
  return plan::suits_c_order(type, layout, cost.per_element + itemsize(type.dtype), settings());
}

bool Planner::is_cheap_to_reshape(const NodePtr& node) {
  const SourcePtr source = source_of(node);
  return suits_c_order(source->type(), source->layout(), source->cost());
}

/// A large result with few elements behind each output is not worth storing: its reader can fold
/// each tile, provided that no chunk must be decoded for only a part of the fold.
bool Planner::folds_within_tiles(const Node& reduction, const LoopNest& body) const {
  const Axes& axes = reduction.as<op::Reduce>()->axes;
  const Layout layout = layout_of(body);
  const Shape reduced = permuted(body.shape, axes);
  const Shape chunk = permuted(layout.chunk, axes);
  return element_count(reduced) <= longest_short_fold &&
         reduction.type().nbytes() > settings().tile_bytes &&
         (!layout.is_chunked() ||
          std::equal(reduced.begin(), reduced.end(), chunk.begin(), std::less_equal<>()));
}

std::shared_ptr<const InnerLoop> Planner::inner_loop_of(const NodePtr& reduction) {
  if (const auto known = inner_loops_.find(reduction); known != inner_loops_.end())
    return known->second;
  if (sources_.contains(reduction)) return nullptr;
  const std::vector<NodePtr> pass = passes_.take_pass_of(reduction);
  std::vector<NodePtr> operands;
  operands.reserve(pass.size());
  for (const NodePtr& member : pass) operands.push_back(member->operands()[0]);
  LoopNest nest = fuse(operands);
  if (pass.size() == 1 && folds_within_tiles(*reduction, nest)) {
    return inner_loops_[reduction] = std::make_shared<InnerLoop>(
               inner_loop(*reduction->as<op::Reduce>(), std::move(nest), settings()));
  }
  add_loop_stage(std::move(nest), {}, pass);
  return nullptr;
}

void Planner::add_loop_stage(LoopNest nest, std::vector<std::size_t> sinks,
                             std::span<const NodePtr> reductions) {
  std::vector<op::Reduce> operations;
  std::vector<Stage::Result> results;
  for (const NodePtr& reduction : reductions) {
    operations.push_back(*reduction->as<op::Reduce>());
    results.push_back(new_result(reduction));
  }
  const auto has_first_axes = [&](const op::Reduce& reduce) {
    return reduce.axes == operations[0].axes;
  };
  Stage::Work work;
  if (sinks.size() == 1 && operations.empty()) {
    work = MapStage{std::move(nest)};
  } else if (sinks.empty() && std::ranges::all_of(operations, has_first_axes)) {
    work = ReduceStage{std::move(nest), std::move(operations)};
  } else {
    work = JointStage{std::move(nest), std::move(operations)};
  }
  plan_.push_back({std::move(work), std::move(sinks), std::move(results)});
}

void Planner::write(std::span<const NodePtr> arrays, std::vector<std::size_t> sinks,
                    bool takes_reductions) {
  Fuser fuser(*this, arrays.front()->shape());
  for (const NodePtr& array : arrays) fuser.add_output(array);
  const std::vector<NodePtr> reductions =
      takes_reductions ? passes_.take_co_scheduled_with(arrays) : std::vector<NodePtr>();
  for (const NodePtr& reduction : reductions) fuser.add_output(reduction->operands()[0]);
  add_loop_stage(fuser.take_nest(), std::move(sinks), reductions);
}

void Planner::write_in_order(const NodePtr& array) {
  LoopNest nest = fuse({&array, 1});
  if (!suits_c_order(array->type(), layout_of(nest), cost_of(nest, settings()))) {
    const NodePtr stored = make_leaf(store(array));
    nest = fuse({&stored, 1});
  }
  add_loop_stage(std::move(nest), {0}, {});
}

bool Planner::write_directly(const NodePtr& array) {
  const bool is_reshaped = array->as<op::Reshape>() != nullptr || only_drops_axes(*array);
  const NodePtr& made = is_reshaped ? array->operands()[0] : array;
  if (const auto* call = made->as<op::Call>(); call != nullptr && call->shared->routine.streams) {
    RoutineStage stage{call->shared, operands_of_call(*made)};
    plan_.push_back({std::move(stage), {0}});
  } else if (reduces_long_rows(*made)) {
    LoopNest nest = fuse(made->operands());
    // Other layouts would give many short writes.
    if (const Layout layout = layout_of(nest);
        layout.is_chunked() || !std::ranges::is_sorted(layout.order)) {
      add_loop_stage(std::move(nest), {}, {&made, 1});
      return false;
    }
    plan_.push_back({ReduceStage{std::move(nest), {*made->as<op::Reduce>()}}, {0}});
  } else if (array->as<op::Reshape>() && !made->as<op::Leaf>() && !is_cheap_to_reshape(made)) {
    add_loop_stage(fuse({&made, 1}), {0}, {});
  } else {
    return false;
  }
  if (is_reshaped) plan_.back().reshaping = {made->shape(), array->type()};
  charge(*array, array->size());
  return true;
}

SourcePtr Planner::plan_materializing(const NodePtr& node, const op::Materialize& how) {
  if (how.scattered_reads) {
    SourcePtr source = source_of(node);
    const Layout& layout = source->layout();
    // Even a source that computes its elements spends as long on a read as on many of them.
    const Index elements_per_read =
        std::max({element_count(layout.grain), element_count(layout.chunk), Index{256}});
    // Filling a page of fresh memory costs about as much as reading two from a file.
    const Index reads_for_a_copy = node->size() / elements_per_read * (layout.is_chunked() ? 1 : 2);
    if (*how.scattered_reads < reads_for_a_copy) return source;
  }
  if (sources_.contains(node) || !(node->as<op::Map>() || node->as<op::View>())) {
    SourcePtr source = source_of(node);
    const StoredArray* const stored = source->as_stored_array();
    const bool is_in_memory = source->resident() != nullptr ||
                              (stored != nullptr && !stored->may_spill() && node->size() > 1);
    if (how.in_memory_for.empty() ? source->is_materialized() : is_in_memory) return source;
  }
  return store(node, how.in_memory_for);
}

void Planner::plan_call(const NodePtr& node) {
  const auto& call = node->as<op::Call>()->shared;
  Stage stage{RoutineStage{call, operands_of_call(*node)}};
  for (const ArrayType& type : call->routine.results) {
    const NodePtr result = call->results[stage.results.size()].lock();
    stage.results.push_back(result ? new_result(result)
                                   : Stage::Result{std::make_shared<StoredArray>(type, "_")});
  }
  plan_.push_back(std::move(stage));
}

SourcePtr Planner::store(const NodePtr& node, std::string_view in_memory_for) {
  Stage stage{MapStage{fuse({&node, 1})}};
  stage.results.push_back(new_result(node, in_memory_for));
  plan_.push_back(std::move(stage));
  return sources_.at(node);
}

void Planner::store_together(std::span<const NodePtr> nodes) {
  if (nodes.size() == 1) return void(store(nodes[0]));
  Stage stage{JointStage{fuse(nodes), {}}};
  for (const NodePtr& node : nodes) stage.results.push_back(new_result(node));
  plan_.push_back(std::move(stage));
}

Stage::Result Planner::new_result(const NodePtr& node, std::string_view in_memory_for) {
  auto array =
      std::make_shared<StoredArray>(node->type(), formatted("t{}", ++result_count_), in_memory_for);
  sources_[node] = array;
  inner_loops_.erase(node);
  // A leaf goes on standing for its file.
  return {std::move(array), node->as<op::Leaf>() ? nullptr : node};
}

SourcePtr source_without_stages(const NodePtr& root, const PlanOptions& options) {
  Planner planner({&root, 1}, options);
  SourcePtr source = planner.source_of(root);
  return planner.take_plan().empty() ? source : nullptr;
}

Plan plan_to_materialize(std::span<const NodePtr> roots, const PlanOptions& options) {
  Planner planner(roots, options);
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

Plan plan_to_write(std::span<const NodePtr> roots, SinkKind first_sink,
                   const PlanOptions& options) {
  // An array that is small, or is used a second time, is worth materialising on the way.
  const bool may_write_directly = roots.size() == 1 && first_sink == SinkKind::flat &&
                                  roots[0]->work_spent() == 0 &&
                                  roots[0]->type().nbytes() > 4 * options.settings.tile_bytes;
  Planner planner(roots, options);
  if (first_sink == SinkKind::sequential) {
    planner.write_in_order(roots[0]);
  } else if (!may_write_directly || !planner.write_directly(roots[0])) {
    for (std::vector<std::size_t>& numbers : written_together(roots)) {
      std::vector<NodePtr> arrays;
      arrays.reserve(numbers.size());
      for (const std::size_t number : numbers) arrays.push_back(roots[number]);
      planner.write(arrays, std::move(numbers), roots.size() > 1);
    }
  }
  return planner.take_plan();
}

}  // namespace ndc::plan
