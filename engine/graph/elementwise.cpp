#include "engine/graph/elementwise.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/warnings.h"
#include "engine/graph/conversion.h"
#include "engine/graph/fallible.h"
#include "engine/graph/faults.h"
#include "engine/graph/rewrites.h"
#include "engine/graph/scalars.h"
#include "engine/ops/resolve.h"

namespace ndc::graph {
namespace {

const Loop& loop_for(const Ufunc& ufunc, const std::vector<Operand>& operands,
                     const UfuncOptions& options) {
  std::array<OperandType, max_operands> room{};
  const std::span types(
      room.begin(), std::transform(operands.begin(), operands.end(), room.begin(), operand_type));
  const bool is_plain = !options.dtype && options.casting >= Casting::safe;
  return is_plain ? resolve_loop(ufunc, types)
                  : resolve_loop(ufunc, types, options.dtype, options.casting);
}

/// A string beside dates may need a shorter unit than theirs.
void read_dates_among(std::vector<Operand>& operands) {
  const auto is_dates = [](const Operand& operand) {
    const auto* array = std::get_if<NodePtr>(&operand);
    return array != nullptr && is_datetime((*array)->dtype());
  };
  const auto dates = std::ranges::find_if(operands, is_dates);
  if (dates == operands.end()) return;
  const Calendar calendar = std::get<NodePtr>(*dates)->dtype().calendar();
  for (Operand& operand : operands) {
    if (auto* array = std::get_if<NodePtr>(&operand))
      *array = as_dates_if_at_hand(*array, calendar);
  }
}

/// A plain number that an array without infinities cannot hold is beyond all its elements, as
/// infinity is. Returns whether there was one.
bool replace_unreachable_number(std::vector<Operand>& operands, const Loop& loop) {
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (const auto* number = std::get_if<Number>(&operands[index]);
        number != nullptr && !info_of(loop.inputs[index]).has_infinity &&
        std::isnan(real_value(rounded_to(*number, loop.inputs[index])))) {
      operands[index] = constant(*number, DType::float64);
      return true;
    }
    const auto* value = std::get_if<Int128>(std::get_if<Number>(&operands[index]));
    if (value == nullptr || !is_integer(loop.inputs[index]) || fits(*value, loop.inputs[index])) {
      continue;
    }
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const bool other_is_array = std::holds_alternative<NodePtr>(operands[1 - index]);
    if (other_is_array) operands[index] = Number(*value < 0 ? -infinity : infinity);
    return other_is_array;
  }
  return false;
}

/// A node for the map, or its result if all the operands are scalars in memory.
NodePtr map_node(Shape shape, const op::Map& map, const Loop& loop, std::vector<NodePtr> operands) {
  ArrayType type{loop.kernel_dtype(loop.output), std::move(shape)};
  std::array<const std::byte*, max_operands> elements{};
  for (std::size_t index = 0; index < operands.size(); ++index) {
    elements[index] = type.ndim() == 0 ? resident_elements(*operands[index]) : nullptr;
    if (elements[index] != nullptr) continue;
    NodePtr node = make_node(std::move(type), map, std::move(operands));
    // A plain number among numbers has been tried already.
    if (loop.can_fail && !(map.plain_operand && is_number(loop.output))) note_fallible(node);
    return node;
  }
  if (has_inexact_rewrite(*map.ufunc)) {
    const Node node(std::move(type), map, std::move(operands));
    NodePtr result = rewritten(node).equivalent;
    return result ? std::move(result) : scalar_result(map, loop, elements.data());
  }
  return scalar_result(map, loop, elements.data());
}

std::optional<double> plain_real(const Operand& operand) {
  const auto* number = std::get_if<Number>(&operand);
  if (number == nullptr || std::holds_alternative<ComplexNumber>(*number)) return std::nullopt;
  return real_value(*number);
}

/// The usual result, without a node for each operand, if all are scalars that need no cast.
NodePtr apply_to_scalars(const Ufunc& ufunc, const Loop& loop, const std::vector<Operand>& operands,
                         std::string_view part_of) {
  alignas(max_itemsize) std::array<std::array<std::byte, max_itemsize>, max_operands> slots{};
  std::array<const std::byte*, max_operands> elements{};
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const DType dtype = loop.inputs[index];
    if (const auto* array = std::get_if<NodePtr>(&operands[index])) {
      if ((*array)->ndim() == 0 && (*array)->dtype() == dtype)
        elements[index] = resident_elements(**array);
    } else {
      store_number(std::get<Number>(operands[index]), dtype, slots[index].data());
      elements[index] = slots[index].data();
    }
    if (elements[index] == nullptr || loop.kernel_dtype(dtype) != dtype) return nullptr;
  }
  if (loop.kernel_dtype(loop.output) != loop.output) return nullptr;
  return scalar_result(map_of(ufunc, loop, part_of), loop, elements.data());
}

}  // namespace

