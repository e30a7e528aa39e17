#pragma once

#include <optional>

#include "parser/scope.h"
#include "parser/syntax/tree.h"

namespace ndc {

/// Runs one statement, and gives its value if it is an expression. One that fails leaves every
/// variable as it was.
std::optional<Value> execute(const Syntax& statement, Scope& scope);

/// `target = value`, for a name, a subscript or a tuple of targets.
void assign(const Syntax& target, const Value& value, Scope& scope);

}  // namespace ndc
