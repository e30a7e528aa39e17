#include "engine/plan/fuser.h"

#include "engine/graph/views.h"
#include "engine/plan/costs.h"

namespace ndc::plan {
namespace {

/// Those of all the chunks that a loop touches, if the node is stored in chunks.
Index decoded_elements(const Node& node, const IndexMap& map, const Shape& loop) {
  const auto* leaf = node.as<op::Leaf>();
  if (leaf == nullptr || !leaf->source->layout().is_chunked()) return 0;
  const Region part = operand_region(map, whole_region(loop));
  Index elements = 1;
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    const Index side = leaf->source->layout().chunk[axis];
    elements *=
        side * std::min(part[axis].last() / side - part[axis].start / side + 1, part[axis].count);
  }
  return elements;
}

/// Whether it is a long vector in a flat file, of which each element meets a whole row of the loop.
/// Tiles then read it once as it is.
bool is_read_once(const Source& source, const IndexMap& map, const Settings& settings) {
  const Layout& layout = source.layout();
  return map.size() == 1 && map[0].axis == 0 && map[0].step == 1 && !layout.is_chunked() &&
         !source.is_generated() && source.cost().per_element == 0 &&
         source.type().nbytes() > settings.tile_bytes;
}

}  // namespace

void Fuser::add_output(const NodePtr& node) {
  const int reg = register_of(node, broadcast_map(node->shape(), node->ndim()));
  nest_.outputs.push_back(reg);
}

int Fuser::register_of(const NodePtr& node, const IndexMap& map) {
  if (const auto known = nodes_.find({node, map}); known != nodes_.end()) return known->second;
  const int reg = compile(node, map);
  nodes_[{node, map}] = reg;
  return reg;
}

int Fuser::compile(const NodePtr& node, const IndexMap& map) {
  const ArrayType part{node->dtype(), varying_shape(map, nest_.shape)};
  planner_.charge(*node, std::max(part.size(), decoded_elements(*node, map, nest_.shape)));
  if (const auto* inner = node->as<op::View>()) {
    return register_of(node->operands()[0], compose(inner->map, map));
  }
  if (is_minor_part_of_reduction(*node, part.size())) return compile_part_of_reduction(node, map);

  const auto inner_loop = node->as<op::Reduce>() ? planner_.inner_loop_of(node) : nullptr;
  const SourcePtr source = node->as<op::Map>() || inner_loop ? nullptr : planner_.source_of(node);
  const bool is_at_hand =
      source && (source->is_materialized() ||
                 (node->as<op::Leaf>() && is_read_once(*source, map, planner_.settings())));
  if (!is_at_hand && is_worth_computing_once(part)) {
    return add_load(planner_.store(view(node, part.shape, map)),
                    broadcast_map(part.shape, part.ndim()));
  }
  if (inner_loop) return add({node->dtype(), ir::Reduce{inner_loop, map}});
  if (const auto* leaf = node->as<op::Leaf>(); leaf != nullptr && leaf->is_iota)
    return add({node->dtype(), ir::LoopIndex{map}});
  return source ? add_load(source, map) : compile_map(node, map);
}

/// A whole result is materialised for later statements and a part is not, so the part is computed
/// by itself only where the whole would be large or slow.
bool Fuser::is_minor_part_of_reduction(const Node& node, Index wanted) const {
  const Index tile = planner_.settings().tile_bytes;
  return node.as<op::Reduce>() != nullptr && wanted <= node.size() / 4 &&
         (node.type().nbytes() > tile || node.operands()[0]->size() / 2048 > tile);
}

bool Fuser::is_worth_computing_once(const ArrayType& part) const {
  const Index loop_size = element_count(nest_.shape);
  const Index uses = loop_size / part.size();
  return loop_size > planner_.settings().block_elements &&
         uses >= (part.nbytes() <= largest_small_operand ? 2 : 8);
}

int Fuser::compile_map(const NodePtr& node, const IndexMap& map) {
  const op::Map& operation = *node->as<op::Map>();
  ir::Apply apply{operation};
  std::ranges::transform(node->operands(), apply.registers.begin(), [&](const NodePtr& operand) {
    return register_of(operand, compose(broadcast_map(operand->shape(), node->ndim()), map));
  });
  // Each place in the program gets its own warning.
  const Span place = operation.is_checked ? operation.span : Span();
  const auto [entry, is_new] =
      applied_.try_emplace({operation.ufunc, operation.is_checked, node->dtype(), apply.registers,
                            place.begin, place.end});
  if (is_new) entry->second = add({node->dtype(), apply});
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
    const Index length = entry.axis == AxisMap::fixed ? 1 : nest_.shape[entry.axis];
    operand_shape[axis] = result_shape[axis] = length;
    operand_map[axis] = AxisMap::along(axis, length, entry.start, entry.step);
    result_map[axis] = AxisMap::along(entry.axis, length);
  }
  return register_of(
      make_node({node->dtype(), result_shape}, reduce, {view(operand, operand_shape, operand_map)}),
      result_map);
}

int Fuser::add_load(const SourcePtr& source, const IndexMap& map) {
  const auto [entry, is_new] = loads_.try_emplace({source, map});
  if (!is_new) return entry->second;
  const DType dtype = source->type().dtype;
  if (!map.empty() || source->resident() == nullptr)
    return entry->second = add({dtype, ir::Load{source, map}});
  ir::Constant constant;
  std::copy_n(source->resident(), itemsize(dtype), constant.bytes.data());
  const auto [known, is_new_value] = constants_.try_emplace({dtype, constant.bytes});
  if (is_new_value) known->second = add({dtype, constant});
  return entry->second = known->second;
}

int Fuser::add(Instruction instruction) {
  nest_.instructions.push_back(std::move(instruction));
  return static_cast<int>(nest_.instructions.size()) - 1;
}

}  // namespace ndc::plan
