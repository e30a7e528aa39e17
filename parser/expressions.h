#pragma once

#include "parser/scope.h"
#include "parser/syntax/tree.h"

namespace ndc {

/// The value of an expression. Arrays stay lazy unless a branch or an index depends on them.
Value evaluate(const Syntax& expression, const Scope& scope);

/// Runs `step`, and points at `span` any Error that has no place yet.
template <class Step>
auto blaming(const Span& span, Step step) {
  try {
    return step();
  } catch (Error& error) {
    error.at(span);
    throw;
  }
}

}  // namespace ndc
