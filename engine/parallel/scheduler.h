#pragma once

#include <span>
#include <string_view>

#include "engine/base/message.h"
#include "engine/base/span.h"
#include "engine/parallel/partition.h"
#include "engine/parallel/workers.h"
#include "engine/storage/buffer.h"

// Callers say what kind of work they have, and the scheduler places it on threads and MPI ranks.
//
// All ranks of a job run the same program, so they call these functions in the same order: the
// calls are collective. Without MPI, inside a task, and inside a LocalScope, they are local
// instead: the process behaves as the only one there is.

namespace ndc::parallel {

// Tasks. Their warnings are shown once, and a failure stops them all and is thrown everywhere.

/// Runs each task once, in any order. Each `unit` consecutive tasks stay in one process.
void run_independent_tasks(const Workers& workers, Index count,
                           const std::function<void(Index)>& task, Index unit = 1);

/// For tasks that are parallel themselves. They run one at a time in each process.
void run_nested_tasks(Index count, const std::function<void(Index)>& task);

/// Gives each process its partition of `count` items, for work that starts its own threads.
void run_partitioned(Index count, const std::function<void(const Partition&)>& work);

/// `count` ordered folds of `length` tasks each.
struct Series {
  Index count;
  Index length;
  Index result_bytes;
  Index unit = 1;  ///< This many consecutive tasks read the same chunks.
};

/// `produce` fills a task's result. `consume` gets the results of a series in order, one at a time,
/// and may keep the buffer. One process consumes a whole series. If there is only one series, that
/// is the process whose values broadcast() spreads.
void fold_tasks(const Workers& workers, const Series& series,
                const std::function<void(Index task, std::byte* result)>& produce,
                const std::function<void(Index task, Buffer& result)>& consume);

/// Dynamic scheduling: a process starts another task whenever it is free. `take` gets each result
/// once for the run, in order.
void run_dynamic_tasks(Index count, const std::function<Message(Index)>& task,
                       const std::function<void(Index, Message&)>& take);

/// Whether tasks may run in child processes. MPI forbids that.
bool may_fork();

// Segmented passes, as in a parallel counting sort.

/// Cuts `count` items into consecutive segments, `segments` for each process, and returns this
/// process's. Earlier processes get earlier segments.
std::vector<Interval> own_segments(Index count, Index segments);

/// Every process runs a task for each of its own segments.
void run_segment_tasks(const Workers& workers, Index segments,
                       const std::function<void(Index)>& task);

/// Replaces each count with its sum over all processes.
void sum_over_processes(std::span<Index> counts);

/// The exclusive prefix sum of each count over the processes. It is empty if the work is local.
std::vector<Index> sum_over_earlier_processes(std::span<const Index> counts);

// Steps of the program.

/// Runs `work` everywhere, and waits for it. If it throws anywhere, this throws that everywhere.
void run_collectively(const std::function<void()>& work);

/// For a side effect: one process runs `work` locally once all have arrived, and the rest wait.
void run_once(const std::function<void()>& work);

/// While it lives, the scheduler's functions are local.
class LocalScope {
 public:
  LocalScope();
  ~LocalScope();
  LocalScope(const LocalScope&) = delete;
  LocalScope& operator=(const LocalScope&) = delete;
};

/// Whether an error has left the processes unable to synchronise, so that it must not be handled.
bool must_abort_run();

/// Lets errors that point into the script cross processes. The script must outlive them.
void register_script(const Script& script);

// Values that must be the same everywhere. An error about a mismatch names the `subject`.

/// Waits for all processes, and throws unless they give the same `subject` and `facts`.
void agree_on(std::string_view subject, std::string_view facts = {});

/// Returns everywhere the message of the process that does the work of run_once().
Message broadcast(std::string_view subject, Message message);

template <class T>
T broadcast_value(std::string_view subject, const T& value) {
  return broadcast(subject, Message().put(value)).template take<T>();
}

/// Runs `compute` as run_once() does, and broadcasts its result.
Message compute_once(std::string_view subject, const std::function<Message()>& compute);

/// One value from each process.
Message all_gather_bytes(std::span<const std::byte> value);

template <class T>
std::vector<T> all_gather(const T& value) {
  static_assert(std::has_unique_object_representations_v<T>);
  return all_gather_bytes(std::as_bytes(std::span(&value, 1))).template take_list<T>();
}

/// Stands in for buffer_bytes_in_use() where all processes must decide alike. It is the largest
/// value at the last barrier, plus what fits_in_memory_everywhere() has granted since.
Index common_bytes_in_use();

/// fits_in_memory(), with the same answer in all processes.
bool fits_in_memory_everywhere(Index bytes);

}  // namespace ndc::parallel
