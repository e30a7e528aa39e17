#pragma once

#include <span>
#include <string>

#include "cli/command_line.h"
#include "engine/parallel/ranks/job.h"

namespace ndc {

/// Whether --mpi is among the options. It must be known before they are parsed, so that only one
/// rank reports a mistake in them.
bool asks_for_mpi(std::span<const std::string> arguments);

/// Loads the module, starts MPI, and silences all ranks but the first.
std::unique_ptr<Job> start_mpi_job();

/// Gives all ranks the same settings, and throws if anything else about them would change a result.
/// What the command line leaves open is shared out among the ranks of each machine.
void settle_ranks(std::span<const std::string> arguments, const CommandLine& line);

}  // namespace ndc
