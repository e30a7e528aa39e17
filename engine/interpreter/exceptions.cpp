#include "engine/interpreter/exceptions.h"

#include "engine/base/interrupt.h"
#include "engine/interpreter/assignment.h"
#include "engine/interpreter/expressions.h"
#include "engine/interpreter/values/classes.h"
#include "engine/parallel/scheduler.h"

namespace ndc::interpreter {
namespace {

int running_tries = 0;

/// What the innermost running `except` clause has caught, or null.
const Error* caught_error = nullptr;

bool is_caught_by(const Error& error, ExceptionClass named) {
  const ExceptionClass type = error.exception_class();
  // These mostly mean that ndc lacks something, so a clause must ask for just that.
  const bool may_be_missing_feature =
      !error.carried() &&
      (type == ExceptionClass::name_error || type == ExceptionClass::attribute_error ||
       is_subclass(type, ExceptionClass::import_error));
  return is_subclass(type, named) &&
         !(may_be_missing_feature && is_subclass(ExceptionClass::exception, named));
}

bool is_caught_by(const Error& error, const Syntax& classes, Scope& scope) {
  if (classes.is(SyntaxKind::absent)) return is_caught_by(error, ExceptionClass::base_exception);
  const Value named = evaluate(classes, scope);
  return std::ranges::any_of(tuple_items(named), [&](const Value& item) {
    const auto* const type = object_as<Class>(item);
    if (type == nullptr || !type->exception_class()) {
      throw type_error("except takes a class of errors, such as ValueError, but this is {}",
                       describe(item))
          .at(classes.span);
    }
    return is_caught_by(error, *type->exception_class());
  });
}

void run_try_block(const std::function<void()>& body) {
  ++running_tries;
  run_then(
      [&] {
        parallel::run_collectively([&] {
          body();
          exec::compute_fallible_arrays();
        });
      },
      [] { --running_tries; });
}

}  // namespace

bool run_with_handlers(const std::function<void()>& body, std::span<const Syntax> handlers,
                       Scope& scope, const std::function<void(const Syntax&)>& run_block) {
  if (handlers.empty()) {
    body();
    return true;
  }
  // What was wrong before the try must not be caught by it.
  exec::compute_fallible_arrays();
  try {
    run_try_block(body);
    return true;
  } catch (const Error& error) {
    if (error.exception_class() == ExceptionClass::none || parallel::must_abort_run()) throw;
    const auto handler = std::ranges::find_if(
        handlers, [&](const Syntax& clause) { return is_caught_by(error, clause[0], scope); });
    if (handler == handlers.end()) throw;
    if ((*handler)[1].is(SyntaxKind::name)) assign((*handler)[1], Exception::of(error), scope);
    const Error* const outer = std::exchange(caught_error, &error);
    run_then([&] { run_block((*handler)[2]); }, [&] { caught_error = outer; });
    return false;
  }
}

void run_with_cleanup(const std::function<void()>& body, const std::function<bool()>& cleanup) {
  try {
    parallel::run_collectively(body);
  } catch (const Error& error) {
    if (error.cause() == Error::Cause::needs_data || parallel::must_abort_run()) throw;
    if (cleanup() && is_caught_by(error, ExceptionClass::base_exception)) return;
    throw;
  } catch (...) {
    if (!interrupt_requested && !parallel::must_abort_run()) cleanup();
    throw;
  }
  cleanup();
}

void run_raise(const Syntax& statement, Scope& scope) {
  if (statement.children.empty()) {
    if (caught_error != nullptr) throw Error(*caught_error);
    throw Error("there is no error to raise again").as(ExceptionClass::runtime_error);
  }
  Value raised = evaluate(statement[0], scope);
  if (statement.children.size() > 1) evaluate(statement[1], scope);
  if (const auto* const type = object_as<Class>(raised)) raised = type->called({}).value_or(raised);
  const auto* const exception = object_as<Exception>(raised);
  if (exception == nullptr) {
    throw type_error("raise takes an exception, but this is {}", describe(raised))
        .hint("write raise ValueError('what is wrong')");
  }
  if (exception->type() == ExceptionClass::system_exit) {
    const std::vector<Value>& status = exception->arguments();
    call_value(scope.lookup_builtin("exit"), {{.value = status.empty() ? integer(0) : status[0]}});
  }
  const std::string message = exception->text(false);
  Error error(message.empty() ? "{}" : "{}: {}", class_name(exception->type()), message);
  if (exception->type() == ExceptionClass::assertion_error)
    error.because(Error::Cause::failed_assertion);
  throw error.as(exception->type())
      .carrying(std::static_pointer_cast<const Exception>(*raised.as<ObjectPtr>()));
}

bool is_in_try() { return running_tries > 0; }

}  // namespace ndc::interpreter
