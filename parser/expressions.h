#pragma once

#include "parser/scope.h"
#include "parser/syntax/tree.h"

namespace ndc {

/// The value of an expression. Arrays stay lazy unless a branch or an index depends on them.
Value evaluate(const Syntax& expression, const Scope& scope);

/// Whether a condition holds. An Error points at it.
bool truth_of(const Syntax& condition, const Scope& scope);

}  // namespace ndc
