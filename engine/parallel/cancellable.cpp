#include "engine/parallel/cancellable.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>

#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/parallel/scheduler.h"

namespace ndc::parallel {
namespace {

[[noreturn]] void work_as_child(int pipe, std::span<const std::span<std::byte>> outputs,
                                const std::function<void()>& work) noexcept {
  // The handlers would remove the parent's temporary files.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    work();
  } catch (...) {
    _exit(1);
  }
  for (std::span<std::byte> rest : outputs) {
    while (!rest.empty()) {
      const ssize_t written = write(pipe, rest.data(), rest.size());
      if (written <= 0) _exit(1);
      rest = rest.subspan(written);
    }
  }
  _exit(0);
}

/// False if the child ended early.
bool receive_outputs(int pipe, std::span<const std::span<std::byte>> outputs) {
  constexpr int milliseconds = 20;
  for (std::span<std::byte> rest : outputs) {
    while (!rest.empty()) {
      throw_if_interrupted();
      if (pollfd waiting{pipe, POLLIN, 0}; poll(&waiting, 1, milliseconds) <= 0) continue;
      const ssize_t received = read(pipe, rest.data(), rest.size());
      if (received <= 0) return false;
      rest = rest.subspan(received);
    }
  }
  return true;
}

}  // namespace

void run_cancellably(std::span<const std::span<std::byte>> outputs,
                     const std::function<void()>& work) {
  if ((!survives_interrupts && GracefulShutdown::count == 0) || !may_fork()) return work();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw os_error("make", "a pipe");
  const pid_t child = fork();
  if (child == 0) work_as_child(ends[1], outputs, work);
  close(ends[1]);
  bool is_done = false;
  run_then([&] { is_done = child > 0 && receive_outputs(ends[0], outputs); },
           [&] {
             close(ends[0]);
             if (child < 0) return;
             kill(child, SIGKILL);
             while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
             }
           });
  // Whatever stopped the child is then reported in the usual way.
  if (!is_done) work();
}

}  // namespace ndc::parallel
