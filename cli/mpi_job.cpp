#include "cli/mpi_job.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>

#include "cli/output/streams.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/settings.h"
#include "engine/base/shared_library.h"
#include "engine/parallel/ranks/wire.h"

namespace ndc {
namespace {

/// What a rank runs on, as hashes.
struct Seat {
  std::size_t machine;
  std::size_t processors;
};

Seat own_seat() {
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
  return std::ranges::min(from_each_rank(std::max<Index>(own, 1)));
}

}  // namespace

bool asks_for_mpi(std::span<const std::string> arguments) {
  const auto end = std::find(arguments.begin(), arguments.end(), "--");
  return std::any_of(arguments.begin(), end, [](const std::string& argument) {
    return argument.substr(0, argument.find('=')) == "--mpi";
  });
}

std::unique_ptr<Job> start_mpi_job() {
  // Open MPI's own plugins look for its symbols among the global ones.
  const SharedLibrary module("ndc-mpi.so", true);
  auto* const opener = module.function<Wire*()>(wire_opener);
  if (opener == nullptr) {
    throw Error("--mpi needs ndc's MPI module: {}", module.failure())
        .hint("install MPI, and then the package ndc-mpi, or build ndc again");
  }
  std::unique_ptr<Wire> wire(opener());
  if (!wire) throw Error("this MPI cannot be called from threads (MPI_THREAD_SERIALIZED)");
  auto job = std::make_unique<Job>(std::move(wire));
  if (!is_first_rank()) silence_streams();
  return job;
}

void settle_ranks(std::span<const std::string> arguments, const CommandLine& line) {
  Settings& own = settings();
  agree_on("the command line", joined({arguments.begin(), arguments.end()}, "\n"));
  agree_on("NDC_BLOCK and NDC_TILE", formatted("{} {}", own.block_elements, own.tile_bytes));
  try {
    agree_on("the instruction set", kernels().name);
  } catch (Error& error) {
    throw error.hint("set NDC_ISA to one that all the machines have");
  }
  const Seat seat = own_seat();
  Index on_machine = 0;
  Index on_processors = 0;
  for (const Seat& other : from_each_rank(seat)) {
    if (other.machine != seat.machine) continue;
    ++on_machine;
    if (other.processors == seat.processors) ++on_processors;
  }
  Job::spans_machines = on_machine < rank_count();
  own.threads =
      static_cast<int>(least_among_ranks(own.threads / (line.threads ? 1 : on_processors)));
  own.memory = least_among_ranks(own.memory / (line.memory ? 1 : on_machine));
}

}  // namespace ndc
