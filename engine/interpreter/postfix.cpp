#include "engine/interpreter/postfix.h"

#include <algorithm>
#include <set>

#include "engine/graph/placement.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/aliasing/lost_changes.h"
#include "engine/interpreter/assignment.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/expressions.h"
#include "engine/interpreter/imports.h"
#include "engine/interpreter/kinds/named.h"
#include "engine/interpreter/loops.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/dot_access.h"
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

/// Whether NumPy's function of that name gives a view of this array.
bool gives_view_of(const Builtin& function, const Value& array, const Value& result) {
  if (!result.is<NodePtr>() || !array.is<NodePtr>()) return gives_view(function.method);
  if (function.traits.is_view != nullptr)
    return function.traits.is_view(function, *to_array(array), *to_array(result));
  return function.method == Method::reshape ? is_contiguous(*to_array(array))
                                            : gives_view(function.method);
}

/// As `a.astype(a.dtype, copy=False)`, which gives `a` itself.
bool skips_copy(const std::vector<Argument>& arguments, const Value& result) {
  const auto copy = std::ranges::find(arguments, "copy", &Argument::keyword);
  return copy != arguments.end() && !to_truth(copy->value) && result.is<NodePtr>() &&
         arguments[0].value.is<NodePtr>() &&
         to_array(result)->dtype() == to_array(arguments[0].value)->dtype();
}

/// As `k` in `k = (a, b); divmod(x, y, out=k)`, where a change would not reach `a` and `b`.
bool is_tuple_of_shared_arrays(const Argument& argument) {
  return is_tuple(argument.value) && argument.target != nullptr &&
         argument.target->is(Kind::name) &&
         std::ranges::any_of(argument.value.as<Sequence>()->items(), is_shared, &Value::alias);
}

/// As in `len(a)`, which no write into the elements of `a` changes.
bool takes_only_shape(const Value& callee, const Syntax& call) {
  const auto* function = callee.as<const Builtin*>();
  if (function == nullptr || call.children.size() != 1 || !call[0].is(Kind::name)) return false;
  return (*function)->method == Method::inspect || (*function)->traits.reads_only_shape;
}

/// Null unless the argument is a generator expression.
const Syntax* generator_in(const Syntax& argument) {
  if (argument.is(Kind::parenthesized)) return generator_in(argument[0]);
  return argument.is(Kind::comprehension) ? &argument : nullptr;
}

Value call_of(const Value& callee, const std::vector<Argument>& arguments, bool is_bare_name) {
  const auto* function = callee.as<const Builtin*>();
  if (function == nullptr) return call_value(callee, arguments);
  if (const auto as_python = (*function)->traits.as_python) {
    if (std::optional<Value> result = as_python(**function, arguments, is_bare_name))
      return std::move(*result);
  }
  Value result = call_value(callee, arguments);
  const bool keeps_alias =
      (*function)->method == Method::passthrough && (*function)->traits.is_view == nullptr;
  if (keeps_alias || arguments.empty()) return result;
  result.set_alias(nullptr);
  const Value& first = arguments[0].value;
  return first.alias() &&
                 (gives_view_of(**function, first, result) || skips_copy(arguments, result))
             ? with_alias_of_view(std::move(result), first)
             : result;
}

Value method_of(const Value& receiver, std::string_view name, Scope& scope) {
  const Builtin* const method = find_method(receiver, name);
  require_python_attribute(receiver, method, name);
  if (method != nullptr) return method;
  const Value defined = scope.find_builtin(name) ? None{} : scope.find(name).value_or(None{});
  return defined.is<Closure>() ? defined : scope.lookup_builtin(name);
}

/// Null unless it is `str`, `list` or `dict`, and has such a method, as `str.lower` is.
const Builtin* method_of_class(const Value& value, std::string_view name) {
  const auto* function = value.as<const Builtin*>();
  if (function == nullptr || !is_among((*function)->name, "str list dict")) return nullptr;
  return find_function(formatted("{}.{}", (*function)->name, name));
}

/// An Argument's keyword must outlive the call, as those in the program's text do.
std::string_view lasting_keyword(const Value& key) {
  static std::set<std::string, std::less<>> keywords;
  if (!key.is<std::string>() || to_string(key).empty())
    throw type_error("a keyword must be a name, but this is {}", repr_of(key));
  return *keywords.insert(to_string(key)).first;
}

