#pragma once

#include <optional>

#include "engine/interpreter/scope.h"

namespace ndc::interpreter {

/// Runs one statement, and gives its value if it is an expression.
std::optional<Value> execute(const Syntax& statement, Scope& scope);

/// Runs statements whose values are not used, except that pictures are drawn. Gives what a `return`
/// among them does, or else None.
Value run_statements(std::span<const Syntax> statements, Scope& scope);

/// Whether a whole statement is one such as `a.sort()`, which rebinds `a`.
bool changes_receiver(const Syntax& statement);

/// Whether it is such a call, and would only give the new value if it were part of an expression.
bool needs_whole_statement(const Syntax& call);

}  // namespace ndc::interpreter
