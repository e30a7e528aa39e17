#include "engine/interpreter/assignment.h"

#include <algorithm>

#include "engine/interpreter/expressions.h"
#include "engine/interpreter/loops.h"
#include "engine/interpreter/lost_changes.h"
#include "engine/interpreter/values/aliases.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/operators.h"

namespace ndc::interpreter {
namespace {

using Kind = SyntaxKind;

/// The array, if it updates `previous` in a way that a loop should evaluate at once.
NodePtr step_between(const Value* previous, const Value& next) {
  const auto* before = previous != nullptr ? previous->as<NodePtr>() : nullptr;
  const auto* after = next.as<NodePtr>();
  return before && after && is_in_loop() && exec::is_step_from(*before, *after) ? *after : nullptr;
}

/// A variable, or a part of one such as `a[i][j]`. Its indices are evaluated once.
class Place {
 public:
  Place(const Syntax& target, Scope& scope) : name_(target.label()), place_(target.span) {
    if (target.is(Kind::name)) return;
    for (const Syntax& step : target.children.subspan(1)) {
      const bool is_attribute = step.is(Kind::attribute);
      steps_.push_back(
          {load(scope),
           is_attribute ? Value(std::string(step[0].text())) : evaluate_index(step[0], scope),
           is_attribute});
    }
  }

  Value load(Scope& scope) const {
    if (steps_.empty()) {
      Value value = variable_value(name_, scope);
      value.set_alias(nullptr);
      return value;
    }
    const auto& [container, key, is_attribute] = steps_.back();
    return is_attribute ? attribute_of(container, to_string(key)) : subscript_of(container, key);
  }

  void store(Value value, Scope& scope, Binding binding) {
    if (binding != Binding::loop_item) detach_from_step(value);
    const bool is_write = !steps_.empty() || binding == Binding::change;
    AliasPtr alias = is_write ? note_write(scope, binding == Binding::change) : nullptr;
    const NodePtr step = steps_.empty() ? store_whole(std::move(value), scope, binding)
                                        : store_part(std::move(value), scope);
    if (alias) scope.find_variable(name_.text())->set_alias(std::move(alias));
    // The variable has now released the old array, so its memory may be reused.
    if (step) exec::take_step(step);
  }

  /// `del` of a part.
  void remove(Scope& scope) {
    const Step last = steps_.back();
    steps_.pop_back();
    store(without_item(last.container, last.key), scope, Binding::change);
  }

 private:
  struct Step {
    Value container;
    Value key;
    bool is_attribute;
  };

  /// Gives the variable's Alias after the write. With `changes_value`, the object that is in the
  /// place is changed, and not replaced.
  AliasPtr note_write(Scope& scope, bool changes_value) const {
    const Value* const variable = scope.find_variable(name_.text());
    if (variable == nullptr) return nullptr;
    require_lasting_change(name_, *variable);
    const bool sets_attributes = std::ranges::any_of(steps_, [](const Step& step) {
      return step.is_attribute && to_string(step.key) == "attrs";
    });
    if (!is_shared(variable->alias()) || sets_attributes) return variable->alias();
    Write write{place_, variable->alias()};
    for (const Step& step : steps_)
      write.target = alias_of_item(write.target, step.container, step.key);
    const Value target = changes_value ? load(scope) : steps_.back().container;
    // A list or a dict that gains or loses an item leaves its other items as they were.
    if (changes_value && !target.is<NodePtr>() && is_mutable_in_python(target))
      write.target = alias_of_item(write.target, dictionary_of({}), std::string());
    write.rebinds_item = !target.is<NodePtr>() && (changes_value || target.is<Sequence>() ||
                                                   steps_.back().key.is<std::string>());
    return after_write(variable->alias(), write);
  }

