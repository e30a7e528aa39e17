#include "engine/plan/fuser.h"

#include "engine/graph/views.h"

namespace ndc {
namespace {

/// A whole result is kept for later statements and a part is not, so the part is computed alone
/// only where the whole would be large or slow.
bool is_minor_part_of_reduction(const Node& node, Index wanted) {
  const Index tile = settings().tile_bytes;
  return node.as<op::Reduce>() != nullptr && wanted <= node.size() / 4 &&
         (node.type().nbytes() > tile || node.operands()[0]->size() / 2048 > tile);
}

/// What it costs to get so many of the node's elements, beyond what it would if they were stored.
Index work_for(const Node& node, Index wanted) {
  constexpr Index least_work = 1024;  // For planning, and a system call.
  const auto* leaf = (node.as<op::View>() ? *node.operands()[0] : node).as<op::Leaf>();
  if (leaf != nullptr && leaf->source->is_materialized()) return 0;
  const Index chunk = leaf != nullptr ? element_count(leaf->source->layout().chunk) : 0;
  return chunk == 1 ? least_work : std::max({wanted, chunk, least_work});
}

}  // namespace

void Fuser::add_output(const NodePtr& node) {
  const int reg = register_of(node, broadcast_map(node->shape(), node->ndim()));
  fusion_.program.outputs.push_back(reg);
}

int Fuser::register_of(const NodePtr& node, const IndexMap& map) {
  if (const auto known = nodes_.find({node, map}); known != nodes_.end()) return known->second;
  const int reg = compile(node, map);
  nodes_[{node, map}] = reg;
  return reg;
}

int Fuser::compile(const NodePtr& node, const IndexMap& map) {
  const ArrayType part{node->dtype(), varying_shape(map, fusion_.shape)};
  if (planner_.will_run()) node->spend(work_for(*node, part.size()));
  if (const auto* inner = node->as<op::View>()) {
    return register_of(node->operands()[0], compose(inner->map, map));
  }
  if (is_minor_part_of_reduction(*node, part.size())) return compile_part_of_reduction(node, map);

  const SourcePtr source = node->as<op::Map>() ? nullptr : planner_.source_of(node);
  if ((!source || !source->is_materialized()) && is_worth_computing_once(part)) {
    return add_input(planner_.store(view(node, part.shape, map)),
                     broadcast_map(part.shape, part.ndim()));
  }
  return source ? add_input(source, map) : compile_map(node, map);
}

bool Fuser::is_worth_computing_once(const ArrayType& part) const {
  const Index loop_size = element_count(fusion_.shape);
  const Index uses = loop_size / part.size();
  return loop_size > settings().block_elements &&
         uses >= (part.nbytes() <= largest_small_operand ? 2 : 8);
}

int Fuser::compile_map(const NodePtr& node, const IndexMap& map) {
  Instruction instruction{.operation = *node->as<op::Map>()};
  for (const NodePtr& operand : node->operands()) {
    instruction.operands[instruction.arity++] =
        register_of(operand, compose(broadcast_map(operand->shape(), node->ndim()), map));
  }
  const auto kernel = reinterpret_cast<std::uintptr_t>(instruction.operation.kernel);
  // Each place in the program gets its own warning.
  const Span place = instruction.operation.watches ? instruction.operation.span : Span();
  const auto [entry, is_new] = instructions_.try_emplace(
      {kernel, node->dtype(), instruction.operands, place.begin, place.end});
  if (is_new) {
    entry->second = instruction.result = add_register(node->dtype());
    fusion_.program.instructions.push_back(instruction);
  }
  return entry->second;
}

int Fuser::compile_part_of_reduction(const NodePtr& node, const IndexMap& map) {
  const op::Reduce& reduce = *node->as<op::Reduce>();
  const NodePtr& operand = node->operands()[0];
  Shape operand_shape = operand->shape();
  Shape result_shape = node->shape();
  IndexMap operand_map = broadcast_map(operand_shape, operand->ndim());
  IndexMap result_map(map.size());
  for (int axis = 0; axis < node->ndim(); ++axis) {
    if (contains(reduce.axes, axis)) continue;
    const AxisMap& entry = map[axis];
    const Index length = entry.axis == AxisMap::fixed ? 1 : fusion_.shape[entry.axis];
    operand_shape[axis] = result_shape[axis] = length;
    operand_map[axis] = AxisMap::along(axis, length, entry.start, entry.step);
    result_map[axis] = AxisMap::along(entry.axis, length);
  }
  return register_of(
      make_node({node->dtype(), result_shape}, reduce, {view(operand, operand_shape, operand_map)}),
      result_map);
}

int Fuser::add_input(const SourcePtr& source, const IndexMap& map) {
  const auto [entry, is_new] = inputs_.try_emplace({source, map});
  if (is_new) {
    entry->second = add_register(source->type().dtype);
    fusion_.inputs.push_back({source, map, entry->second});
  }
  return entry->second;
}

int Fuser::add_register(DType dtype) {
  fusion_.program.registers.push_back(dtype);
  return static_cast<int>(fusion_.program.registers.size()) - 1;
}

}  // namespace ndc
