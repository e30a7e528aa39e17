#pragma once

#include "engine/base/error.h"
#include "engine/interpreter/values/value.h"
#include "parser/tree.h"

// Changes that a program makes to a value that it then drops, where in Python they would show
// elsewhere.

namespace ndc::interpreter {

/// Finds the writes to a function's variables and a loop's items that nothing reads. It warns of a
/// list that is changed inside a comprehension.
void find_lost_changes(const Syntax& script);

/// The same for the global variables of a program after which nothing else runs.
void find_lost_changes_of_globals(const Syntax& program);

/// Throws if a write to this variable, which has `value`, would be lost.
void require_lasting_change(const Syntax& variable, const Value& value);

/// The error for a write that in Python would reach another value than it does here.
Error change_of_copy(const Span& place);

}  // namespace ndc::interpreter
