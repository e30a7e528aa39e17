// libFuzzer's way in. NDC_FUZZ names the target. Any exception but an Error is a finding.

#include <sys/resource.h>
#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/exec/configuration.h"
#include "tests/fuzz/targets.h"

namespace {

const ndc::testing::FuzzTarget& prepare() {
  ndc::exec::configure({.threads = 1, .memory = 64 * ndc::mebibyte});
  const rlimit largest_spill{256 * ndc::mebibyte, 256 * ndc::mebibyte};
  setrlimit(RLIMIT_FSIZE, &largest_spill);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPROF, [](int /*signal*/) { ndc::interrupt_requested = true; });
  const char* name = std::getenv("NDC_FUZZ");
  for (const ndc::testing::FuzzTarget& target : ndc::testing::fuzz_targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  throw ndc::Error("set NDC_FUZZ to the name of a folder in tests/fuzz/inputs");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const ndc::testing::FuzzTarget& target = prepare();
  // A program may well run for ever. What is then a finding is that Ctrl-C does not stop it.
  const itimerval patience{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_usec = 100'000}};
  setitimer(ITIMER_PROF, &patience, nullptr);
  ndc::interrupt_requested = false;
  try {
    target.run({bytes, size});
  } catch (const ndc::Error&) {
  } catch (const ndc::Interrupted&) {
  }
  return 0;
}
