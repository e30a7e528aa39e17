#pragma once

#include <functional>

#include "engine/storage/chunks/chunk_cache.h"
#include "engine/storage/source.h"

// Tasks on the threads of this process. scheduler.h also divides them among processes.

namespace ndc::parallel {

/// How many threads a stage gets, and how much memory they need.
struct Workers {
  int threads = 1;
  Index working_bytes = 0;
  ChunkCache::Room cache = {};

  /// As many threads as the settings, the tasks and what is left of the budget allow; at least one.
  /// `shared_bytes` is needed once, and `thread_bytes` and `cached_bytes` by each thread.
  static Workers within_budget(Index tasks, Index shared_bytes, Index thread_bytes,
                               Index cached_bytes);

  /// How many tasks' results may wait to be consumed.
  int slots() const { return threads == 1 ? 1 : 2 * threads; }
};

/// Runs `task(0)` to `task(count - 1)` in any order. The first exception stops the rest, and is
/// rethrown. Called from a task, it runs them all on that thread.
void run_tasks(const Workers& workers, Index count, const std::function<void(Index)>& task);

/// As run_tasks(), but each thread has a range of the tasks, and steals others only once that is
/// done. That keeps a part of an array in one core's caches from one step of a loop to the next.
void run_tasks_with_affinity(const Workers& workers, Index count,
                             const std::function<void(Index)>& task);

/// As run_tasks() for `produce`, and then `consume` for each task, in order and one at a time.
/// A task has its slot, a number below workers.slots(), to itself from the one call to the other.
void run_tasks_in_order(const Workers& workers, Index count,
                        const std::function<void(Index task, int slot)>& produce,
                        const std::function<void(Index task, int slot)>& consume);

/// Runs a step once all earlier tasks have run theirs. A task may call it once.
using OrderedStep = std::function<void(const std::function<void()>& step)>;

/// As run_tasks(), for tasks of which one short step in the middle depends on the task before.
void run_tasks_with_ordered_step(
    const Workers& workers, Index count,
    const std::function<void(Index task, const OrderedStep& in_order)>& task);

}  // namespace ndc::parallel
