#pragma once

#include "cli/command_line.h"

namespace ndc::cli {

/// Does what the command line says, reporting any failure. Returns the exit status.
int run_command(std::span<const std::string> arguments);

}  // namespace ndc::cli