  NodePtr store_whole(Value value, Scope& scope, Binding binding) const {
    const std::string_view name = name_.text();
    NodePtr step;
    if (const auto* array = value.as<NodePtr>(); array && !(*array)->as<op::Leaf>()) {
      exec::limit_growth(*array);
      const auto own = scope.variables().find(name);
      const Value* previous = binding == Binding::change       ? scope.find_variable(name)
                              : own != scope.variables().end() ? &own->second
                                                               : nullptr;
      step = step_between(previous, value);
    }
    binding == Binding::change ? scope.rebind(name, std::move(value))
                               : scope.bind(name, std::move(value));
    return step;
  }

  /// Values never alias, so each container is rebuilt, from the innermost.
  NodePtr store_part(Value value, Scope& scope) {
    NodePtr step;
    for (; !steps_.empty(); steps_.pop_back()) {
      auto& [container, key, is_attribute] = steps_.back();
      if (Value* variable =
              steps_.size() == 1 && !is_attribute ? scope.find_variable(name_.text()) : nullptr) {
        container = None{};
        if (set_item_in_place(*variable, key, value)) return step;
        container = *variable;
      }
      value = is_attribute ? with_attribute(container, to_string(key), value)
                           : with_item(container, key, value);
      if (const auto* array = value.as<NodePtr>()) {
        exec::limit_growth(*array);
        step = step_between(&container, value);
      }
    }
    scope.rebind(name_.text(), std::move(value));
    return step;
  }

  const Syntax& name_;
  Span place_;
  std::vector<Step> steps_;
};

void unpack(const Syntax& targets, const Value& value, Scope& scope, Binding binding) {
  const bool open = std::any_of(targets.children.begin(), targets.children.end(),
                                [](const Syntax& target) { return target.is(Kind::starred); });
  const Index named = std::ssize(targets.children) - (open ? 1 : 0);
  const Index spare = item_count(value) - named;
  if (open ? spare < 0 : spare != 0) {
    throw Error("cannot unpack {} into {}", counted(named + spare, "item"), counted(named, "name"));
  }
  const std::vector<Value> items = items_of(value);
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
    if (!join_onto(variable, term)) variable = apply_binary("+", variable, term);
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
    Place(target, scope).store(std::move(value), scope, binding);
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
  Value value = place.load(scope);
  const bool changes_array = !is_list(value) && is_mutable_in_python(value);
  if (!changes_array && statement[0].is(Kind::name)) require_lasting_change(statement[0], value);
  value = apply_in_place(symbol, value, evaluate(statement[2], scope));
  place.store(std::move(value), scope, changes_array ? Binding::change : Binding::plain);
}

void run_deletion(const Syntax& statement, Scope& scope) {
  for (const Syntax& target : statement.children) {
    with_span(target.span, [&] {
      if (!target.is_place()) throw Error("del takes a variable, or a member or an item of one");
      target.is(Kind::name) ? scope.unbind(target.text()) : Place(target, scope).remove(scope);
    });
  }
}

bool run_append(const Syntax& statement, Scope& scope) {
  if (statement.method_of_place() != "append" || statement.children.size() != 3) return false;
  const std::span<const Syntax> arguments = statement[2].children;
  if (arguments.size() != 1 || arguments[0].is(Kind::keyword) || arguments[0].is(Kind::starred))
    return false;
  const auto find_list = [&]() -> Sequence* {
    Value* const variable = scope.find_variable(statement[0].text());
    return variable != nullptr && is_list(*variable) ? variable->as_changeable<Sequence>()
                                                     : nullptr;
  };
  if (find_list() == nullptr) return false;
  Value item = evaluate(arguments[0], scope);
  detach_from_step(item);
  Sequence* const list = find_list();
  if (list == nullptr) throw Error("the list was replaced while its new item was computed");
  require_sequence_length(std::ssize(list->items()) + 1);
  Value& variable = *scope.find_variable(statement[0].text());
  require_lasting_change(statement[0], variable);
  if (is_shared(variable.alias())) {
    variable.set_alias(after_write(
        variable.alias(),
        {statement.span,
         alias_of_item(variable.alias(), variable, integer(std::ssize(list->items()))), true}));
  }
  list->set(std::ssize(list->items()), std::move(item));
  return true;
}

}  // namespace ndc::interpreter
