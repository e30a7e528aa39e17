#pragma once

#include "engine/interpreter/scope.h"

// Functions that the program defines.

namespace ndc::interpreter {

/// The value of a `def` or a `lambda`. Its defaults are evaluated now.
Closure define(const Syntax& syntax, Scope& scope);

Value call(const Closure& closure, const std::vector<Argument>& given);

/// The name, parameters and help of a function of either kind. Null for any other value.
const Builtin* signature_in(const Value& value);

/// Runs a function's body or an included script, within the limit on nested calls. An Error from it
/// records the call.
Value nested_call(std::string_view name, const std::function<Value()>& body);

}  // namespace ndc::interpreter
