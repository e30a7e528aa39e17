#include "cli/commands/each/processes.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <list>
#include <map>
#include <thread>

#include "cli/output/diagnostics.h"
#include "cli/output/streams.h"
#include "cli/signals.h"
#include "engine/base/interrupt.h"
#include "engine/base/progress.h"
#include "engine/exec/configuration.h"
#include "engine/storage/file.h"

namespace ndc::cli {
namespace {

/// What comes before each result in a pipe.
struct Heading {
  Index task;
  std::size_t bytes;
};

std::string framed(Index task, Message result) {
  const std::span<const std::byte> body = std::as_bytes(std::span(result.words()));
  const Heading heading{task, body.size()};
  return std::string(reinterpret_cast<const char*>(&heading), sizeof heading)
      .append(reinterpret_cast<const char*>(body.data()), body.size());
}

/// Moves the whole results out of `received`.
void take_results(std::string& received, std::map<Index, Message>& results) {
  std::string_view rest = received;
  for (Heading heading{}; rest.size() >= sizeof heading;) {
    std::memcpy(&heading, rest.data(), sizeof heading);
    if (rest.size() - sizeof heading < heading.bytes) break;
    std::vector<Message::Word>& words = results[heading.task].words();
    words.resize(heading.bytes / sizeof(Message::Word));
    rest.copy(reinterpret_cast<char*>(words.data()), heading.bytes, sizeof heading);
    rest.remove_prefix(sizeof heading + heading.bytes);
  }
  received.erase(0, received.size() - rest.size());
}

class Worker {
 public:
  /// The new process calls `work` with the descriptor to write to.
  explicit Worker(const std::function<void(int)>& work) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw os_error("start", "a process");
    pipe_.emplace(ends[0], "a worker's pipe");
    const File writing(ends[1], pipe_->name());
    process_ = fork();
    if (process_ < 0) throw os_error("start", "a process");
    if (process_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    Progress::is_enabled = false;
    GracefulShutdown::count = 0;
    try {
      work(writing.descriptor());
    } catch (...) {
      end_if_signalled();
      _exit(error_status);
    }
    _exit(0);
  }

  /// A process that is still running commits its finished saves and removes its drafts as it exits.
  ~Worker() {
    kill(process_, SIGTERM);
    waitpid(process_, nullptr, 0);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  int descriptor() const { return pipe_.value().descriptor(); }

  /// False once the process has ended.
  bool receive(std::map<Index, Message>& results) {
    std::array<char, 65536> bytes;
    const ssize_t count = read(descriptor(), bytes.data(), bytes.size());
    received_.append(bytes.data(), std::max<ssize_t>(count, 0));
    take_results(received_, results);
    return count > 0 || (count < 0 && errno == EINTR);
  }

 private:
  std::optional<File> pipe_;
  pid_t process_ = 0;
  std::string received_;
};

/// It starts at 0, and all the processes see it.
std::shared_ptr<std::atomic<Index>> shared_counter() {
  void* page =
      mmap(nullptr, sizeof(Index), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw os_error("start", "a process");
  return {new (page) std::atomic<Index>(0), [](void* mapping) { munmap(mapping, sizeof(Index)); }};
}

}  // namespace

void run_in_processes(Index count, const std::function<Message(Index)>& task,
                      const std::function<void(Index, std::optional<Message>)>& take) {
  // Each process may exceed its part of the budget by the allowance, so a small budget gets few.
  constexpr Index least_share = 256 * mebibyte;
  const auto wanted = static_cast<int>(std::clamp<Index>(
      exec::settings().memory / least_share, 1, std::min<Index>(exec::settings().threads, count)));
  const auto next_task = shared_counter();
  const auto work = [&](int descriptor) {
    Settings share = exec::settings();
    share.threads /= wanted;
    share.memory /= wanted;
    exec::configure(share);
    for (Index number = (*next_task)++; number < count; number = (*next_task)++)
      write_descriptor(descriptor, "a worker's pipe", framed(number, task(number)));
  };

  const GracefulShutdown waits_for_workers;
  std::list<Worker> workers;
  std::map<Index, Message> results;
  for (Index next = 0; next < count;) {
    while (std::ssize(workers) < wanted && *next_task < count) workers.emplace_back(work);
    std::vector<pollfd> pipes;
    for (const Worker& worker : workers) pipes.push_back({worker.descriptor(), POLLIN, 0});
    // Waking for each result of a quick task would take a core from the workers.
    std::this_thread::sleep_for(std::chrono::microseconds(300));
    constexpr int milliseconds_between_checks = 100;
    if (!pipes.empty()) poll(pipes.data(), pipes.size(), milliseconds_between_checks);
    throw_if_interrupted();
    auto worker = workers.begin();
    for (const pollfd& pipe : pipes)
      worker =
          pipe.revents == 0 || worker->receive(results) ? std::next(worker) : workers.erase(worker);
    const bool have_all_ended = workers.empty() && *next_task >= count;
    for (; next < count && (results.contains(next) || have_all_ended); ++next) {
      auto result = results.extract(next);
      take(next, result ? std::optional(std::move(result.mapped())) : std::nullopt);
    }
  }
}

}  // namespace ndc::cli
