#pragma once

#include "cli/session.h"

namespace ndc {

/// Runs entries from standard input until it ends or says `exit`. An entry goes on while a bracket
/// is open. Errors are reported, and Ctrl-C cancels only the entry.
void run_repl(Session& session);

}  // namespace ndc
