#include "engine/interpreter/statements.h"

#include "engine/base/warnings.h"
#include "engine/interpreter/assignment.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/expressions.h"
#include "engine/interpreter/functions.h"
#include "engine/interpreter/loops.h"
#include "engine/interpreter/postfix.h"
#include "engine/interpreter/scalar_expressions.h"
#include "engine/interpreter/text/value_text.h"

namespace ndc::interpreter {
namespace {

using Kind = SyntaxKind;

void run_assertion(const Syntax& statement, Scope& scope) {
  const Syntax& condition = statement[0];
  if (truth_of(condition, scope)) return;
  const std::string reason =
      statement.children.size() > 1 ? ": " + value_text(evaluate(statement[1], scope)) : "";
  throw Error("assertion failed{}", reason)
      .at(condition.span)
      .because(Error::Cause::failed_assertion);
}

/// It counts as a call, or the script would go on and nothing would say so.
bool is_bare_exit(const Syntax& statement, Scope& scope) {
  const std::string_view text = statement.text();
  return (text == "exit" || text == "quit") && scope.find_variable(text) == nullptr;
}

Value statement_value(const Syntax& expression, Scope& scope) {
  if (!expression.is(Kind::postfix)) return evaluate(expression, scope);
  return with_span(expression.span, [&] { return evaluate_postfix(expression, scope, true); });
}

/// The statements of one script or call.
class Runner {
 public:
  explicit Runner(Scope& scope) : scope_(scope) {}

  void run_all(std::span<const Syntax> statements) {
    for (const Syntax& statement : statements) {
      const bool assigns = statement.is(Kind::assignment) || statement.is(Kind::update);
      if (assigns && assign_unboxed(statement, scope_)) continue;
      // Each part of a branch has a span of its own.
      statement.is(Kind::branches) ? run_branches(statement.children) : run_at_span(statement);
      if (jump_) return;
    }
  }

  Value take_result() { return std::move(result_); }

 private:
  [[gnu::noinline]] void run_at_span(const Syntax& statement) {
    try {
      with_span(statement.span, [&] { run(statement); });
    } catch (const Error& error) {
      // A run that reads only headers can skip these, since nothing later depends on them.
      const bool only_reports = statement.is(Kind::assertion) || statement.is_call_of("print");
      if (!only_reports || error.cause() != Error::Cause::needs_data) throw;
    }
  }

  void run(const Syntax& statement) {
    switch (statement.kind) {
      case Kind::assignment: return run_assignment(statement, scope_);
      case Kind::update: return run_update(statement, scope_);
      case Kind::assertion: return run_assertion(statement, scope_);
      case Kind::deletion: return run_deletion(statement, scope_);
      case Kind::definition: return scope_.bind(statement[0].text(), define(statement, scope_));
      case Kind::for_loop:
        return loop_over(statement[0], statement[1], scope_,
                         [&] { return run_step(statement[2]); });
      case Kind::while_loop:
        return loop_until_false(
            [&] { return truth_of(statement[0], scope_) && run_step(statement[1]); });
      case Kind::returning:
        if (!statement.children.empty()) result_ = evaluate(statement[0], scope_);
        [[fallthrough]];
      case Kind::breaking:
      case Kind::continuing: jump_ = statement.kind; return;
      default: return run_expression(statement);
    }
  }

  /// Whether the loop goes on.
  bool run_step(const Syntax& body) {
    run_all(body.children);
    if (jump_ == Kind::returning) return false;
    return std::exchange(jump_, std::nullopt) != Kind::breaking;
  }

  void run_branches(std::span<const Syntax> parts) {
    while (parts.size() > 1 && !truth_of(parts[0], scope_)) parts = parts.subspan(2);
    if (!parts.empty()) run_all(parts[parts.size() > 1 ? 1 : 0].children);
  }

  void run_expression(const Syntax& expression) {
    if (run_append(expression, scope_)) return;
    const Value value = statement_value(expression, scope_);
    if (value.is<NodePtr>() && expression.method_of_place() == "append") {
      warn(expression.span, [] {
        return Error("append changes only a list, so this new array is lost")
            .hint("write a = append(a, v)");
      });
    }
    if (value.is<PicturePtr>()) call_value(scope_.lookup_builtin("print"), {{.value = value}});
    if (is_bare_exit(expression, scope_)) call_value(value, {});
  }

  Scope& scope_;
  std::optional<Kind> jump_;  ///< The statement that is cutting the blocks around it short.
  Value result_;
};

}  // namespace

std::optional<Value> execute(const Syntax& statement, Scope& scope) {
  if (!statement.is_statement() && !is_bare_exit(statement, scope))
    return statement_value(statement, scope);
  run_statements({&statement, 1}, scope);
  return std::nullopt;
}

Value run_statements(std::span<const Syntax> statements, Scope& scope) {
  Runner runner(scope);
  runner.run_all(statements);
  return runner.take_result();
}

bool changes_receiver(const Syntax& statement) {
  const std::string_view name = statement.method_of_place();
  const Builtin* method = name.empty() ? nullptr : find_method(list_of({}), name);
  return method != nullptr && method->traits.form == Form::changes_receiver &&
         !find_builtin(statement[0].text()).value_or(None{}).is<BuiltinNamespace>();
}

}  // namespace ndc::interpreter
