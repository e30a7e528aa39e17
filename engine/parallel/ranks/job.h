#pragma once

#include <memory>

#include "engine/parallel/scheduler.h"

// What lies behind the scheduler when there are several MPI ranks. Only engine/parallel,
// engine/exec and the code that starts a job may use this folder.

namespace ndc::parallel {

class Transport;

/// While it lives, this process is a rank of an MPI job.
class Job {
 public:
  explicit Job(std::unique_ptr<Transport> transport);
  ~Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// True even for a job of one rank, and during local work.
  static bool is_running();

  /// If false, all ranks see files through one page cache.
  static inline bool spans_machines = true;
};

/// Suspends a LocalScope, for a rank that the others are waiting for.
class CollectiveScope {
 public:
  CollectiveScope();
  ~CollectiveScope();
  CollectiveScope(const CollectiveScope&) = delete;
  CollectiveScope& operator=(const CollectiveScope&) = delete;
};

/// During local work, a process is rank 0 of 1.
int rank_count();
int rank_number();
inline bool is_collective() { return rank_count() > 1; }
inline bool is_root_rank() { return rank_number() == 0; }

/// Sums 64-bit words over the ranks, which also merges bytes that are zero on all ranks but one.
void all_reduce_sum(std::span<std::byte> bytes);

}  // namespace ndc::parallel
