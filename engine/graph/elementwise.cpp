#include "engine/graph/elementwise.h"

#include <limits>
#include <utility>

#include "engine/core/error.h"
#include "engine/core/stored_array.h"
#include "engine/cpu/kernel_set.h"
#include "engine/ufunc/resolve.h"

namespace ndc {
namespace {

const Loop& loop_for(const Ufunc& ufunc, const std::vector<Operand>& operands) {
  std::vector<OperandType> types;
  for (const Operand& operand : operands) {
    const auto* number = std::get_if<Number>(&operand);
    types.push_back(number != nullptr ? OperandType{default_dtype(*number), true}
                                      : OperandType{std::get<NodePtr>(operand)->dtype()});
  }
  return resolve_loop(ufunc, types);
}

/// A plain integer that an integer array cannot hold is beyond all its elements, as infinity is.
/// Returns whether there was one.
bool replace_unreachable_integer(std::vector<Operand>& operands, const Loop& loop) {
  for (std::size_t index = 0; index < operands.size(); ++index) {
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

/// NumPy's shortcuts for plain exponents. They are faster, and differ from `pow` at the edges.
NodePtr power_shortcut(const NodePtr& base, const Number& exponent, const Span& span) {
  if (std::holds_alternative<ComplexNumber>(exponent)) return nullptr;
  const double value = real_value(exponent);
  if (value == 2) return apply_ufunc("square", {base}, span);
  if (!is_inexact(base->dtype())) {
    if (value < 0) throw_fault(Fault::negative_integer_power, span);
    return nullptr;
  }
  if (value == 0.5) return apply_ufunc("sqrt", {base}, span);
  return value == -1 ? apply_ufunc("divide", {Number(true), base}, span) : nullptr;
}

}  // namespace

NodePtr constant(const Number& number, DType dtype) {
  const auto array = StoredArray::in_memory({dtype, {}});
  store_number(number, dtype, array->data());
  return make_leaf(array);
}

NodePtr cast(const NodePtr& array, DType dtype) {
  if (array->dtype() == dtype) return array;
  const Kernel kernel = kernels().cast(array->dtype(), dtype);
  const auto* leaf = array->as<op::Leaf>();
  if (const std::byte* scalar = leaf && array->ndim() == 0 ? leaf->source->resident() : nullptr) {
    const auto result = StoredArray::in_memory({dtype, {}});
    kernel(&scalar, result->data(), 1);
    return make_leaf(result);
  }
  return make_node({dtype, array->shape()}, op::Map{.kernel = kernel}, {array});
}

NodePtr apply_ufunc(const Ufunc& ufunc, std::vector<Operand> operands, const Span& span) {
  const Loop* loop = &loop_for(ufunc, operands);
  if (ufunc.info.promotion == Promotion::comparison &&
      replace_unreachable_integer(operands, *loop)) {
    loop = &loop_for(ufunc, operands);
  }

  Shape shape;
  std::vector<NodePtr> inputs;
  for (const Operand& operand : operands) {
    const DType dtype = loop->inputs[inputs.size()];
    const auto* number = std::get_if<Number>(&operand);
    inputs.push_back(number != nullptr ? constant(*number, dtype)
                                       : cast(std::get<NodePtr>(operand), dtype));
    shape = broadcast_shapes(shape, inputs.back()->shape());
  }

  static const Ufunc& power = ufunc_named("power");
  if (const auto* exponent = std::get_if<Number>(&operands.back()); exponent && &ufunc == &power) {
    if (NodePtr result = power_shortcut(inputs[0], *exponent, span)) return result;
  }

  for (NodePtr& input : inputs) input = cast(input, computed_as(input->dtype()));
  return cast(make_node({computed_as(loop->output), std::move(shape)},
                        op::Map{&ufunc, loop->kernel, span}, std::move(inputs)),
              loop->output);
}

NodePtr apply_ufunc(std::string_view name, std::vector<Operand> operands, const Span& span) {
  return apply_ufunc(ufunc_named(name), std::move(operands), span);
}

void throw_fault(Fault fault, const Span& span) {
  if (fault == Fault::none) return;
  throw Error("an integer array cannot be raised to a negative integer power")
      .at(span)
      .hint("make one of them a float, as in x ** -1.0");
}

}  // namespace ndc
