#include "engine/interpreter/assignment.h"

#include <algorithm>

#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/aliasing/lost_changes.h"
#include "engine/interpreter/expressions.h"
#include "engine/interpreter/loops.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/operators.h"
#include "engine/interpreter/values/plain_operators.h"

namespace ndc::interpreter {
namespace {

using Kind = SyntaxKind;

void unpack(const Syntax& targets, const Value& value, Scope& scope, Binding binding) {
  const bool open = std::any_of(targets.children.begin(), targets.children.end(),
                                [](const Syntax& target) { return target.is(Kind::starred); });
  const Index named = std::ssize(targets.children) - (open ? 1 : 0);
  const Items source = items_in(value);
  const Index spare = source.count - named;
  if (open ? spare < 0 : spare != 0) {
    throw Error("cannot unpack {} into {}", counted(named + spare, "item"), counted(named, "name"));
  }
  const std::vector<Value> items = source.all();
  auto next = items.begin();
  for (const Syntax& target : targets.children) {
    if (target.is(Kind::starred)) {
      assign(target[0], list_of({next, next + spare}), scope, binding);
      next += spare;
    } else {
      assign(target, *next++, scope, binding);
    }
  }
}

/// `name + a + b`, where the variable is a string or a tuple, in time that follows the length of
/// the terms. `symbols_and_terms` alternate. False, with nothing evaluated, for anything else.
bool extend_in_place(const Syntax& name, std::span<const Syntax> symbols_and_terms, Scope& scope) {
  const Value* const before = scope.own_variable(name);
  if (before == nullptr || (!before->is<std::string>() && !is_tuple(*before)) ||
      name.liveness == Liveness::dead_loop_item)
    return false;
  for (std::size_t index = 0; index < symbols_and_terms.size(); index += 2)
    if (!symbols_and_terms[index].text().starts_with('+')) return false;
  std::vector<Value> terms;
  for (std::size_t index = 1; index < symbols_and_terms.size(); index += 2)
    terms.push_back(evaluate(symbols_and_terms[index], scope));
  Value& variable = *scope.own_variable(name);
  for (const Value& term : terms)
    if (!concatenate_in_place(variable, term)) variable = apply_binary("+", variable, term);
  return true;
}

}  // namespace

void assign(const Syntax& target, Value value, Scope& scope, Binding binding) {
  if (target.is(Kind::name) && binding != Binding::change && value.is<Number>()) {
    Value* const variable = scope.own_variable(target);
    return variable != nullptr ? void(*variable = std::move(value))
                               : scope.bind(target.text(), std::move(value));
  }
  with_span(target.span, [&] {
    if (target.is(Kind::parenthesized)) return assign(target[0], std::move(value), scope, binding);
    if (target.is(Kind::tuple) || target.is(Kind::list))
      return unpack(target, value, scope, binding);
    if (target.is(Kind::starred)) throw Error("a starred target must be in a tuple");
    Place(target, scope).store(std::move(value), binding);
  });
}

void run_assignment(const Syntax& statement, Scope& scope) {
  const Syntax& source = statement.children.back();
  if (statement.children.size() == 2 && statement[0].is(Kind::name) &&
      source.is(Kind::arithmetic) && source[0].text() == statement[0].text() &&
      with_span(source.span,
                [&] { return extend_in_place(statement[0], source.children.subspan(1), scope); }))
    return;
  Value value = evaluate(source, scope);
  const auto targets = statement.children.first(statement.children.size() - 1);
  if (targets.size() > 1 && in_python()) give_alias(value);
  for (const Syntax& target : targets.first(targets.size() - 1)) assign(target, value, scope);
  assign(targets.back(), std::move(value), scope);
}

void run_update(const Syntax& statement, Scope& scope) {
  if (statement[0].is(Kind::name) &&
      extend_in_place(statement[0], statement.children.subspan(1), scope))
    return;
  Place place(statement[0], scope);
  std::string_view symbol = statement[1].text();
  symbol.remove_suffix(1);
  Value value = place.load();
  const Value right = evaluate(statement[2], scope);
  // NumPy takes over `list += array`, and gives a new array.
  const bool keeps_object = is_list(value) ? in_python() && (symbol == "*" || !right.is<NodePtr>())
                                           : is_mutable_in_python(value);
  if (!keeps_object && statement[0].is(Kind::name)) require_lasting_change(statement[0], value);
  if (keeps_object && is_list(value) && symbol == "+") {
    value = None{};
    return place.change([items = items_of(right)](Value& list) {
      list.as_changeable<Sequence>()->splice(length_of(list), 0, items);
    });
  }
  value = apply_in_place(symbol, value, right);
  place.store(std::move(value), keeps_object ? Binding::change : Binding::plain);
}

void run_deletion(const Syntax& statement, Scope& scope) {
  for (const Syntax& target : statement.children) {
    with_span(target.span, [&] {
      if (!target.is_place()) throw Error("del takes a variable, or a member or an item of one");
      target.is(Kind::name) ? scope.unbind(target.text()) : Place(target, scope).remove();
    });
  }
}

bool run_append(const Syntax& statement, Scope& scope) {
  if (statement.method_of_place() != "append" || statement.children.size() != 3) return false;
  const std::span<const Syntax> arguments = statement[2].children;
  if (arguments.size() != 1 || arguments[0].is(Kind::keyword) || arguments[0].is(Kind::starred) ||
      arguments[0].is(Kind::double_starred) || statement[0].liveness != Liveness::live)
    return false;
  Value* const list = scope.find_variable(statement[0].text());
  const auto is_unshared_list = [&] {
    return is_list(*list) && !is_shared(list->alias()) && !may_be_stale(list->alias());
  };
  if (list == nullptr || !is_unshared_list()) return false;
  Value item = evaluate(arguments[0], scope);
  detach_from_step(item);
  const auto add = [&](Value& target) {
    if (!is_list(target)) throw Error("the list was replaced while its new item was computed");
    require_sequence_length(length_of(target) + 1);
    target.as_changeable<Sequence>()->set(length_of(target), std::move(item));
  };
  Value* const now = scope.find_variable(statement[0].text());
  now == list&& is_unshared_list() ? add(*list) : Place(statement[0], scope).change(add);
  return true;
}

}  // namespace ndc::interpreter
