#pragma once

#include <unordered_map>

#include "engine/plan/plan.h"
#include "engine/plan/shared_passes.h"

namespace ndc {

/// Cuts a graph into stages. A stage is added when something first needs its result, which puts
/// the stages in order.
class Planner {
 public:
  explicit Planner(std::span<const NodePtr> roots, bool will_run = true)
      : passes_(roots), will_run_(will_run) {}

  bool will_run() const { return will_run_; }

  /// One loop that computes all of `outputs`, which have one shape.
  Fusion fuse(std::span<const NodePtr> outputs);

  /// A source of the node's elements, valid once the stages so far have run.
  SourcePtr source_of(const NodePtr& node);

  /// Adds a stage that stores the node's elements.
  SourcePtr store(const NodePtr& node, std::string_view in_memory_for = {});

  /// Adds a stage that writes arrays of one shape to the sinks of those numbers. With
  /// `takes_riders` it also computes reductions that later stages would need another pass for.
  void write(std::span<const NodePtr> arrays, std::vector<std::size_t> sinks, bool takes_riders);

  Plan take_plan() { return std::move(plan_); }

 private:
  SourcePtr make_source(const NodePtr& node);
  SourcePtr plan_reduction(const NodePtr& node);
  SourcePtr plan_materializing(const NodePtr& node, const op::Materialize& keep);
  void plan_call(const op::Call& call, std::vector<SourcePtr> operands);
  void add_reductions(Stage& stage, std::span<const NodePtr> reductions);
  Stage::Result new_result(const NodePtr& node, std::string_view in_memory_for = {});

  SharedPasses passes_;
  bool will_run_;
  std::unordered_map<NodePtr, SourcePtr> sources_;
  Plan plan_;
  int result_count_ = 0;
};

}  // namespace ndc
