#include "engine/parallel/workers.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <vector>

#include "engine/base/task_scope.h"
#include "engine/parallel/scheduler.h"
#include "engine/parallel/thread_pool.h"
#include "engine/storage/budget.h"
#include "engine/storage/file_mappings.h"
#include "engine/storage/task_queue.h"

namespace ndc::parallel {
namespace {

/// Passes results to a consumer in order. A thread whose result is early leaves it and goes on,
/// and the thread that fills the gap consumes it.
class ReorderBuffer {
 public:
  explicit ReorderBuffer(int slots) : ready_(slots) {}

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
      FileMappings::require_intact();  // The result may be about to be shown.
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
  const Index free = budget().memory - common_bytes_in_use() - shared_bytes;
  const Index each = thread_bytes + cached_bytes;
  const Index most = RemoteInput::count > 0 ? budget().remote_threads : budget().threads;
  const Index threads = std::max<Index>(std::min({free / each, tasks, most}), 1);
  return {static_cast<int>(threads), shared_bytes + threads * each,
          ChunkCache::Room::within(free, threads, thread_bytes, cached_bytes)};
}

void run_tasks(const Workers& workers, Index count, const std::function<void(Index)>& task) {
  if (TaskScope::is_active()) {
    for (Index number = 0; number < count; ++number) task(number);
    return;
  }
  TaskQueue queue(count, workers.threads, workers.working_bytes, workers.cache);
  run_on_threads(workers.threads, [&] { queue.drain(task); });
  queue.finish();
}

void run_tasks_with_affinity(const Workers& workers, Index count,
                             const std::function<void(Index)>& task) {
  const int threads = workers.threads;
  std::vector<std::atomic<Index>> taken(threads);
  // There are as many calls as tasks, so each finds one.
  run_tasks(workers, count, [&](Index /*call*/) {
    for (int owner = thread_number() % threads;; owner = (owner + 1) % threads) {
      const Index number = count * owner / threads + taken[owner]++;
      if (number < count * (owner + 1) / threads) return task(number);
    }
  });
}

void run_tasks_in_order(const Workers& workers, Index count,
                        const std::function<void(Index task, int slot)>& produce,
                        const std::function<void(Index task, int slot)>& consume) {
  ReorderBuffer reorder(workers.slots());
  run_tasks(workers, count, [&](Index task) {
    try {
      if (!reorder.wait_for_slot(task)) return;
      produce(task, reorder.slot_of(task));
      reorder.deliver(task, consume);
    } catch (...) {
      reorder.abandon();
      throw;
    }
  });
}

void run_tasks_with_ordered_step(const Workers& workers, Index count,
                                 const std::function<void(Index, const OrderedStep&)>& task) {
  constexpr Index abandoned = std::numeric_limits<Index>::max();
  struct Abandoned {};
  std::atomic<Index> next_step = 0;
  run_tasks(workers, count, [&](Index number) {
    bool has_run_step = false;
    const OrderedStep in_order = [&](const std::function<void()>& step) {
      for (Index now = next_step; now != number; now = next_step) {
        if (now == abandoned) throw Abandoned();
        next_step.wait(now);
      }
      step();
      has_run_step = true;
      Index expected = number;
      next_step.compare_exchange_strong(expected, number + 1);
      next_step.notify_all();
    };
    try {
      task(number, in_order);
      if (!has_run_step) in_order([] {});
    } catch (const Abandoned&) {
      return;  // The task that failed reports why.
    } catch (...) {
      next_step = abandoned;
      next_step.notify_all();
      throw;
    }
  });
}

}  // namespace ndc::parallel
