#include "cli/mpi_job.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>

#include "cli/output/streams.h"
#include "engine/base/settings.h"
#include "engine/base/shared_library.h"
#include "engine/ops/instruction_sets.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/transport.h"

namespace ndc::cli {
namespace {

/// What a rank runs on, as hashes.
struct Location {
  std::size_t machine;
  std::size_t processors;
};

Location own_location() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  // Containers on different machines may have one name.
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  const std::hash<std::string_view> hash;
  return {hash(name.data() + boot),
          hash({reinterpret_cast<const char*>(&allowed), sizeof allowed})};
}

Index least_among_ranks(Index own) {
  return std::ranges::min(parallel::all_gather(std::max<Index>(own, 1)));
}

}  // namespace

bool asks_for_mpi(std::span<const std::string> arguments) {
  const auto end = std::find(arguments.begin(), arguments.end(), "--");
  return std::any_of(arguments.begin(), end, [](const std::string& argument) {
    return argument.substr(0, argument.find('=')) == "--mpi";
  });
}

MpiJob::MpiJob() {
  // Open MPI's own plugins look for its symbols among the global ones.
  const SharedLibrary module("ndc-mpi.so", true);
  auto* const opener = module.function<parallel::Transport*()>(parallel::transport_entry_point);
  if (opener == nullptr) {
    throw Error("--mpi needs ndc's MPI module: {}", module.failure())
        .hint("install MPI, and then the package ndc-mpi, or build ndc again");
  }
  std::unique_ptr<parallel::Transport> transport(opener());
  if (!transport) throw Error("this MPI cannot be called from threads (MPI_THREAD_SERIALIZED)");
  job_ = std::make_unique<parallel::Job>(std::move(transport));
  // A launcher may give a rank a terminal, wherever the job's output goes.
  ignore_terminals();
  is_silent_ = !parallel::is_root_rank();
  if (is_silent_) silence_streams();
}

MpiJob::~MpiJob() = default;

Settings MpiJob::agreed_settings(Settings own, std::span<const std::string> arguments,
                                 const CommandLine& line) {
  parallel::agree_on("the command line", joined({arguments.begin(), arguments.end()}, "\n"));
  parallel::agree_on("NDC_BLOCK and NDC_TILE",
                     formatted("{} {}", own.block_elements, own.tile_bytes));
  try {
    parallel::agree_on("the instruction set", chosen_instruction_sets().name());
  } catch (Error& error) {
    throw error.hint("set NDC_ISA to one that all the machines have");
  }
  const Location location = own_location();
  auto neighbours = parallel::all_gather(location);
  std::erase_if(neighbours,
                [&](const Location& other) { return other.machine != location.machine; });
  const Index on_machine = std::ssize(neighbours);
  const Index on_processors =
      std::ranges::count(neighbours, location.processors, &Location::processors);
  parallel::Job::spans_machines = on_machine < parallel::rank_count();
  own.threads =
      static_cast<int>(least_among_ranks(own.threads / (line.threads ? 1 : on_processors)));
  own.memory = least_among_ranks(own.memory / (line.memory ? 1 : on_machine));
  return own;
}

}  // namespace ndc::cli
