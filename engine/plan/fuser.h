#pragma once

#include <map>
#include <utility>

#include "engine/plan/planner.h"

namespace ndc {

/// Compiles element-wise nodes into one Program, pushing views down to the sources. Whatever else
/// it meets becomes an input, which it gets from the Planner.
class Fuser {
 public:
  Fuser(Planner& planner, Shape shape) : planner_(planner), fusion_{std::move(shape), {}, {}} {}

  /// The node must have the loop's shape.
  void add_output(const NodePtr& node);

  Fusion take_fusion() { return std::move(fusion_); }

 private:
  /// The register that holds the node's elements, as the loop reads them through `map`.
  int register_of(const NodePtr& node, const IndexMap& map);
  int compile(const NodePtr& node, const IndexMap& map);
  int compile_map(const NodePtr& node, const IndexMap& map);
  int compile_part_of_reduction(const NodePtr& node, const IndexMap& map);
  int add_input(const SourcePtr& source, const IndexMap& map);
  int add_register(DType dtype);

  bool is_worth_computing_once(const ArrayType& part) const;

  Planner& planner_;
  Fusion fusion_;
  std::map<std::pair<NodePtr, IndexMap>, int> nodes_;
  std::map<std::pair<SourcePtr, IndexMap>, int> inputs_;
  std::map<std::tuple<std::uintptr_t, DType, std::array<int, max_operands>, std::uint32_t,
                      std::uint32_t>,
           int>
      instructions_;
};

}  // namespace ndc
