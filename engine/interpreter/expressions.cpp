#include "engine/interpreter/expressions.h"

#include <algorithm>

#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/calls/builtin.h"
#include "engine/interpreter/functions.h"
#include "engine/interpreter/loops.h"
#include "engine/interpreter/postfix.h"
#include "engine/interpreter/scalar_expressions.h"
#include "engine/interpreter/text/format_spec.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/operators.h"
#include "engine/interpreter/values/plain_operators.h"
#include "parser/literals.h"

namespace ndc::interpreter {
namespace {

using Kind = SyntaxKind;

Value constant_value(std::string_view spelling) {
  if (spelling == "None") return None{};
  return spelling == "..." ? Value(Ellipsis{}) : boolean(spelling == "True");
}

std::string field_text(const Syntax& field, Scope& scope) {
  const bool echo = !field[1].is(Kind::absent);
  const bool has_format = !field[3].is(Kind::absent);
  Value value = evaluate(field[0], scope);
  if (!field[2].is(Kind::absent) || (echo && !has_format)) {
    value = field[2].text() == "s" ? str_of(value) : repr_of(value);
  }
  const std::string_view label =
      echo ? field.text().substr(1, field[1].span.end - field.span.begin - 1) : "";
  return std::string(label) +
         format_value(value, has_format ? to_string(evaluate(field[3], scope)) : "");
}

Value string_value(const Syntax& string, Scope& scope) {
  std::string text;
  for (const Syntax& piece : string.children) {
    text += with_span(piece.span, [&] {
      if (piece.is(Kind::field)) return field_text(piece, scope);
      return piece.is(Kind::escape) ? text_from_escape(piece.text()) : std::string(piece.text());
    });
  }
  return text;
}

std::vector<Value> item_values(const Syntax& sequence, Scope& scope) {
  std::vector<Value> items;
  for (const Syntax& item : sequence.children) append_item(item, scope, items);
  for (const Value& item : items) detach_from_step(item);
  return items;
}

/// Calls `visit` for each element, until that gives false. Gives whether it never did.
bool run_clauses(std::span<const Syntax> clauses, Scope& scope,
                 const std::function<bool()>& visit) {
  for (; !clauses.empty() && clauses[0].is(Kind::if_clause); clauses = clauses.subspan(1)) {
    if (!truth_of(clauses[0][0], scope)) return true;
  }
  if (clauses.empty()) return visit();
  bool goes_on = true;
  loop_over(clauses[0][0], clauses[0][1], scope,
            [&] { return goes_on = run_clauses(clauses.subspan(1), scope, visit); });
  return goes_on;
}

void run_comprehension(const Syntax& comprehension, Scope& scope,
                       const std::function<bool(Scope&)>& visit) {
  // A lambda in it may outlive it.
  const auto inner = std::make_shared<Scope>(scope.share(), nullptr);
  run_clauses(comprehension.children.subspan(1), *inner, [&] { return visit(*inner); });
}

void add_pair(const Syntax& pair, Scope& scope, Value& dict) {
  const Value key = evaluate(pair[0], scope);
  const Value item = evaluate(pair[1], scope);
  detach_from_step(item);
  with_span(pair[0].span, [&] { set_item(dict, key, item); });
}

Value dict_value(const Syntax& display, Scope& scope) {
  Value dict = dictionary_of({});
  for (const Syntax& item : display.children) {
    if (item.is(Kind::pair)) {
      add_pair(item, scope, dict);
    } else if (item.is(Kind::double_starred)) {
      update_dict(dict, evaluate_mapping(item, scope));
    } else {
      run_comprehension(item, scope, [&](Scope& inner) {
        add_pair(item[0], inner, dict);
        return true;
      });
    }
  }
  return dict;
}

Value generator_value(const Syntax& comprehension, Scope& scope) {
  Value items = generator_of(comprehension_items(comprehension, scope));
  return in_python() ? iterator_of(items_in(items)) : items;
}

Value slice_value(const Syntax& slice, Scope& scope) {
  const auto part = [&](std::size_t index) -> std::optional<Index> {
    if (index >= slice.children.size() || slice[index].is(Kind::absent)) return std::nullopt;
    const Value value = evaluate(slice[index], scope);
    if (value.is<None>()) return std::nullopt;
    return with_span(slice[index].span, [&] { return to_clamped_index(value); });
  };
  return Slice{part(0), part(1), part(2)};
}

/// `so_far and next()`, or `or`: Python's on a scalar, which may skip `next`, and otherwise element
/// by element.
template <class Next>
Value connect(bool conjunction, const Value& so_far, Next next) {
  if (!has_elementwise_logic(so_far)) return to_truth(so_far) == conjunction ? next() : so_far;
  return call(conjunction ? "logical_and" : "logical_or", {so_far, next()});
}

/// From left to right, as a lone comparison can be too.
Value arithmetic_value(const Syntax& chain, Scope& scope) {
  Value result = evaluate(chain[0], scope);
  for (std::size_t index = 1; index < chain.children.size(); index += 2) {
    const Syntax& operand = chain[index + 1];
    const Value right = evaluate(operand, scope);
    if (const Unboxed scalar = apply_unboxed(chain[index], unboxed(result), unboxed(right));
        scalar.has_value()) {
      store_boxed(scalar, result);
      continue;
    }
    result = produce(chain.span.through(operand.span), [&] {
      const std::string_view symbol = chain[index].text();
      if (!right.is<Number>() && symbol == "+" && concatenate_in_place(result, right))
        return std::move(result);
      return apply_binary(symbol, result, right);
    });
  }
  return result;
}

/// Of comparisons, or of `and` and `or`.
Value chain_value(const Syntax& chain, Scope& scope) {
  Value left = evaluate(chain[0], scope);
  Value result = chain.is(Kind::comparison) ? boolean(true) : left;
  for (std::size_t index = 1; index < chain.children.size(); index += 2) {
    const std::string_view symbol = chain[index].text();
    const Syntax& operand = chain[index + 1];
    const auto right = [&] { return evaluate(operand, scope); };
    result = produce(chain.span.through(operand.span), [&] {
      if (chain.is(Kind::logical)) return connect(symbol == "and", result, right);
      return connect(true, result, [&] {
        const Value previous = std::exchange(left, right());
        return apply_binary(symbol, previous, left);
      });
    });
  }
  return result;
}

Value value_by_kind(const Syntax& node, Scope& scope) {
  switch (node.kind) {
    case Kind::constant: return constant_value(node.text());
    case Kind::string: return string_value(node, scope);
    case Kind::parenthesized: return evaluate(node[0], scope);
    case Kind::tuple: return tuple_of(item_values(node, scope));
    case Kind::list:
      if (node.children.size() == 1 && node[0].is(Kind::comprehension)) {
        return list_of(comprehension_items(node[0], scope));
      }
      return list_of(item_values(node, scope));
    case Kind::comprehension: return generator_value(node, scope);
    case Kind::dict: return dict_value(node, scope);
    case Kind::lambda: return define(node, scope);
    case Kind::conditional: return evaluate(node[truth_of(node[1], scope) ? 0 : 2], scope);
    case Kind::logical:
    case Kind::comparison: return chain_value(node, scope);
    case Kind::unary: return apply_unary(node[0].text(), evaluate(node[1], scope));
    case Kind::postfix: return evaluate_postfix(node, scope);
    case Kind::slice: return slice_value(node, scope);
    case Kind::keyword: throw Error("a name can only index an array");
    default: throw Error("* can only unpack into a call, a list or a tuple");
  }
}

}  // namespace

Value evaluate(const Syntax& expression, Scope& scope) {
  const Span& span = expression.span;
  if (expression.is(Kind::name)) {
    Value value = variable_value(expression, scope);
    if (value.alias()) warn_if_stale(value.alias(), span);
    return value;
  }
  if (expression.is(Kind::number)) return *expression.number;
  if (makes_new_value(expression)) {
    if (const Unboxed scalar = evaluate_unboxed(expression, scope); scalar.has_value())
      return boxed(scalar);
  }
  if (expression.is(Kind::arithmetic) ||
      (expression.is(Kind::comparison) && expression.children.size() == 3))
    return arithmetic_value(expression, scope);
  return produce(span, [&] { return value_by_kind(expression, scope); });
}

Value variable_value(const Syntax& name, Scope& scope) {
  const Value* const own = scope.own_variable(name);
  if (own != nullptr && own->is<Number>()) return *own;
  return with_span(name.span, [&] {
    Value value = own != nullptr && !own->is<Closure>() ? *own : scope.lookup(name.text());
    if (value.is<Number>()) return value;
    if (const auto* array = value.as<NodePtr>()) exec::materialize_if_reused(*array);
    if (Value* const variable = !value.alias() && is_mutable_in_python(value)
                                    ? scope.find_variable(name.text())
                                    : nullptr) {
      variable->set_alias(new_alias(variable));
      value.set_alias(variable->alias());
    }
    return value;
  });
}

Value evaluate_index(const Syntax& index, Scope& scope) {
  const std::span<const Syntax> items =
      index.is(Kind::tuple) ? index.children : std::span(&index, 1);
  if (std::none_of(items.begin(), items.end(),
                   [](const Syntax& item) { return item.is(Kind::keyword); }))
    return evaluate(index, scope);
  NamedValues keywords;
  for (const Syntax& item : items) {
    if (!item.is(Kind::keyword))
      throw Error("an index is either all by name or all by position")
          .at(item.span)
          .hint("index twice, as in x[0][lat=3]");
    const auto is_same = [&](const auto& earlier) { return earlier.first == item[0].text(); };
    if (std::any_of(keywords.begin(), keywords.end(), is_same))
      throw Error("the dimension '{}' comes twice", item[0].text()).at(item.span);
    keywords.emplace_back(item[0].text(), evaluate(item[1], scope));
  }
  return dictionary_of(keywords);
}

std::vector<Value> comprehension_items(const Syntax& comprehension, Scope& scope,
                                       bool (*is_last)(const Value&)) {
  std::vector<Value> items;
  run_comprehension(comprehension, scope, [&](Scope& inner) {
    append_item(comprehension[0], inner, items);
    if (items.empty()) return true;
    detach_from_step(items.back());
    require_sequence_length(std::ssize(items));
    return is_last == nullptr || !is_last(items.back());
  });
  return items;
}

Value evaluate_mapping(const Syntax& double_starred, Scope& scope) {
  Value mapping = evaluate(double_starred[0], scope);
  if (mapping.is<GroupPtr>()) return mapping;
  throw type_error("** takes a dict or a group, but this is {}", describe(mapping))
      .at(double_starred.span);
}

void append_item(const Syntax& item, Scope& scope, std::vector<Value>& items) {
  if (!item.is(Kind::starred)) return items.push_back(evaluate(item, scope));
  for (Value& value : with_span(item.span, [&] { return items_of(evaluate(item[0], scope)); })) {
    items.push_back(std::move(value));
  }
}

bool truth_of(const Syntax& condition, Scope& scope) {
  if (const Unboxed scalar = evaluate_unboxed(condition, scope); scalar.has_value())
    return scalar.is_true();
  return with_span(condition.span, [&] { return to_truth(evaluate(condition, scope)); });
}

}  // namespace ndc::interpreter