/// An operand with calls, subscripts and attributes after it, as far as it has been evaluated.
class Chain {
 public:
  Chain(const Syntax& postfix, Scope& scope, bool is_whole_statement)
      : postfix_(postfix),
        scope_(scope),
        is_whole_statement_(is_whole_statement),
        is_place_(postfix[0].is(Kind::name)),
        value_(is_place_ ? variable_value(postfix[0], scope) : evaluate(postfix[0], scope)) {}

  Value run() {
    for (; next_ < postfix_.children.size(); ++next_) {
      const Syntax& step = postfix_[next_];
      if (step.is(Kind::attribute)) {
        take_attribute(step[0]);
      } else {
        value_ = produce(postfix_.span.through(step.span), [&] {
          return step.is(Kind::subscript) ? subscripted(step[0]) : called(value_, {}, step, false);
        });
      }
    }
    warn_if_stale(value_.alias(), postfix_.span);
    return std::move(value_);
  }

 private:
  bool is_last(std::size_t step) const { return step + 1 == postfix_.children.size(); }

  /// Only a method, which takes two more steps, may need the path.
  void note_step(const Value& key, bool is_attribute) {
    if (is_place_ && next_ + 2 < postfix_.children.size()) path_.push_back({key, is_attribute});
  }

  Value subscripted(const Syntax& index) {
    if (has_form(value_, Form::subscripted)) {
      is_place_ = false;
      return call(**value_.as<const Builtin*>(), subscript_arguments(index, scope_));
    }
    const Value key = evaluate_index(index, scope_);
    note_step(key, false);
    return read_item(subscript_of(value_, key), value_, key);
  }

  void take_attribute(const Syntax& name) {
    const auto* space = value_.as<BuiltinNamespace>();
    const Builtin* const of_class = method_of_class(value_, name.text());
    const bool is_called = !is_last(next_) && postfix_[next_ + 1].is(Kind::call);
    if (is_called && of_class == nullptr && (space == nullptr || space->seeds))
      return call_method(name);
    value_ = produce(name.span, [&]() -> Value {
      if (of_class != nullptr) return of_class;
      if (space != nullptr) return member_of(*space, name, scope_);
      const std::string key(name.text());
      note_step(key, true);
      Value part = attribute_of(value_, key);
      return key == "attrs" ? part : read_item(std::move(part), value_, key);
    });
  }

  void call_method(const Syntax& name) {
    const Syntax receiver =
        next_ == 1 ? postfix_[0]
                   : Syntax{Kind::postfix, postfix_.span.through(postfix_[next_ - 1].span),
                            postfix_.children.first(next_)};
    const auto* generator = value_.as<BuiltinNamespace>();
    const Value method = with_span(name.span, [&] {
      return generator != nullptr ? member_of(*generator, name, scope_)
                                  : method_of(value_, name.text(), scope_);
    });
    warn_if_stale(value_.alias(), receiver.span);
    const Syntax& brackets = postfix_[++next_];
    const Builtin* const function =
        method.is<const Builtin*>() ? *method.as<const Builtin*>() : nullptr;
    const bool rebinds = generator == nullptr && has_form(method, Form::changes_receiver) &&
                         (in_python() || (is_whole_statement_ && is_last(next_)));
    value_ = produce(postfix_.span.through(brackets.span), [&] {
      if (function != nullptr && function->traits.change != nullptr &&
          (rebinds || function->traits.form != Form::changes_receiver))
        return changed_by(*function, receiver.span, brackets);
      std::vector<Argument> arguments{generator != nullptr ? Argument{"seed", value_, receiver.span}
                                                           : argument_of(receiver, value_)};
      arguments[0].is_receiver = true;
      return called(method, std::move(arguments), brackets, rebinds);
    });
  }

