#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "engine/plan/planner.h"

namespace ndc::plan {

/// Compiles element-wise nodes into one LoopNest, pushing views down to the sources. Whatever else
/// it meets becomes an input, which it gets from the Planner.
class Fuser {
 public:
  Fuser(Planner& planner, Shape shape) : planner_(planner), nest_{std::move(shape)} {}

  /// The node must have the loop's shape.
  void add_output(const NodePtr& node);

  LoopNest take_nest() { return std::move(nest_); }

 private:
  /// The register that holds the node's elements, as the loop reads them through `map`.
  int register_of(const NodePtr& node, const IndexMap& map);
  int compile(const NodePtr& node, const IndexMap& map);
  int compile_map(const NodePtr& node, const IndexMap& map);
  int compile_part_of_reduction(const NodePtr& node, const IndexMap& map);
  int add_load(const SourcePtr& source, const IndexMap& map);
  int add(Instruction instruction);
  bool is_minor_part_of_reduction(const Node& node, Index wanted) const;
  bool is_worth_computing_once(const ArrayType& part) const;

  Planner& planner_;
  LoopNest nest_;
  /// The registers of what has been compiled, so that nothing is computed twice.
  std::map<std::pair<NodePtr, IndexMap>, int> nodes_;
  std::map<std::pair<SourcePtr, IndexMap>, int> loads_;
  std::map<std::pair<DType, decltype(ir::Constant::bytes)>, int> constants_;
  std::map<std::tuple<const Ufunc*, bool, DType, std::array<int, max_operands>, std::uint32_t,
                      std::uint32_t>,
           int>
      applied_;
};

}  // namespace ndc::plan
