#include "engine/interpreter/scalar_expressions.h"

#include "engine/graph/scalars.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/ops/resolve.h"

namespace ndc::interpreter {
namespace {

[[gnu::always_inline]] inline const Value* scalar_variable(const Syntax& name, Scope& scope) {
  if (const Value* const own = scope.own_variable(name)) return own;
  return scope.search(name.text()).value;
}

/// The loop from float64 to float64 of the ufunc that is built in under that name, if it has one.
const Loop* float_loop_named(std::string_view name, Scope& scope) {
  const Value callee = scope.find_builtin(name).value_or(None{});
  const Ufunc* const ufunc =
      callee.is<const Builtin*>() ? (*callee.as<const Builtin*>())->ufunc : nullptr;
  if (ufunc == nullptr || ufunc->arity != 1 || ufunc->second != nullptr) return nullptr;
  const auto found = std::ranges::find_if(ufunc->loops, [](const Loop& loop) {
    return loop.inputs[0] == DType::float64 && loop.output == DType::float64;
  });
  return found != ufunc->loops.end() ? &*found : nullptr;
}

[[gnu::noinline]] Unboxed unboxed_call(const Syntax& name, const Syntax& call, Scope& scope) {
  enum Callee : std::uint8_t { unresolved, other, of_floats, of_all_numbers };
  if (call.children.size() != 1 || scope.search(name.text()).owner != nullptr) return {};
  if (call.cache.key == unresolved) {
    // Python's own functions give plain numbers.
    const Loop* const loop =
        name.span.script->is_python ? nullptr : float_loop_named(name.text(), scope);
    call.cache = {loop == nullptr ? other : of_floats, loop};
    const auto takes_integers = [](const Loop& next) { return is_integral(next.inputs[0]); };
    if (loop != nullptr &&
        std::ranges::none_of((*scope.lookup(name.text()).as<const Builtin*>())->ufunc->loops,
                             takes_integers))
      call.cache.key = of_all_numbers;
  }
  if (call.cache.key == other) return {};
  const Unboxed operand = evaluate_unboxed(call[0], scope);
  if (operand.type() != Unboxed::Type::real &&
      (operand.type() != Unboxed::Type::integer || call.cache.key != of_all_numbers))
    return {};
  const double x = operand.as_real();
  const auto* const input = reinterpret_cast<const std::byte*>(&x);
  double result = 0;
  static_cast<const Loop*>(call.cache.target)
      ->kernel(&input, reinterpret_cast<std::byte*>(&result), 1);
  return Unboxed::of(result, true);
}

/// Nothing unless it is an integer within the length.
std::optional<Index> unboxed_position(const Syntax& index, Index length, Scope& scope) {
  const Unboxed position = evaluate_unboxed(index, scope);
  if (position.type() != Unboxed::Type::integer || position.whole() < -length ||
      position.whole() >= length)
    return std::nullopt;
  return position.whole() < 0 ? position.whole() + length : position.whole();
}

[[gnu::noinline]] Unboxed unboxed_item(const Syntax& postfix, Scope& scope) {
  const Value* container = scalar_variable(postfix[0], scope);
  for (const Syntax& step : postfix.children.subspan(1)) {
    if (container == nullptr || !step.is(SyntaxKind::subscript) || container->kind() ||
        may_be_stale(container->alias()))
      return {};
    if (const auto* sequence = container->as<Sequence>()) {
      const auto position = unboxed_position(step[0], std::ssize(sequence->items()), scope);
      container = position ? &sequence->items()[*position] : nullptr;
      continue;
    }
    const auto* array = container->as<NodePtr>();
    const std::span<const Syntax> indices =
        step[0].is(SyntaxKind::tuple) ? step[0].children : step.children;
    if (array == nullptr || &step != &postfix.children.back() ||
        std::ssize(indices) != (*array)->ndim())
      return {};
    std::array<Index, max_dimensions> position;
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      position[axis] = unboxed_position(indices[axis], (*array)->shape()[axis], scope).value_or(-1);
      if (position[axis] < 0) return {};
    }
    return unboxed((*array)->dtype(), resident_element(**array, position));
  }
  return container != nullptr ? unboxed(*container) : Unboxed();
}

/// The leaves are taken here, which saves most calls.
[[gnu::always_inline]] inline Unboxed unboxed_operand(const Syntax& expression, Scope& scope) {
  if (expression.is(SyntaxKind::number)) return unboxed(*expression.number);
  if (!expression.is(SyntaxKind::name)) return evaluate_unboxed(expression, scope);
  const Value* const value = scalar_variable(expression, scope);
  return value != nullptr ? unboxed(*value) : Unboxed();
}

bool is_binary(const Syntax& node) {
  return node.children.size() == 3 &&
         (node.is(SyntaxKind::arithmetic) || node.is(SyntaxKind::comparison));
}

[[gnu::always_inline]] inline Unboxed unboxed_binary(std::span<const Syntax> parts, Scope& scope) {
  const Unboxed left = unboxed_operand(parts[0], scope);
  return apply_unboxed(parts[1], left, unboxed_operand(parts[2], scope));
}

[[gnu::noinline]] Unboxed unboxed_by_kind(const Syntax& node, Scope& scope) {
  const std::span<const Syntax> parts = node.children;
  switch (node.kind) {
    case SyntaxKind::arithmetic: {
      Unboxed result = unboxed_operand(parts[0], scope);
      for (std::size_t next = 1; next < parts.size() && result.has_value(); next += 2)
        result = apply_unboxed(parts[next], result, unboxed_operand(parts[next + 1], scope));
      return result;
    }
    case SyntaxKind::comparison: {
      Unboxed left = unboxed_operand(parts[0], scope);
      for (std::size_t next = 1;; next += 2) {
        const Unboxed right = unboxed_operand(parts[next + 1], scope);
        const Unboxed result = apply_unboxed(parts[next], left, right);
        if (next + 2 == parts.size() || !result.is_true()) return result;
        left = right;
      }
    }
    case SyntaxKind::logical: {
      Unboxed result = unboxed_operand(parts[0], scope);
      for (std::size_t next = 1; next < parts.size() && result.has_value(); next += 2) {
        if (result.is_true() == (parts[next].text().front() == 'a'))
          result = unboxed_operand(parts[next + 1], scope);
      }
      return result;
    }
    case SyntaxKind::conditional: {
      const Unboxed condition = unboxed_operand(parts[1], scope);
      return condition.has_value() ? unboxed_operand(parts[condition.is_true() ? 0 : 2], scope)
                                   : Unboxed();
    }
    case SyntaxKind::parenthesized: return unboxed_operand(parts[0], scope);
    case SyntaxKind::unary: return apply_unboxed(parts[0], unboxed_operand(parts[1], scope));
    case SyntaxKind::constant:
      return node.text() == "True" || node.text() == "False" ? Unboxed::of(node.text() == "True")
                                                             : Unboxed();
    case SyntaxKind::postfix:
      if (!parts[0].is(SyntaxKind::name)) return {};
      return parts.size() == 2 && parts[1].is(SyntaxKind::call)
                 ? unboxed_call(parts[0], parts[1], scope)
                 : unboxed_item(node, scope);
    default: return {};
  }
}

}  // namespace