  /// Calls a method that changes the list or the dict, where that is.
  Value changed_by(const Builtin& method, const Span& receiver, const Syntax& brackets) {
    std::vector<Argument> arguments{{{}, None{}, receiver}};
    append_arguments(brackets, scope_, arguments);
    for (const Argument& argument : arguments) detach_from_step(argument.value);
    const Arguments given(method, arguments);
    const std::string_view type = type_name(value_);
    Value result;
    const auto edit = [&](Value& container) {
      if (type_name(container) != type)
        throw Error("{} was replaced while the arguments were computed", receiver.text());
      result = method.traits.change(container, given);
      if (method.traits.form == Form::changes_receiver && !in_python()) result = container;
    };
    if (is_place_) {
      value_ = None{};
      Place(postfix_[0], path_, receiver, scope_).change(edit);
    } else {
      if (is_shared(value_.alias())) throw change_of_copy(receiver);
      edit(value_);
    }
    if (method.traits.form == Form::changes_receiver) result.set_alias(nullptr);
    is_place_ = is_place_ && method.traits.gives_item;
    if (is_place_) note_step(given["key"], false);
    return result;
  }

  Value called(const Value& callee, std::vector<Argument> arguments, const Syntax& brackets,
               bool rebinds_first) {
    const Builtin* const function =
        callee.is<const Builtin*>() ? *callee.as<const Builtin*>() : nullptr;
    std::span<const Syntax> written = brackets.children;
    if (takes_only_shape(callee, brackets)) {
      arguments.push_back(argument_of(written[0], variable_value(written[0], scope_)));
      warn_if_resized(arguments.back().value, written[0].span);
      written = {};
    } else if (function != nullptr && function->traits.is_decided_by != nullptr &&
               !written.empty() && generator_in(written[0]) != nullptr) {
      arguments.push_back(argument_of(
          written[0], generator_of(comprehension_items(*generator_in(written[0]), scope_,
                                                       function->traits.is_decided_by))));
      written = written.subspan(1);
    }
    append_arguments({Kind::call, brackets.span, written}, scope_, arguments);
    Value result = call_of(callee, arguments, next_ == 1);
    detach_from_step(result);
    if (rebinds_first) arguments.front().changed = in_python() ? std::exchange(result, {}) : result;
    if (rebinds_first) value_ = None{};
    for (Argument& argument : arguments) {
      if (!argument.changed) continue;
      // Python would pass the change on exactly if the argument is no copy.
      const bool is_passed_on = is_shared(argument.value.alias());
      if (in_python() && is_mutable_in_python(argument.value) &&
          is_passed_on != (argument.target != nullptr))
        throw change_of_copy(argument.span);
      if (in_python() && is_tuple_of_shared_arrays(argument)) throw change_of_copy(argument.span);
      argument.value.set_alias(nullptr);
      if (argument.target == nullptr) continue;
      rebind(*argument.target, *argument.changed, scope_);
      // As after `out=a`, the result is then the variable's own array.
      if (!result.is<NodePtr>() || !argument.changed->is<NodePtr>() ||
          to_array(result) != to_array(*argument.changed))
        continue;
      result.set_alias(in_python() && argument.target->is(Kind::name)
                           ? variable_value(*argument.target, scope_).alias()
                           : nullptr);
    }
    is_place_ = false;
    return result;
  }

  const Syntax& postfix_;
  Scope& scope_;
  bool is_whole_statement_;
  std::size_t next_ = 1;
  /// Whether the value is the first name's variable, or the part of it at `path_`.
  bool is_place_;
  std::vector<Place::Step> path_;
  Value value_;
};

}  // namespace

void append_arguments(const Syntax& call, Scope& scope, std::vector<Argument>& arguments) {
  for (const Syntax& argument : call.children) {
    if (argument.is(Kind::keyword)) {
      arguments.push_back(argument_of(argument[1], evaluate(argument[1], scope)));
      arguments.back().keyword = argument[0].text();
      arguments.back().span = argument.span;
    } else if (argument.is(Kind::double_starred)) {
      const Value mapping = evaluate_mapping(argument, scope);
      for (const Value& key : keys_of(mapping)) {
        arguments.push_back({lasting_keyword(key),
                             read_item(subscript_of(mapping, key), mapping, key), argument.span});
      }
    } else if (argument.is(Kind::starred)) {
      std::vector<Value> values;
      append_item(argument, scope, values);
      for (Value& value : values) arguments.push_back(argument_of(argument, std::move(value)));
    } else {
      arguments.push_back(argument_of(argument, evaluate(argument, scope)));
    }
  }
}

Value evaluate_postfix(const Syntax& postfix, Scope& scope, bool is_whole_statement) {
  return Chain(postfix, scope, is_whole_statement).run();
}

}  // namespace ndc::interpreter
