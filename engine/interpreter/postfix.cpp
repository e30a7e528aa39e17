#include "engine/interpreter/postfix.h"

#include <algorithm>

#include "engine/graph/placement.h"
#include "engine/interpreter/assignment.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/expressions.h"
#include "engine/interpreter/loops.h"
#include "engine/interpreter/values/aliases.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"

namespace ndc::interpreter {
namespace {

using Kind = SyntaxKind;

/// Whether it is a variable, a part of one, or a tuple with one of those.
bool is_assignable(const Syntax& target) {
  const auto parts = target.children;
  if (target.is(Kind::parenthesized) || target.is(Kind::tuple))
    return std::any_of(parts.begin(), parts.end(), is_assignable);
  return target.is_place();
}

Argument argument_of(const Syntax& expression, Value value) {
  return {.value = std::move(value),
          .span = expression.span,
          .target = is_assignable(expression) ? &expression : nullptr};
}

void rebind(const Syntax& target, const Value& value, Scope& scope) {
  if (!is_assignable(target)) return;
  if (target.is(Kind::parenthesized)) return rebind(target[0], value, scope);
  if (target.is(Kind::tuple)) {
    const std::vector<Value> items = items_of(value);
    for (std::size_t index = 0; index < std::min(items.size(), target.children.size()); ++index)
      rebind(target[index], items[index], scope);
    return;
  }
  assign(target, value, scope, Binding::change);
}

/// The items of `r_[..]` and the like, whose slices may have any numbers as bounds.
std::vector<Argument> subscript_arguments(const Syntax& index, Scope& scope) {
  std::vector<Argument> arguments;
  for (const Syntax& item : index.is(Kind::tuple) ? index.children : std::span(&index, 1)) {
    if (!item.is(Kind::slice)) {
      arguments.push_back({{}, evaluate(item, scope), item.span});
      continue;
    }
    std::vector<Value> parts(3);
    for (std::size_t part = 0; part < item.children.size(); ++part) {
      if (!item[part].is(Kind::absent)) parts[part] = evaluate(item[part], scope);
    }
    arguments.push_back({{}, named_tuple(loose_slice, std::move(parts)), item.span});
  }
  return arguments;
}

bool has_form(const Value& value, Form form) {
  return value.is<const Builtin*>() && (*value.as<const Builtin*>())->traits.form == form;
}

/// Checks an item that NumPy would copy for missed writes now. A view is checked when the
/// expression ends, or is passed on.
Value read_item(Value item, const Value& container, const Value& key) {
  item = with_alias_of_item(std::move(item), container, key);
  const bool is_property = key.is<std::string>() && !container.is<GroupPtr>();
  if (!item.alias() && may_be_stale(container.alias()) && !is_property)
    warn_if_stale(alias_of_item(container.alias(), container, key), CurrentSpan::get());
  return item;
}

Value apply_subscript(const Value& value, const Syntax& index, Scope& scope) {
  if (has_form(value, Form::subscripted))
    return call(**value.as<const Builtin*>(), subscript_arguments(index, scope));
  const Value key = evaluate_index(index, scope);
  return read_item(subscript_of(value, key), value, key);
}

/// Whether NumPy's function of that name gives a view of this array.
bool gives_view_of(const Builtin& function, const Value& array, const Value& result) {
  if (!result.is<NodePtr>() || !array.is<NodePtr>()) return gives_view(function.method);
  if (function.traits.is_view != nullptr)
    return function.traits.is_view(function, *to_array(array), *to_array(result));
  return function.method == Method::reshape ? is_contiguous(*to_array(array))
                                            : gives_view(function.method);
}

/// As in `len(a)`, which no write into the elements of `a` changes.
bool takes_only_shape(const Value& callee, const Syntax& call) {
  const auto* function = callee.as<const Builtin*>();
  if (function == nullptr || call.children.size() != 1 || !call[0].is(Kind::name)) return false;
  return (*function)->method == Method::inspect || (*function)->traits.reads_only_shape;
}

Value call_of(const Value& callee, const std::vector<Argument>& arguments, bool is_bare_name) {
  const auto* function = callee.as<const Builtin*>();
  if (function == nullptr) return call_value(callee, arguments);
  if (const auto as_python = (*function)->traits.as_python) {
    if (std::optional<Value> result = as_python(**function, arguments, is_bare_name))
      return std::move(*result);
  }
  Value result = call_value(callee, arguments);
  if ((*function)->method == Method::passthrough || arguments.empty()) return result;
  result.set_alias(nullptr);
  const Value& first = arguments[0].value;
  return first.alias() && gives_view_of(**function, first, result)
             ? with_alias_of_view(std::move(result), first)
             : result;
}

Value member_of(const BuiltinNamespace& space, std::string_view name, Scope& scope) {
  const std::string whole = std::string(space.prefix).append(name);
  // `xr.` may stand before any name, and has its own only where NumPy's means something else.
  return scope.lookup_builtin(space.prefix == "xr." && find_function(whole) == nullptr ? name
                                                                                       : whole);
}

Value method_of(const Value& receiver, std::string_view name, Scope& scope) {
  if (const Builtin* method = find_method(receiver, name)) return method;
  const Value defined = scope.find_builtin(name) ? None{} : scope.find(name).value_or(None{});
  return defined.is<Closure>() ? defined : scope.lookup_builtin(name);
}

}  // namespace

void append_arguments(const Syntax& call, Scope& scope, std::vector<Argument>& arguments) {
  for (const Syntax& argument : call.children) {
    if (argument.is(Kind::keyword)) {
      arguments.push_back(argument_of(argument[1], evaluate(argument[1], scope)));
      arguments.back().keyword = argument[0].text();
      arguments.back().span = argument.span;
      continue;
    }
    if (!argument.is(Kind::starred)) {
      arguments.push_back(argument_of(argument, evaluate(argument, scope)));
      continue;
    }
    std::vector<Value> values;
    append_item(argument, scope, values);
    for (Value& value : values) arguments.push_back(argument_of(argument, std::move(value)));
  }
}

Value evaluate_postfix(const Syntax& postfix, Scope& scope, bool is_whole_statement) {
  Value value =
      postfix[0].is(Kind::name) ? variable_value(postfix[0], scope) : evaluate(postfix[0], scope);
  for (std::size_t index = 1; index < postfix.children.size(); ++index) {
    const Syntax so_far = index == 1
                              ? postfix[0]
                              : Syntax{Kind::postfix, postfix.span.through(postfix[index - 1].span),
                                       postfix.children.first(index)};
    std::vector<Argument> arguments;
    bool changes_receiver = false;
    if (const Syntax& step = postfix[index]; step.is(Kind::attribute)) {
      const Value owner = value;
      const auto* space = owner.as<BuiltinNamespace>();
      const bool is_called =
          index + 1 < postfix.children.size() && postfix[index + 1].is(Kind::call);
      value = produce(step[0].span, [&] {
        if (space != nullptr) return member_of(*space, step[0].text(), scope);
        if (is_called) return method_of(owner, step[0].text(), scope);
        const std::string name(step[0].text());
        Value part = attribute_of(owner, name);
        return name == "attrs" ? part : read_item(std::move(part), owner, name);
      });
      if (!is_called) continue;
      if (owner.alias()) warn_if_stale(owner.alias(), so_far.span);
      ++index;
      if (space == nullptr) arguments.push_back(argument_of(so_far, owner));
      if (space != nullptr && space->seeds) arguments.push_back({"seed", owner, so_far.span});
      changes_receiver = space == nullptr && is_whole_statement &&
                         index + 1 == postfix.children.size() &&
                         has_form(value, Form::changes_receiver);
    }
    const Syntax& brackets = postfix[index];
    value = produce(postfix.span.through(brackets.span), [&] {
      if (brackets.is(Kind::subscript)) return apply_subscript(value, brackets[0], scope);
      if (takes_only_shape(value, brackets)) {
        arguments.push_back(argument_of(brackets[0], variable_value(brackets[0], scope)));
      } else {
        append_arguments(brackets, scope, arguments);
      }
      Value result = call_of(value, arguments, index == 1);
      detach_from_step(result);
      if (changes_receiver) arguments.front().changed = result;
      for (Argument& argument : arguments) {
        if (!argument.changed || argument.target == nullptr) continue;
        argument.value.set_alias(nullptr);
        rebind(*argument.target, *argument.changed, scope);
      }
      return result;
    });
  }
  if (value.alias()) warn_if_stale(value.alias(), postfix.span);
  return value;
}

}  // namespace ndc::interpreter
