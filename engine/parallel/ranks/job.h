#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "engine/base/message.h"

// The ranks of an MPI job all run the same program, build the same graphs and plans, and so call
// these functions in the same order: they are in step. In an ordinary run, in a task, and while an
// LocalScope lives, a process is instead the only rank there is, and each function does the
// obvious.

namespace ndc {

class Wire;

/// While it lives, this process is a rank of a job.
class Job {
 public:
  explicit Job(std::unique_ptr<Wire> wire);
  ~Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// Even of one rank, or while this one is alone.
  static bool is_running();

  /// If not, all ranks see files through one cache.
  static inline bool spans_machines = true;
};

class LocalScope {
 public:
  LocalScope();
  ~LocalScope();
  LocalScope(const LocalScope&) = delete;
  LocalScope& operator=(const LocalScope&) = delete;
};

/// Within an LocalScope, for a rank that the others are waiting for.
class CollectiveScope {
 public:
  CollectiveScope();
  ~CollectiveScope();
  CollectiveScope(const CollectiveScope&) = delete;
  CollectiveScope& operator=(const CollectiveScope&) = delete;
};

int rank_count();
int rank_number();
inline bool is_collective() { return rank_count() > 1; }
inline bool is_first_rank() { return rank_number() == 0; }

/// Runs `work` in step, and waits for all ranks. If it throws on any, this throws the same on all.
void together(const std::function<void()>& work);

/// Whether the ranks have failed in a way after which they cannot meet again.
bool is_job_over();

/// Waits for all ranks, and throws unless they give the same `subject` and `facts`.
void agree_on(std::string_view subject, std::string_view facts = {});

/// The first rank does the work alone, when all have come here, and they wait for it.
void on_first_rank(const std::function<void()>& work);

/// Gives all ranks the first one's message.
Message from_first_rank(std::string_view subject, Message message);

template <class T>
T as_on_first_rank(std::string_view subject, const T& value) {
  if (!is_collective()) return value;
  return from_first_rank(subject, Message().put(value)).template take<T>();
}

/// Sums 64-bit integers over the ranks. So it also puts together any bytes that are zero on all
/// ranks but one.
void add_up(std::span<std::byte> bytes);

/// Sums over the ranks before this one.
void add_up_earlier(std::span<Index> numbers);

template <class T>
std::vector<T> from_each_rank(const T& value) {
  static_assert(std::has_unique_object_representations_v<T>);
  std::vector<T> all(rank_count());
  std::memset(static_cast<void*>(all.data()), 0, all.size() * sizeof(T));
  all[rank_number()] = value;
  add_up(std::as_writable_bytes(std::span(all)));
  return all;
}

/// buffer_bytes_in_use(), for choices that all ranks must make alike: the most that any had when
/// they last met, and what fits_in_memory_on_all_ranks() has granted since.
Index common_bytes_in_use();

/// fits_in_memory(), with the same answer on all ranks.
bool fits_in_memory_on_all_ranks(Index bytes);

}  // namespace ndc
