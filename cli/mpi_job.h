#pragma once

#include <memory>
#include <span>
#include <string>

#include "cli/command_line.h"
#include "engine/base/settings.h"

namespace ndc::parallel {
class Job;
}  // namespace ndc::parallel

namespace ndc::cli {

/// Whether --mpi is among the options. It must be known before they are parsed, so that only one
/// rank reports a mistake in them.
bool asks_for_mpi(std::span<const std::string> arguments);

/// While it lives, this process is a rank of an MPI job.
class MpiJob {
 public:
  /// Loads the module, starts MPI, and silences all ranks but the root.
  MpiJob();
  ~MpiJob();
  MpiJob(const MpiJob&) = delete;
  MpiJob& operator=(const MpiJob&) = delete;

  /// Gives all ranks the same settings, and throws if they differ in anything else that would
  /// change a result. Unless the command line sets them, a machine's ranks divide its threads and
  /// memory.
  static Settings agreed_settings(Settings own, std::span<const std::string> arguments,
                                  const CommandLine& line);

  /// Whether another rank writes the output and gives the exit status.
  bool is_silent() const { return is_silent_; }

 private:
  std::unique_ptr<parallel::Job> job_;
  bool is_silent_ = false;
};

}  // namespace ndc::cli
