#pragma once

#include <unordered_map>

#include "engine/plan/plan.h"
#include "engine/plan/shared_passes.h"

namespace ndc::plan {

struct PlanOptions {
  const Settings& settings;  ///< They must outlive the plan and its sources.
  /// The back end, for a nest with one output that is computed region by region as it is read.
  SourcePtr (*compile)(LoopNest nest, const Settings& settings);
  /// If so, the plan adds to the Node::work_spent() of what it does not materialise.
  bool will_run = true;
  /// Up to this size, a device keeps a routine's operand. One that the processor would compute as
  /// it reads then gets a stage of its own, and one of a matrix product needs none.
  Index largest_device_operand = 0;
};

/// A source that computes the root as it is read. Null if a stage would have to run first.
SourcePtr source_without_stages(const NodePtr& root, const PlanOptions& options);

/// A plan after which each root is a leaf.
Plan plan_to_materialize(std::span<const NodePtr> roots, const PlanOptions& options);

/// A plan that writes each root, of which none is empty, to the sink of its number. `first_sink`
/// matters where it is the only one, as a sequential sink must be.
Plan plan_to_write(std::span<const NodePtr> roots, SinkKind first_sink, const PlanOptions& options);

/// Rewrites a graph, and cuts it into stages. A stage is added when something first needs its
/// result, which puts the stages in order.
class Planner {
 public:
  /// It may be asked only about these nodes and those below them.
  Planner(std::span<const NodePtr> roots, const PlanOptions& options);

  const Settings& settings() const { return options_.settings; }

  /// Notes that so many of the node's elements will be computed or read.
  void charge(Node& node, Index elements) const;

  /// One nest that computes all of `outputs`, which have one shape.
  LoopNest fuse(std::span<const NodePtr> outputs);

  /// A source of the node's elements, valid once the stages so far have run.
  SourcePtr source_of(const NodePtr& node);

  /// Plans a reduction. Null if that gives it a stage of its own.
  std::shared_ptr<const InnerLoop> inner_loop_of(const NodePtr& reduction);

  /// Adds a stage that stores the node's elements.
  SourcePtr store(const NodePtr& node, std::string_view in_memory_for = {});

  /// The same for several of one shape.
  void store_together(std::span<const NodePtr> nodes);

  /// Adds a stage that writes arrays of one shape to the sinks of those numbers. If it
  /// `takes_reductions`, it also computes those that later stages would need another pass for.
  void write(std::span<const NodePtr> arrays, std::vector<std::size_t> sinks,
             bool takes_reductions);

  /// Adds a stage that writes the array to the first sink in C order.
  void write_in_order(const NodePtr& array);

  /// Where write() would only copy a stored result, lets the stage that makes the result write to
  /// the first sink instead. The sink must be flat. False if there is no such stage.
  bool write_directly(const NodePtr& array);

  Plan take_plan() { return std::move(plan_); }

 private:
  SourcePtr make_source(const NodePtr& node);
  std::vector<SourcePtr> sources_of(std::span<const NodePtr> nodes);
  std::vector<SourcePtr> operands_of_call(const Node& call);
  bool suits_c_order(const ArrayType& type, const Layout& layout, const ReadCost& cost) const;
  bool is_cheap_to_reshape(const NodePtr& node);
  bool folds_within_tiles(const Node& reduction, const LoopNest& body) const;
  SourcePtr plan_materializing(const NodePtr& node, const op::Materialize& how);
  void plan_call(const NodePtr& node);
  void add_loop_stage(LoopNest nest, std::vector<std::size_t> sinks,
                      std::span<const NodePtr> reductions);
  Stage::Result new_result(const NodePtr& node, std::string_view in_memory_for = {});

  PlanOptions options_;
  SharedPasses passes_;
  std::unordered_map<NodePtr, SourcePtr> sources_;
  std::unordered_map<NodePtr, std::shared_ptr<const InnerLoop>> inner_loops_;
  Plan plan_;
  int result_count_ = 0;
};

}  // namespace ndc::plan
