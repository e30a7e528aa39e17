#pragma once

#include "cli/command_line.h"
#include "cli/session/inputs.h"

namespace ndc::cli {

/// Runs the program for each file, and reports on the runs in order. A run that fails stops no
/// other. Returns the highest of their statuses.
int run_each(const Syntax& program, std::vector<NamedInput> inputs, const CommandLine& line,
             Session& session);

}  // namespace ndc::cli
