#include "engine/graph/node.h"

#include <atomic>
#include <utility>

#include "engine/graph/faults.h"
#include "engine/graph/placement.h"
#include "engine/storage/stored_array.h"

namespace ndc::graph {
namespace {

thread_local EagerEvaluation::Evaluate evaluate_eagerly = nullptr;
thread_local Index eager_limit = 0;

}  // namespace

void op::Map::report(Fault fault, DType result) const {
  report_fault(fault, part_of.empty() ? ufunc->info.name : part_of, result, span);
}

Node::Node(ArrayType type, Operation operation, std::vector<NodePtr> operands)
    : type_(std::move(type)), operation_(std::move(operation)), operands_(std::move(operands)) {
  sum_weights();
}

void Node::reweigh() {
  std::unordered_set<const Node*> done;
  reweigh(done);
}

void Node::reweigh(std::unordered_set<const Node*>& done) {
  if (operands_.empty() || !done.insert(this).second) return;
  if (!as<op::Map>()) {
    for (const NodePtr& operand : operands_) operand->reweigh(done);
    return sum_weights();
  }
  const auto [inputs, ufuncs] = inputs_of_ufuncs(*this);
  weight_ = 1 + ufuncs;
  for (const NodePtr& input : inputs) {
    input->reweigh(done);
    weight_ += input->weight();
  }
}

void Node::sum_weights() {
  // What does not fuse needs a tile of its own at each level of nesting.
  constexpr Index unfused_weight = 16;
  weight_ = as<op::Leaf>() || as<op::Map>() || as<op::View>() ? 1 : unfused_weight;
  for (const NodePtr& operand : operands_) {
    weight_ += operand->weight();
    largest_below_ = std::max({largest_below_, operand->largest_below_, operand->type().nbytes()});
  }
}

void Node::become_leaf(SourcePtr result) {
  if (as<op::Leaf>()) placement_ = std::make_shared<Placement>(placement_of(*this));
  operation_ = op::Leaf{std::move(result)};
  operands_.clear();
  weight_ = 1;
  largest_below_ = work_spent_ = 0;
  rewritten_by_ = {};
}

void Node::become(const NodePtr& equivalent, std::string_view rewrite) {
  if (equivalent.use_count() == 1 && (equivalent->as<op::Map>() || equivalent->as<op::Derive>())) {
    operation_ = equivalent->operation_;
    operands_ = equivalent->operands_;
  } else {
    operation_ = op::View{broadcast_map(shape(), ndim())};
    operands_ = {equivalent};
  }
  rewritten_by_ = rewrite;
  work_spent_ = 0;
  sum_weights();
}

NodePtr make_node(ArrayType type, Node::Operation operation, std::vector<NodePtr> operands) {
  type.validate();
  if (type.size() == 0) return make_leaf(StoredArray::in_memory(type));
  if (NodePtr value = EagerEvaluation::value_of(type, operation, operands)) return value;
  return std::make_shared<Node>(std::move(type), std::move(operation), std::move(operands));
}

EagerEvaluation::EagerEvaluation(Evaluate evaluate, Index most_elements)
    : outer_limit_(std::exchange(eager_limit, most_elements)) {
  evaluate_eagerly = evaluate;
}

EagerEvaluation::~EagerEvaluation() { eager_limit = outer_limit_; }

NodePtr EagerEvaluation::value_of(const ArrayType& type, const Node::Operation& operation,
                                  const std::vector<NodePtr>& operands) {
  const Index size = type.size();
  return size > 0 && size <= eager_limit ? evaluate_eagerly(type, operation, operands) : nullptr;
}

Index EagerEvaluation::limit() { return eager_limit; }

NodePtr make_leaf(SourcePtr source) {
  ArrayType type = source->type();
  return std::make_shared<Node>(std::move(type), op::Leaf{std::move(source)},
                                std::vector<NodePtr>());
}

void for_each_node(std::span<const NodePtr> roots,
                   const std::function<bool(const NodePtr&)>& visit) {
  static std::atomic<std::uint64_t> walks = 0;
  const std::uint64_t walk = ++walks;
  const auto descend = [&](const auto& self, std::span<const NodePtr> nodes) -> void {
    for (const NodePtr& node : nodes)
      if (std::exchange(node->last_walk_, walk) != walk && visit(node))
        self(self, node->operands());
  };
  descend(descend, roots);
}

bool depends_on(const NodePtr& node, const NodePtr& other) {
  bool is_found = false;
  for_each_node({&node, 1}, [&](const NodePtr& next) { return !(is_found |= next == other); });
  return is_found;
}

std::pair<std::vector<NodePtr>, Index> inputs_of_ufuncs(const Node& node) {
  std::vector<NodePtr> inputs;
  Index ufuncs = 0;
  for_each_node(node.operands(), [&](const NodePtr& next) {
    const bool is_ufunc = next->as<op::Map>() != nullptr;
    is_ufunc ? void(++ufuncs) : inputs.push_back(next);
    return is_ufunc;
  });
  return {std::move(inputs), ufuncs};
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