Unboxed evaluate_unboxed(const Syntax& expression, Scope& scope) {
  if (expression.is(SyntaxKind::name) || expression.is(SyntaxKind::number))
    return unboxed_operand(expression, scope);
  constexpr std::uint64_t most_failures = 32;
  std::uint64_t& failures_in_a_row = expression.cache.key;
  if (failures_in_a_row == most_failures) return {};
  const Unboxed result = is_binary(expression) ? unboxed_binary(expression.children, scope)
                                               : unboxed_by_kind(expression, scope);
  failures_in_a_row = result.has_value() ? 0 : failures_in_a_row + 1;
  return result;
}

bool assign_unboxed(const Syntax& statement, Scope& scope) {
  const Syntax& target = statement[0];
  const Syntax& source = statement.children.back();
  Value* const variable = target.is(SyntaxKind::name) ? scope.own_variable(target) : nullptr;
  if (variable == nullptr) return false;
  Unboxed value;
  if (statement.is(SyntaxKind::update)) {
    const Unboxed before = unboxed(*variable);
    if (before.has_value() && target.liveness != Liveness::dead_loop_item)
      value = apply_unboxed(statement[1], before, unboxed_operand(source, scope));
  } else if (statement.children.size() == 2 && makes_new_value(source)) {
    value = unboxed_operand(source, scope);
  }
  if (value.has_value()) store_boxed(value, *variable);
  return value.has_value();
}

bool makes_new_value(const Syntax& expression) {
  return expression.is(SyntaxKind::arithmetic) || expression.is(SyntaxKind::comparison) ||
         expression.is(SyntaxKind::unary) || expression.is(SyntaxKind::number) ||
         (expression.is(SyntaxKind::postfix) && expression.children.back().is(SyntaxKind::call));
}

}  // namespace ndc::interpreter
