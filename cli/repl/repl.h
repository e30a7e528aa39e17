#pragma once

#include "cli/command_line.h"
#include "cli/session/inputs.h"

namespace ndc::cli {

/// Runs entries from standard input until it ends, or one throws Exit. An entry goes on while a
/// bracket is open. Errors are reported, and Ctrl-C cancels only the entry.
void run_repl(Session& session, std::span<const NamedInput> inputs, const CommandLine& line);

}  // namespace ndc::cli
