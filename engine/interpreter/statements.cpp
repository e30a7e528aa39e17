#include "engine/interpreter/statements.h"

#include "engine/base/warnings.h"
#include "engine/interpreter/assignment.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/exceptions.h"
#include "engine/interpreter/expressions.h"
#include "engine/interpreter/functions.h"
#include "engine/interpreter/imports.h"
#include "engine/interpreter/loops.h"
#include "engine/interpreter/postfix.h"
#include "engine/interpreter/scalar_expressions.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/classes.h"
#include "engine/interpreter/values/groups.h"

namespace ndc::interpreter {
namespace {

using Kind = SyntaxKind;

void run_assertion(const Syntax& statement, Scope& scope) {
  const Syntax& condition = statement[0];
  if (truth_of(condition, scope)) return;
  std::vector<Value> reason;
  if (statement.children.size() > 1) reason.emplace_back(str_of(evaluate(statement[1], scope)));
  throw Error("assertion failed{}", reason.empty() ? "" : ": " + str_of(reason[0]))
      .at(condition.span)
      .because(Error::Cause::failed_assertion)
      .carrying(std::make_shared<Exception>(ExceptionClass::assertion_error, reason));
}

/// A file needs no closing, so `with` only binds names.
void enter_context(const Syntax& context, Scope& scope) {
  const Value value = evaluate(context[0], scope);
  if (!value.is<GroupPtr>() && !value.is<NodePtr>()) {
    throw Error("with takes a loaded file, but this is {}", describe(value))
        .at(context[0].span)
        .uncatchable();
  }
  if (!context[1].is(Kind::absent)) assign(context[1], value, scope);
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

/// Null unless it is a call such as `a.sort()` or `d.pop(key)`, as far as its text shows.
const Builtin* changing_method_in(const Syntax& call) {
  const std::string_view name = call.method_of_place();
  if (name.empty() || find_builtin(call[0].text()).value_or(None{}).is<BuiltinNamespace>())
    return nullptr;
  for (const Value& receiver : {list_of({}), dictionary_of({})}) {
    const Builtin* const method = find_method(receiver, name);
    if (method != nullptr &&
        (method->traits.form == Form::changes_receiver || method->traits.change != nullptr))
      return method;
  }
  return nullptr;
}

/// The statements of one script or call.
class Runner {
 public:
  explicit Runner(Scope& scope) : scope_(scope) {}

  [[gnu::noinline]] void run_all(std::span<const Syntax> statements) { run_in_line(statements); }

  Value take_result() { return jump_ == Kind::returning ? std::move(result_) : Value(); }

 private:
  /// A step of a loop over scalars is so short that calls count, so it makes none for its own block
  /// or for a branch of one assignment.
  [[gnu::always_inline]] void run_in_line(std::span<const Syntax> statements) {
    for (const Syntax& statement : statements) {
      if (runs_unboxed(statement)) continue;
      if (!statement.is(Kind::branches)) {
        run_at_span(statement);
      } else if (const auto chosen = chosen_branch(statement.children);
                 chosen.size() > 1 || (chosen.size() == 1 && !runs_unboxed(chosen[0]))) {
        run_all(chosen);
      }
      if (jump_) return;
    }
  }

  [[gnu::always_inline]] bool runs_unboxed(const Syntax& statement) {
    return (statement.is(Kind::assignment) || statement.is(Kind::update)) &&
           assign_unboxed(statement, scope_);
  }

  [[gnu::always_inline]] std::span<const Syntax> chosen_branch(std::span<const Syntax> parts) {
    while (parts.size() > 1 && !truth_of(parts[0], scope_)) parts = parts.subspan(2);
    return parts.empty() ? parts : parts[parts.size() > 1 ? 1 : 0].children;
  }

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
      case Kind::while_loop: return run_loop(statement);
      case Kind::trying: return run_try(statement);
      case Kind::with:
        for (const Syntax& context : statement.children.first(statement.children.size() - 1))
          enter_context(context, scope_);
        return run_all(statement.children.back().children);
      case Kind::importing:
      case Kind::importing_from: return run_import(statement, scope_);
      case Kind::raising: run_raise(statement, scope_);
      case Kind::passing: return;
      case Kind::returning:
        result_ = statement.children.empty() ? Value() : evaluate(statement[0], scope_);
        [[fallthrough]];
      case Kind::breaking:
      case Kind::continuing: jump_ = statement.kind; return;
      default: return run_expression(statement);
    }
  }

  void run_loop(const Syntax& loop) {
    const std::span<const Syntax> blocks = loop.children.subspan(loop.is(Kind::for_loop) ? 2 : 1);
    const auto step = [&] {
      run_in_line(blocks[0].children);
      if (jump_ == Kind::continuing) jump_.reset();
      return !jump_;
    };
    loop.is(Kind::for_loop) ? loop_over(loop[0], loop[1], scope_, step)
                            : loop_until_false([&] { return truth_of(loop[0], scope_) && step(); });
    if (!jump_ && blocks.size() > 1) return run_all(blocks[1].children);
    if (jump_ == Kind::breaking) jump_.reset();
  }

  void run_try(const Syntax& statement) {
    const std::span<const Syntax> parts = statement.children;
    const auto run_block = [&](const Syntax& block) { run_all(block.children); };
    const auto run_clauses = [&] {
      const bool succeeded = run_with_handlers(
          [&] { run_block(parts[0]); }, parts.subspan(1, parts.size() - 3), scope_, run_block);
      if (succeeded && !jump_) run_block(parts[parts.size() - 2]);
    };
    if (parts.back().is(Kind::absent)) return run_clauses();
    run_with_cleanup(run_clauses, [&] {
      const std::optional<Kind> pending = std::exchange(jump_, std::nullopt);
      run_block(parts.back());
      const bool has_jumped = jump_.has_value();
      if (!has_jumped) jump_ = pending;
      return has_jumped;
    });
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

bool changes_receiver(const Syntax& statement) { return changing_method_in(statement) != nullptr; }

bool needs_whole_statement(const Syntax& call) {
  const Builtin* const method = changing_method_in(call);
  return method != nullptr && method->traits.form == Form::changes_receiver;
}

}  // namespace ndc::interpreter
