#include "engine/storage/task_queue.h"

#include "engine/base/task_scope.h"
#include "engine/storage/budget.h"
#include "engine/storage/scratch.h"

namespace ndc {

TaskQueue::TaskQueue(Index count, int threads, Index working_bytes, const ChunkCache::Room& cache)
    : count_(count),
      lease_(cache),
      mappings_(threads, budget().memory - buffer_bytes_in_use() - working_bytes - cache.for_parts -
                             cache.for_wholes) {}

void TaskQueue::drain(const std::function<void(Index)>& task) {
  try {
    const TaskScope scope;
    for (Index number = next_++; number < count_; number = next_++) {
      task(number);
      if (progress_ != nullptr)
        progress_->reach_share_of_part(static_cast<double>(++finished_) /
                                       static_cast<double>(count_));
    }
  } catch (...) {
    next_ = count_;
    const std::lock_guard lock(failure_mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
  release_scratch();
}

void TaskQueue::finish() const {
  FileMappings::require_intact();  // A changed file would be the cause of any other failure.
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace ndc
