#include "cli/signals.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>

#include "cli/output/diagnostics.h"
#include "cli/output/streams.h"
#include "engine/base/interrupt.h"
#include "engine/base/temporary_files.h"
#include "io/formats/hdf5/hdf5.h"

namespace ndc::cli {
namespace {

/// Without SA_RESTART, so that a blocked read returns. A signal that the parent chose to ignore, as
/// `nohup` does, stays ignored.
void install(int signal, void (*handler)(int)) {
  struct sigaction action {};
  if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) return;
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  sigaction(signal, &action, nullptr);
}

[[noreturn]] void end_process(int signal) {
  remove_temporary_files();
  erase_status_line_at_exit();
  if (signal == SIGINT) _exit(interrupted_status);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  _exit(128 + signal);  // The first process of a container survives its own signals.
}

std::atomic<int> ending_signal = 0;
std::atomic<std::int64_t> milliseconds_at_signal = 0;

void end_gracefully(int signal) {
  if (GracefulShutdown::count == 0) end_process(signal);
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  if (ending_signal == 0) {
    milliseconds_at_signal = milliseconds;
    ending_signal = signal;
  }
  // A repeated signal ends the process at once, unless it is an immediate duplicate, which
  // `timeout` and terminals send.
  if (milliseconds - milliseconds_at_signal > 1000) end_process(signal);
  interrupt_requested = true;
}

void report_crash(int signal) {
  if (!io::is_inside_hdf5()) end_process(signal);
  remove_temporary_files();
  constexpr std::string_view message =
      "error: the HDF5 library crashed, as it does on some damaged files\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(error_status);
}

}  // namespace

void handle_signals() {
  // After a stack overflow, a handler needs a stack of its own. A sanitizer brings one.
  static std::array<char, 64 * 1024> memory;
  if (stack_t stack{}; sigaltstack(nullptr, &stack) == 0 && stack.ss_flags == SS_DISABLE) {
    stack = {.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
    sigaltstack(&stack, nullptr);
  }
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGILL}) install(signal, report_crash);
  for (const int signal : {SIGQUIT, SIGTRAP, SIGSYS}) install(signal, end_process);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGVTALRM,
                           SIGPROF, SIGIO, SIGPWR, SIGSTKFLT})
    install(signal, end_gracefully);
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) install(signal, end_gracefully);
  for (const int signal : {SIGPIPE, SIGXFSZ}) install(signal, SIG_IGN);
}

void end_if_signalled() {
  if (ending_signal != 0) end_process(ending_signal);
}

void make_interrupts_cancel() {
  survives_interrupts = true;
  install(SIGINT, [](int /*signal*/) { interrupt_requested = true; });
}

}  // namespace ndc::cli
