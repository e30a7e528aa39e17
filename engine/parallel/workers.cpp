#include "engine/parallel/workers.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/base/progress.h"
#include "engine/parallel/ranks/job.h"
#include "engine/storage/chunk_cache.h"
#include "engine/storage/file_mappings.h"

namespace ndc {
namespace {

thread_local bool inside_task = false;

/// Hands results to a consumer in order. A thread whose result is early leaves it and goes on,
/// and the thread that fills the gap consumes it.
class Turns {
 public:
  explicit Turns(int slots) : ready_(slots) {}

  int slot_of(Index task) const { return static_cast<int>(task % std::ssize(ready_)); }

  /// Returns false if another task has failed.
  bool wait_for_slot(Index task) {
    std::unique_lock lock(mutex_);
    progress_.wait(lock, [&] { return abandoned_ || task < next_ + std::ssize(ready_); });
    return !abandoned_;
  }

  void deliver(Index task, const std::function<void(Index, int)>& consume) {
    std::unique_lock lock(mutex_);
    ready_[slot_of(task)] = true;
    if (task != next_) return;
    for (; ready_[slot_of(task)] && !abandoned_; next_ = ++task) {
      progress_.notify_all();
      lock.unlock();
      FileMappings::require_sound();  // The result may be about to be shown.
      consume(task, slot_of(task));
      lock.lock();
      ready_[slot_of(task)] = false;
    }
    progress_.notify_all();
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    progress_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable progress_;
  std::vector<bool> ready_;
  Index next_ = 0;
  bool abandoned_ = false;
};

}  // namespace

Workers Workers::within_budget(Index tasks, Index shared_bytes, Index thread_bytes,
                               Index cached_bytes) {
  // Room for the chunks that tiles straddle. More would only cost page faults.
  constexpr Index largest_spare_cache = 256 * mebibyte;
  const Index free = settings().memory - common_bytes_in_use() - shared_bytes;
  const Index each = thread_bytes + cached_bytes;
  const Index threads =
      std::max<Index>(std::min({free / each, tasks, Index{settings().threads}}), 1);
  const Index spare = std::clamp(free - threads * each, mebibyte, largest_spare_cache);
  Workers workers{static_cast<int>(threads), shared_bytes + threads * each};
  if (cached_bytes == 0) return workers;
  // Enough for those of the tiles in hand, and of the ones just before them.
  const Index for_wholes = std::min(spare / 2, (threads + 1) * each);
  workers.cache = {threads * cached_bytes + spare - for_wholes, for_wholes, cached_bytes};
  return workers;
}

bool is_inside_task() { return inside_task; }

void run_tasks(const Workers& workers, Index count, const std::function<void(Index)>& task) {
  if (inside_task) {
    for (Index number = 0; number < count; ++number) task(number);
    return;
  }
  const ChunkCache::Lease lease(workers.cache);
  const FileMappings mappings(workers.threads, settings().memory - buffer_bytes_in_use() -
                                                   workers.working_bytes - workers.cache.for_parts -
                                                   workers.cache.for_wholes);
  Progress* const progress = Progress::innermost();
  std::atomic<Index> next = 0;
  std::atomic<Index> finished = 0;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  const auto work = [&] {
    inside_task = true;
    try {
      for (Index number = next++; number < count; number = next++) {
        task(number);
        if (progress != nullptr)
          progress->reach_share_of_part(static_cast<double>(++finished) /
                                        static_cast<double>(count));
      }
    } catch (...) {
      next = count;
      const std::lock_guard lock(failure_mutex);
      if (!failure) failure = std::current_exception();
    }
    inside_task = false;
    release_scratch();
  };
  {
    std::vector<std::jthread> helpers;
    for (int helper = 1; helper < workers.threads; ++helper) helpers.emplace_back(work);
    work();
  }
  FileMappings::require_sound();  // This would be the cause of any other failure.
  if (failure) std::rethrow_exception(failure);
}

void run_tasks_in_order(const Workers& workers, Index count,
                        const std::function<void(Index task, int slot)>& produce,
                        const std::function<void(Index task, int slot)>& consume) {
  Turns turns(workers.slots());
  run_tasks(workers, count, [&](Index task) {
    try {
      if (!turns.wait_for_slot(task)) return;
      produce(task, turns.slot_of(task));
      turns.deliver(task, consume);
    } catch (...) {
      turns.abandon();
      throw;
    }
  });
}

void run_relay(const Workers& workers, Index count,
               const std::function<void(Index, const InTurn&)>& task) {
  constexpr Index abandoned = std::numeric_limits<Index>::max();
  struct Abandoned {};
  std::atomic<Index> turn = 0;
  run_tasks(workers, count, [&](Index number) {
    bool has_had_turn = false;
    const InTurn in_turn = [&](const std::function<void()>& step) {
      for (Index now = turn; now != number; now = turn) {
        if (now == abandoned) throw Abandoned();
        turn.wait(now);
      }
      step();
      has_had_turn = true;
      Index expected = number;
      turn.compare_exchange_strong(expected, number + 1);
      turn.notify_all();
    };
    try {
      task(number, in_turn);
      if (!has_had_turn) in_turn([] {});
    } catch (const Abandoned&) {
      return;  // The failure that caused it is on its way.
    } catch (...) {
      turn = abandoned;
      turn.notify_all();
      throw;
    }
  });
}

}  // namespace ndc
