#include "engine/graph/elementwise.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/error.h"
#include "engine/base/warnings.h"
#include "engine/graph/faults.h"
#include "engine/graph/scalars.h"
#include "engine/ops/resolve.h"

namespace ndc {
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
NodePtr power_shortcut(const NodePtr& base, const Number& exponent) {
  if (std::holds_alternative<ComplexNumber>(exponent)) return nullptr;
  const double value = real_value(exponent);
  const UfuncOptions in_power{.part_of = "power"};
  if (value == 2) return apply_ufunc(ufunc_named("square"), {base}, in_power);
  if (!is_inexact(base->dtype())) {
    if (value < 0) report_fault(Fault::negative_integer_power, {}, base->dtype(), {});
    // Products vectorise, and the kernel's loop over the exponent's bits does not.
    if (value == 1) return base;
    if (value < 3 || value > 64) return nullptr;
    const NodePtr even = power_shortcut(power_shortcut(base, std::floor(value / 2)), 2.0);
    return std::fmod(value, 2) == 0 ? even
                                    : apply_ufunc(ufunc_named("multiply"), {even, base}, in_power);
  }
  if (value == 0.5) return apply_ufunc("sqrt", {base});
  return value == -1 ? apply_ufunc("divide", {Number(true), base}) : nullptr;
}

/// Multiplying by it gives the same bits as dividing by a power of two, several times as fast.
std::optional<double> exact_reciprocal(const Operand& divisor, DType dtype) {
  const auto* number = std::get_if<Number>(&divisor);
  if (number == nullptr || (dtype != DType::float32 && dtype != DType::float64))
    return std::nullopt;
  int exponent = 0;
  const double value = real_value(*number);
  return std::frexp(value, &exponent) == 0.5 && std::abs(exponent) < 100 ? std::optional(1 / value)
                                                                         : std::nullopt;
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
    if (elements[index] == nullptr || kernel_dtype(loop, dtype) != dtype) return nullptr;
  }
  if (kernel_dtype(loop, loop.output) != loop.output) return nullptr;
  return scalar_result(map_of(ufunc, loop, part_of), elements.data(), loop.output);
}

}  // namespace

NodePtr constant(const Number& number, DType dtype) {
  alignas(max_itemsize) std::array<std::byte, max_itemsize> element{};
  store_number(number, dtype, element.data());
  warn_if_infinite_as(number, dtype);
  return scalar_leaf(dtype, element.data());
}

NodePtr cast(const NodePtr& array, DType dtype, std::string_view part_of) {
  if (array->dtype() == dtype) return array;
  const Kernel watched =
      warns_at(CurrentSpan::get()) ? kernels().checked_cast(array->dtype(), dtype) : nullptr;
  const op::Map map{cast_name, watched ? watched : kernels().cast(array->dtype(), dtype),
                    watched != nullptr, part_of};
  return map_node({dtype, array->shape()}, map, {array});
}

NodePtr as_array(const Operand& operand, DType dtype) {
  const auto* number = std::get_if<Number>(&operand);
  return number != nullptr ? constant(*number, dtype) : cast(std::get<NodePtr>(operand), dtype);
}

NodePtr apply_ufunc(const Ufunc& ufunc, std::vector<Operand> operands,
                    const UfuncOptions& options) {
  const Loop* loop = &loop_for(ufunc, operands, options);
  if (ufunc.info.promotion == Promotion::comparison &&
      replace_unreachable_integer(operands, *loop)) {
    loop = &loop_for(ufunc, operands, options);
  }

  static const Ufunc& power = ufunc_named("power");
  static const Ufunc& divide = ufunc_named("divide");
  if (&ufunc != &power && !options.where) {
    if (NodePtr result = apply_to_scalars(ufunc, *loop, operands, options.part_of)) return result;
  }
  if (const auto factor =
          &ufunc == &divide ? exact_reciprocal(operands[1], loop->output) : std::nullopt)
    return apply_ufunc("multiply", {as_array(operands[0], loop->output), Number(*factor)});

  Shape shape;
  std::vector<NodePtr> inputs;
  for (const Operand& operand : operands) {
    inputs.push_back(as_array(operand, loop->inputs[inputs.size()]));
    // No operation fails on ones.
    if (options.where && loop->checked_kernel != nullptr)
      inputs.back() = apply_ufunc("where", {options.where, inputs.back(), Number(true)});
    shape = broadcast_shapes(shape, inputs.back()->shape());
  }

  if (const auto* exponent = std::get_if<Number>(&operands.back());
      exponent && &ufunc == &power && !options.where) {
    if (NodePtr result = power_shortcut(inputs[0], *exponent)) return result;
  }

  for (NodePtr& input : inputs) input = cast(input, kernel_dtype(*loop, input->dtype()));
  const NodePtr result = map_node({kernel_dtype(*loop, loop->output), std::move(shape)},
                                  map_of(ufunc, *loop, options.part_of), std::move(inputs));
  // Arithmetic in float16 may overflow without a word, as it may in other floats.
  const CurrentSpan unwatched({});
  return cast(result, loop->output);
}

NodePtr apply_ufunc(std::string_view name, std::vector<Operand> operands) {
  return apply_ufunc(ufunc_named(name), std::move(operands));
}

OperandType operand_type(const Operand& operand) {
  const auto* number = std::get_if<Number>(&operand);
  return number != nullptr ? OperandType{default_dtype(*number), true}
                           : OperandType{std::get<NodePtr>(operand)->dtype()};
}

DType kernel_dtype(const Loop& loop, DType dtype) {
  return loop.keeps_half ? dtype : computed_as(dtype);
}

op::Map map_of(const Ufunc& ufunc, const Loop& loop, std::string_view part_of) {
  const bool watches = loop.checked_kernel != nullptr && warns_at(CurrentSpan::get());
  return {ufunc.info.name, watches ? loop.checked_kernel : loop.kernel, watches, part_of};
}

}  // namespace ndc
