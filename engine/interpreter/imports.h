#pragma once

#include "engine/interpreter/scope.h"

// Modules are namespaces of built-in names, so an import only binds variables.

namespace ndc::interpreter {

void run_import(const Syntax& statement, Scope& scope);

/// `space.name`. Throws, suggesting the nearest name, if there is none.
Value member_of(const BuiltinNamespace& space, const Syntax& name, Scope& scope);

}  // namespace ndc::interpreter
