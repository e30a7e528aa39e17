#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>

#include "engine/base/progress.h"
#include "engine/storage/chunks/chunk_cache.h"
#include "engine/storage/file_mappings.h"

namespace ndc {

/// Numbered tasks, with the chunk cache and the file mappings that their reads use. It starts no
/// threads, and must not be made inside a task.
class TaskQueue {
 public:
  /// `working_bytes` is the memory that all the `threads` need beside the cache.
  TaskQueue(Index count, int threads, Index working_bytes, const ChunkCache::Room& cache);

  /// Runs tasks until none is left or one has failed. Each thread calls this.
  void drain(const std::function<void(Index)>& task);

  /// Throws the first failure. Call it once all threads have returned.
  void finish() const;

 private:
  Index count_;
  ChunkCache::Lease lease_;
  FileMappings mappings_;
  Progress* progress_ = Progress::innermost();
  std::atomic<Index> next_ = 0;
  std::atomic<Index> finished_ = 0;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
};

}  // namespace ndc
