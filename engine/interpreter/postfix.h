#pragma once

#include "engine/interpreter/scope.h"

namespace ndc::interpreter {

/// The value of an operand with calls, subscripts and attributes after it. Unless the program was
/// written for Python, a method such as `a.sort()` rebinds what it is called on only as a whole
/// statement.
Value evaluate_postfix(const Syntax& postfix, Scope& scope, bool is_whole_statement = false);

void append_arguments(const Syntax& call, Scope& scope, std::vector<Argument>& arguments);

}  // namespace ndc::interpreter
