#include "cli/signals.h"

#include <unistd.h>

#include <csignal>

#include "engine/core/interrupt.h"
#include "io/replacement.h"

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
  remove_drafts();
  if (signal == SIGINT) _exit(interrupted_status);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void handle_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) install(signal, end_process);
  for (const int signal : {SIGPIPE, SIGXFSZ}) install(signal, SIG_IGN);
}

void make_interrupts_cancel() {
  install(SIGINT, [](int /*signal*/) { interrupt_requested = true; });
}

}  // namespace ndc
