// With --mpi, all ranks run the cases collectively. That suits those that leave files to ndc.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "cli/mpi_job.h"
#include "engine/exec/configuration.h"
#include "engine/library/table.h"

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto job =
      ndc::cli::asks_for_mpi(arguments) ? std::make_unique<ndc::cli::MpiJob>() : nullptr;
  if (job)
    ndc::exec::configure(ndc::cli::MpiJob::agreed_settings(ndc::exec::settings(), arguments, {}));
  ndc::library::install_standard_library();
  return doctest::Context(argc, argv).run();
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return EXIT_FAILURE;
}
