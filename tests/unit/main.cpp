// With --mpi, all ranks run the cases collectively. That suits those that leave files to ndc.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "cli/mpi_job.h"
#include "engine/exec/configuration.h"
#include "engine/library/table.h"

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto job = ndc::asks_for_mpi(arguments) ? std::make_unique<ndc::MpiJob>() : nullptr;
  if (job) ndc::configure(ndc::MpiJob::agreed_settings(ndc::settings(), arguments, {}));
  ndc::install_standard_library();
  return doctest::Context(argc, argv).run();
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return EXIT_FAILURE;
}