NodePtr constant(const Number& number, DType dtype) {
  alignas(max_itemsize) std::array<std::byte, max_itemsize> element{};
  store_number(number, dtype, element.data());
  warn_if_infinite_as(number, dtype);
  return scalar_leaf(is_text(dtype) ? DType::text : dtype, element.data());
}

NodePtr cast(const NodePtr& array, DType dtype, std::string_view part_of) {
  if (array->dtype() == dtype) return array;
  if (!is_number(array->dtype()) || !is_number(dtype)) return cast_with_same_meaning(array, dtype);
  const Loop& loop = cast_loop(array->dtype(), dtype);
  return map_node(array->shape(), map_of(cast_ufunc(), loop, part_of), loop, {array});
}

NodePtr as_array(const Operand& operand, DType dtype) {
  const auto* number = std::get_if<Number>(&operand);
  return number != nullptr ? constant(*number, dtype) : cast(std::get<NodePtr>(operand), dtype);
}

NodePtr apply_ufunc(const Ufunc& ufunc, std::vector<Operand> operands,
                    const UfuncOptions& options) {
  read_dates_among(operands);
  const Loop* loop = &loop_for(ufunc, operands, options);
  if (ufunc.info.promotion == Promotion::comparison &&
      replace_unreachable_number(operands, *loop)) {
    loop = &loop_for(ufunc, operands, options);
  }

  if (!options.where && !has_inexact_rewrite(ufunc)) {
    if (NodePtr result = apply_to_scalars(ufunc, *loop, operands, options.part_of)) return result;
  }
  Shape shape;
  std::vector<NodePtr> inputs;
  inputs.reserve(operands.size());
  for (const Operand& operand : operands) {
    inputs.push_back(as_array(operand, loop->inputs[inputs.size()]));
    // No operation fails on ones.
    if (options.where && loop->checked_kernel != nullptr)
      inputs.back() = apply_ufunc("where", {options.where, inputs.back(), Number(true)});
    const Shape& own = inputs.back()->shape();
    if (!own.empty() && own != shape) shape = broadcast_shapes(shape, own);
  }

  op::Map map = map_of(ufunc, *loop, options.part_of);
  if (!options.where) map.plain_operand = plain_real(operands.back());
  // An operand that is an error for every element is reported before any is read.
  if (loop->can_fail && map.plain_operand && is_number(loop->output))
    apply_to_scalars(ufunc, *loop, {Number(true), inputs.back()}, options.part_of);
  for (NodePtr& input : inputs) {
    const DType dtype = loop->kernel_dtype(input->dtype());
    if (dtype != input->dtype()) input = cast(input, dtype);
  }
  NodePtr result = map_node(std::move(shape), map, *loop, std::move(inputs));
  if (result->dtype() == loop->output) return result;
  // Arithmetic in a small float may overflow without a warning, as it may in other floats, unless
  // that gives NaN.
  const CurrentSpan unchecked(info_of(loop->output).has_infinity ? Span() : CurrentSpan::get());
  return cast(result, loop->output);
}

NodePtr apply_ufunc(std::string_view name, std::vector<Operand> operands) {
  return apply_ufunc(ufunc_named(name), std::move(operands));
}

NodePtr apply_kernel(const Ufunc& ufunc, std::vector<NodePtr> operands, DType result) {
  std::vector<DType> dtypes(operands.size());
  std::ranges::transform(operands, dtypes.begin(), &Node::dtype);
  Loop loop = loop_with(ufunc, dtypes, result);
  loop.output = result;
  Shape shape = operands[0]->shape();
  return map_node(std::move(shape), map_of(ufunc, loop), loop, std::move(operands));
}

OperandType operand_type(const Operand& operand) {
  const auto* number = std::get_if<Number>(&operand);
  return number != nullptr ? OperandType{default_dtype(*number), true}
                           : OperandType{std::get<NodePtr>(operand)->dtype()};
}

op::Map map_of(const Ufunc& ufunc, const Loop& loop, std::string_view part_of) {
  return {&ufunc, loop.checked_kernel != nullptr && warns_at(CurrentSpan::get()), part_of};
}

}  // namespace ndc::graph
