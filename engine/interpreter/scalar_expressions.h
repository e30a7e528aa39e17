#pragma once

#include "engine/interpreter/scope.h"
#include "engine/interpreter/values/unboxed.h"

namespace ndc::interpreter {

/// The value of an expression of scalar variables, operators, items and ufuncs of floats, without
/// allocating. It has no effect and never throws; if it gives no value, evaluate() has to do it. An
/// expression on which it keeps failing is no longer tried.
Unboxed evaluate_unboxed(const Syntax& expression, Scope& scope);

/// Runs an assignment or an update of a variable that the scope has, if evaluate_unboxed() can do
/// all of it. Otherwise false, with no effect.
bool assign_unboxed(const Syntax& statement, Scope& scope);

/// Whether evaluate() makes a new value of it. Otherwise it may pass on one with attributes, which
/// an Unboxed lacks.
bool makes_new_value(const Syntax& expression);

}  // namespace ndc::interpreter
