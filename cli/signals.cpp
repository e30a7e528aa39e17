#include "cli/signals.h"

#include <unistd.h>

#include <csignal>

#include "cli/diagnostics.h"
#include "cli/streams.h"
#include "engine/core/interrupt.h"
#include "engine/core/leftovers.h"
#include "io/hdf5/hdf5.h"

namespace ndc {
namespace {

/// Without SA_RESTART, so that a blocked read returns. A signal that the parent chose to ignore, as
/// `nohup` does, stays ignored.
void install(int signal, void (*handler)(int)) {
  struct sigaction action {};
  if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) return;
  action.sa_handler = handler;
  action.sa_flags = 0;
  sigaction(signal, &action, nullptr);
}

void end_process(int signal) {
  remove_leftovers();
  erase_status_line_at_exit();
  if (signal == SIGINT) _exit(interrupted_status);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void report_crash(int signal) {
  if (!is_inside_hdf5()) return end_process(signal);
  remove_leftovers();
  constexpr std::string_view message =
      "error: the HDF5 library crashed, as it does on some damaged files\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(error_status);
}

}  // namespace

void handle_signals() {
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) install(signal, report_crash);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) install(signal, end_process);
  for (const int signal : {SIGPIPE, SIGXFSZ}) install(signal, SIG_IGN);
}

void make_interrupts_cancel() {
  install(SIGINT, [](int /*signal*/) { interrupt_requested = true; });
}

}  // namespace ndc
