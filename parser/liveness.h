#pragma once

#include "parser/tree.h"

// Liveness analysis. It sets Syntax::liveness on the variable of each write that nothing can read.

namespace ndc::parser {

/// Whether a whole statement is a method call such as `a.sort()`, which writes to `a`. Only the
/// built-in functions know, so the caller supplies this test.
using ChangesReceiver = bool (*)(const Syntax& statement);

/// For a definition whose body is a block: its variables, its parameters and its loops' items.
void mark_dead_writes_in_function(const Syntax& definition, ChangesReceiver changes_receiver);

/// For the loop items of a script, and for its variables too unless `globals_escape`, which says
/// that other code may read them. The value of the last statement counts as used.
void mark_dead_writes_in_script(const Syntax& script, bool globals_escape,
                                ChangesReceiver changes_receiver);

}  // namespace ndc::parser
