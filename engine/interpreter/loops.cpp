#include "engine/interpreter/loops.h"

#include "engine/base/interrupt.h"
#include "engine/base/progress.h"
#include "engine/exec/configuration.h"
#include "engine/exec/deferred_steps.h"
#include "engine/exec/small_arrays.h"
#include "engine/interpreter/assignment.h"
#include "engine/interpreter/expressions.h"
#include "engine/interpreter/postfix.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/member_cache.h"
#include "engine/interpreter/values/unboxed.h"

namespace ndc::interpreter {
namespace {

int running_loops = 0;

/// A run that reads only headers skips any `assert` that might end a loop, so it needs a limit.
constexpr Index most_checked_steps = 50'000;
Index checked_steps = 0;

class RunningLoop {
 public:
  explicit RunningLoop(Index steps) : progress_(Progress::Unit::steps, static_cast<double>(steps)) {
    if (running_loops++ == 0) checked_steps = 0;
  }
  ~RunningLoop() {
    if (--running_loops == 0) clear_member_cache();
  }
  RunningLoop(const RunningLoop&) = delete;
  RunningLoop& operator=(const RunningLoop&) = delete;

  void begin_step(Index number) {
    throw_if_interrupted();
    exec::limit_deferred_steps();
    if (is_checking_ && ++checked_steps > most_checked_steps)
      throw Error("the loops are too long to follow").because(Error::Cause::needs_data);
    progress_.reach(static_cast<double>(number));
  }

  /// For a loop that has not thrown.
  static void finish() {
    if (running_loops == 1) exec::release_deferred_steps();
  }

 private:
  Progress progress_;
  bool is_checking_ = exec::settings().headers_only;
  EagerEvaluation small_arrays_ = exec::evaluate_small_arrays();
};

Items items_for_loop(const Syntax& iterable, Scope& scope) {
  if (iterable.is(SyntaxKind::postfix) && iterable.is_call_of(iterable[0].text())) {
    const Value callee = scope.find(iterable[0].text()).value_or(None{});
    if (const auto* function = callee.as<const Builtin*>(); function && (*function)->items) {
      std::vector<Argument> arguments;
      append_arguments(iterable[1], scope, arguments);
      return (*function)->items(Arguments(**function, arguments));
    }
  }
  return items_in(evaluate(iterable, scope));
}

}  // namespace

void loop_over(const Syntax& target, const Syntax& iterable, Scope& scope,
               const std::function<bool()>& step) {
  const Items items = with_span(iterable.span, [&] { return items_for_loop(iterable, scope); });
  RunningLoop loop(items.count);
  for (Index index = 0; index < items.count; ++index) {
    loop.begin_step(index);
    Value* const counter =
        items.integers && target.is(SyntaxKind::name) ? scope.own_variable(target) : nullptr;
    if (counter != nullptr) {
      const Int128 next = items.integers->start + Int128{index} * items.integers->step;
      store_boxed(Unboxed::of(static_cast<std::int64_t>(next)), *counter);
    } else {
      assign(target, with_span(iterable.span, [&] { return items.at(index); }), scope,
             Binding::loop_item);
    }
    if (!step()) return RunningLoop::finish();
  }
  if (items.at_end) with_span(iterable.span, std::cref(items.at_end));
  RunningLoop::finish();
}

void loop_until_false(const std::function<bool()>& step) {
  RunningLoop loop(0);
  Index number = 0;
  do {
    loop.begin_step(number++);
  } while (step());
  RunningLoop::finish();
}

bool is_in_loop() { return running_loops > 0; }

void detach_from_step(const Value& value) {
  if (const auto* array = value.as<NodePtr>(); array && is_in_loop())
    exec::materialize_if_smaller(*array);
}

}  // namespace ndc::interpreter
