#include "parser/statements.h"

#include <algorithm>

#include "engine/exec/evaluate.h"
#include "parser/expressions.h"
#include "parser/postfix.h"
#include "parser/text/value_text.h"
#include "parser/values/convert.h"
#include "parser/values/iteration.h"
#include "parser/values/members.h"
#include "parser/values/operators.h"

namespace ndc {
namespace {

using Kind = SyntaxKind;

/// A variable, or a part of one such as `a[i][j]`. Its indices are evaluated once.
class Place {
 public:
  Place(const Syntax& target, Scope& scope) : name_(target.is(Kind::name) ? target : target[0]) {
    if (target.is(Kind::name)) return;
    for (const Syntax& step : target.children.subspan(1)) {
      const bool is_attribute = step.is(Kind::attribute);
      steps_.push_back(
          {load(scope),
           is_attribute ? Value(std::string(step[0].text())) : evaluate(step[0], scope),
           is_attribute});
    }
  }

  Value load(Scope& scope) const {
    if (steps_.empty()) return evaluate(name_, scope);
    const auto& [container, key, is_attribute] = steps_.back();
    return is_attribute ? attribute_of(container, to_string(key)) : subscript_of(container, key);
  }

  /// Values never change, so each container is rebuilt, from the innermost.
  void store(Value value, Scope& scope) const {
    for (std::size_t level = steps_.size(); level-- > 0;) {
      const auto& [container, key, is_attribute] = steps_[level];
      value = is_attribute ? with_attribute(container, to_string(key), value)
                           : with_item(container, key, value);
    }
    if (const auto* array = value.as<NodePtr>()) limit_growth(*array);
    scope.bind(name_.text(), std::move(value));
  }

 private:
  struct Step {
    Value container;
    Value key;
    bool is_attribute;
  };

  const Syntax& name_;
  std::vector<Step> steps_;
};

void unpack(const Syntax& targets, const Value& value, Scope& scope) {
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
      assign(target[0], list_of({next, next + spare}), scope);
      next += spare;
    } else {
      assign(target, *next++, scope);
    }
  }
}

void run_assignment(const Syntax& statement, Scope& scope) {
  const Value value = evaluate(statement.children.back(), scope);
  for (const Syntax& target : statement.children.first(statement.children.size() - 1)) {
    assign(target, value, scope);
  }
}

void run_update(const Syntax& statement, Scope& scope) {
  const Place place(statement[0], scope);
  const Value before = place.load(scope);
  std::string_view symbol = statement[1].text();
  symbol.remove_suffix(1);
  place.store(apply_in_place(symbol, before, evaluate(statement[2], scope)), scope);
}

void run_deletion(const Syntax& statement, Scope& scope) {
  Scope remaining = scope;
  for (const Syntax& name : statement.children) {
    blaming(name.span, [&] { remaining.unbind(name.text()); });
  }
  scope = std::move(remaining);
}

void run_assertion(const Syntax& statement, Scope& scope) {
  const Syntax& condition = statement[0];
  if (truth_of(condition, scope)) return;
  const std::string reason =
      statement.children.size() > 1 ? ": " + value_text(evaluate(statement[1], scope)) : "";
  throw Error("assertion failed{}", reason)
      .at(condition.span)
      .because(Error::Cause::failed_assertion);
}

}  // namespace

void assign(const Syntax& target, const Value& value, Scope& scope) {
  blaming(target.span, [&] {
    if (target.is(Kind::parenthesized)) return assign(target[0], value, scope);
    if (target.is(Kind::tuple) || target.is(Kind::list)) return unpack(target, value, scope);
    if (target.is(Kind::starred)) throw Error("a starred target must be in a tuple");
    Place(target, scope).store(value, scope);
  });
}

std::optional<Value> execute(const Syntax& statement, Scope& scope) {
  Scope changes(&scope);
  std::optional<Value> value;
  blaming(statement.span, [&] {
    switch (statement.kind) {
      case Kind::assignment: return run_assignment(statement, changes);
      case Kind::update: return run_update(statement, changes);
      case Kind::deletion: return run_deletion(statement, scope);
      case Kind::assertion: return run_assertion(statement, changes);
      case Kind::postfix: value = evaluate_postfix(statement, changes, true); return;
      default: value = evaluate(statement, changes);
    }
  });
  scope.absorb(std::move(changes));
  return value;
}

}  // namespace ndc
