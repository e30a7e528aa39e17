#pragma once

#include "engine/interpreter/place.h"

namespace ndc::interpreter {

/// `target = value`, for a name, a subscript or a tuple of targets.
void assign(const Syntax& target, Value value, Scope& scope, Binding binding = Binding::plain);

/// `a = b = e` and `a += e`.
void run_assignment(const Syntax& statement, Scope& scope);
void run_update(const Syntax& statement, Scope& scope);

void run_deletion(const Syntax& statement, Scope& scope);

/// Runs `list.append(item)` without the cost of a call. False if the statement is anything else.
bool run_append(const Syntax& statement, Scope& scope);

}  // namespace ndc::interpreter
