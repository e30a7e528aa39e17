#include "engine/algorithms/linalg/lapack/openblas.h"

#include <sys/resource.h>
#include <algorithm>
#include <cstdlib>

#include "engine/base/error.h"
#include "engine/base/shared_library.h"
#include "engine/base/signal_mask.h"
#include "engine/ops/instruction_sets.h"
#include "engine/storage/budget.h"

namespace ndc::algorithms::lapack {
namespace {

SharedLibrary load_openblas() {
  // Its own detection is older than many processors, and it would start a thread for each of them.
  using ops::InstructionSet;
  const InstructionSet set = ops::chosen_instruction_sets().heavy;
  if (set != InstructionSet::baseline)
    setenv("OPENBLAS_CORETYPE", set == InstructionSet::avx512 ? "SkylakeX" : "Haswell", 1);
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  return SharedLibrary("libopenblas.so.0");
}

const SharedLibrary& openblas() {
  static const SharedLibrary library = load_openblas();
  return library;
}

/// It reserves 128 MiB for each thread, and tries for ever if that fails.
bool has_address_space() {
  const Index needed = budget().memory + (budget().threads + 2) * 256 * mebibyte;
  return std::ranges::all_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [&](auto resource) {
    rlimit cap{};
    return getrlimit(resource, &cap) != 0 || cap.rlim_cur >= static_cast<rlim_t>(needed);
  });
}

}  // namespace

bool is_available() { return has_address_space() && openblas().symbol("dgesdd_") != nullptr; }

void* routine_named(const std::string& name) {
  void* const routine = openblas().symbol((name + "_").c_str());
  if (routine == nullptr) throw Error("the installed OpenBLAS has no routine {}", name);
  return routine;
}

std::unique_lock<std::mutex> use_threads(int count) {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  const SignalsDeferred for_its_threads;
  openblas().function<void(int)>("openblas_set_num_threads")(count);
  return lock;
}

}  // namespace ndc::algorithms::lapack
