#pragma once

#include "engine/interpreter/scope.h"

namespace ndc::interpreter {

enum class Binding : std::uint8_t {
  plain,
  loop_item,  ///< It lasts one step, so it may stay lazy.
  change,     ///< As by `out=a`: the variable is there already, perhaps outside the function.
};

/// `target = value`, for a name, a subscript or a tuple of targets.
void assign(const Syntax& target, Value value, Scope& scope, Binding binding = Binding::plain);

/// `a = b = e` and `a += e`.
void run_assignment(const Syntax& statement, Scope& scope);
void run_update(const Syntax& statement, Scope& scope);

void run_deletion(const Syntax& statement, Scope& scope);

/// Runs `list.append(item)` without copying the list. False if the statement is anything else.
bool run_append(const Syntax& statement, Scope& scope);

}  // namespace ndc::interpreter
