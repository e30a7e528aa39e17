#pragma once

#include "engine/interpreter/scope.h"

// `try` and `raise`. An Error is the exception, and its class decides which clause catches it.

namespace ndc::interpreter {

/// Runs `body`, and for an Error the first of the `except` clauses that names its class, whose
/// block goes to `run_block`. Gives whether there was no Error.
bool run_with_handlers(const std::function<void()>& body, std::span<const Syntax> handlers,
                       Scope& scope, const std::function<void(const Syntax&)>& run_block);

/// Runs `body`, and then `cleanup` unless the run is being cut short from outside. If that gives
/// true, as when it ends in `return`, an Error that a clause could have caught is dropped.
void run_with_cleanup(const std::function<void()>& body, const std::function<bool()>& cleanup);

[[noreturn]] void run_raise(const Syntax& statement, Scope& scope);

/// Whether a `try` with an `except` is running, so that an array which can fail must do so at once.
bool is_in_try();

}  // namespace ndc::interpreter
