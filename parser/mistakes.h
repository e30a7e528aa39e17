#pragma once

#include "engine/base/error.h"
#include "parser/tree.h"

namespace ndc::parser {

/// Throws for a node that the grammar admits and the language does not, such as `1 = x`.
void check_form(const Syntax& node);

/// Throws for a `break` or `continue` outside a loop, a `return` outside a function, and a `try`
/// with no other clause.
void check_whole_script(const Syntax& root);

/// Describes what begins at `place`, with a migration hint if it comes from another language or
/// from pasting.
Error unexpected_token(Span place, std::string_view expected);

}  // namespace ndc::parser
