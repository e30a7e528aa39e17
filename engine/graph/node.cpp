#include "engine/graph/node.h"

#include <unordered_set>
#include <utility>

#include "engine/graph/faults.h"
#include "engine/graph/placement.h"
#include "engine/storage/stored_array.h"

namespace ndc::graph {

void op::Map::report(Fault fault, DType result) const {
  report_fault(fault, part_of.empty() ? ufunc->info.name : part_of, result, span);
}

Node::Node(ArrayType type, Operation operation, std::vector<NodePtr> operands)
    : type_(std::move(type)), operation_(std::move(operation)), operands_(std::move(operands)) {
  sum_weights();
}

void Node::reweigh() {
  for (const NodePtr& operand : operands_) operand->reweigh();
  sum_weights();
}

void Node::sum_weights() {
  // What does not fuse needs a tile of its own at each level of nesting.
  constexpr Index unfused_weight = 16;
  weight_ = as<op::Leaf>() || as<op::Map>() || as<op::View>() ? 1 : unfused_weight;
  for (const NodePtr& operand : operands_) weight_ += operand->weight();
}

void Node::become_leaf(SourcePtr result) {
  if (as<op::Leaf>()) placement_ = std::make_shared<Placement>(placement_of(*this));
  operation_ = op::Leaf{std::move(result)};
  operands_.clear();
  weight_ = 1;
  work_spent_ = 0;
  rewritten_by_ = {};
}

void Node::become(const NodePtr& equivalent, std::string_view rewrite) {
  if (equivalent.use_count() == 1 && equivalent->as<op::Map>()) {
    operation_ = equivalent->operation_;
    operands_ = equivalent->operands_;
  } else {
    operation_ = op::View{broadcast_map(shape(), ndim())};
    operands_ = {equivalent};
  }
  rewritten_by_ = rewrite;
  sum_weights();
}

NodePtr make_node(ArrayType type, Node::Operation operation, std::vector<NodePtr> operands) {
  type.validate();
  if (type.size() == 0) return make_leaf(StoredArray::in_memory(type));
  return std::make_shared<Node>(std::move(type), std::move(operation), std::move(operands));
}

NodePtr make_leaf(SourcePtr source) {
  ArrayType type = source->type();
  return std::make_shared<Node>(std::move(type), op::Leaf{std::move(source)},
                                std::vector<NodePtr>());
}

void for_each_node(std::span<const NodePtr> roots,
                   const std::function<bool(const NodePtr&)>& visit) {
  std::unordered_set<const Node*> seen;
  const auto descend = [&](const auto& self, std::span<const NodePtr> nodes) -> void {
    for (const NodePtr& node : nodes)
      if (seen.insert(node.get()).second && visit(node)) self(self, node->operands());
  };
  descend(descend, roots);
}

std::vector<NodePtr> call_routine(Routine routine, const std::vector<NodePtr>& operands) {
  const auto shared = std::make_shared<op::Call::Shared>();
  shared->routine = std::move(routine);
  std::vector<NodePtr> results;
  for (const ArrayType& type : shared->routine.results) {
    results.push_back(make_node(type, op::Call{shared}, operands));
    shared->results.emplace_back(results.back());
  }
  return results;
}

NodePtr materialized(const NodePtr& array, const op::Materialize& how) {
  return make_node(array->type(), how, {array});
}

}  // namespace ndc::graph
