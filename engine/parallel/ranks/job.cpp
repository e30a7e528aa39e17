#include "engine/parallel/ranks/job.h"

#include "engine/base/task_scope.h"
#include "engine/parallel/ranks/collective.h"
#include "engine/storage/buffer.h"

namespace ndc::parallel {
namespace {

struct State {
  Channel channel;
  int depth = 0;
  /// A failure that all ranks know of, which is unwinding to the run_collectively() at that depth.
  std::exception_ptr failure = nullptr;
  int failure_depth = 0;
  Index bytes_in_use = 0;
  std::mutex deferred_mutex = {};
  std::vector<std::function<void()>> deferred = {};

  explicit State(std::unique_ptr<Transport> transport) : channel(std::move(transport)) {}
};

State* job = nullptr;
std::atomic<int> local_depth = 0;

void run_deferred() {
  const std::lock_guard lock(job->deferred_mutex);
  for (const auto& action : std::exchange(job->deferred, {})) action();
}

Barrier new_barrier(std::string_view subject, std::string_view facts, Message payload = {},
                    Barrier::Receiver receiver = {}) {
  if (job->failure) std::rethrow_exception(job->failure);
  const std::hash<std::string_view> hash;
  return {job->channel,
          subject,
          {.step_hash = hash(subject) * 31 + hash(facts),
           .bytes_in_use = buffer_bytes_in_use(),
           .depth = job->depth,
           .payload = std::move(payload)},
          std::move(receiver)};
}

/// What this rank throws for the failure that the barrier reported.
std::exception_ptr exception_for(RankStatus& outcome, const std::exception_ptr& own,
                                 bool names_rank) {
  Error& error = outcome.failure.value();
  try {
    if (own) std::rethrow_exception(own);
  } catch (const std::exception&) {  // the reported one replaces it
  } catch (...) {
    // It ends the program in its own way, as `exit` does.
    if (outcome.failed_rank == 0) return own;
  }
  if (names_rank && outcome.failed_rank > 0) error.about(formatted("rank {}", outcome.failed_rank));
  return std::make_exception_ptr(error);
}

/// Outside of tasks all ranks do the same, so an error names a rank that fails by itself.
Message finish(Barrier& barrier, bool names_rank = true) {
  RankStatus outcome = barrier.finish();
  job->bytes_in_use = outcome.bytes_in_use;
  if (!outcome.failure) {
    run_deferred();
    return std::move(outcome.payload);
  }
  job->failure = exception_for(outcome, barrier.own_exception(), names_rank);
  job->failure_depth = outcome.depth;
  std::rethrow_exception(job->failure);
}

Message synchronize(std::string_view subject, std::string_view facts, Message payload = {}) {
  Barrier barrier = new_barrier(subject, facts, std::move(payload));
  return finish(barrier);
}

class NestedScope {
 public:
  NestedScope() { ++job->depth; }
  ~NestedScope() {
    if (job->failure_depth >= job->depth) job->failure = nullptr;
    --job->depth;
  }
  NestedScope(const NestedScope&) = delete;
  NestedScope& operator=(const NestedScope&) = delete;
};

}  // namespace

Job::Job(std::unique_ptr<Transport> transport) { job = new State(std::move(transport)); }

Job::~Job() {
  const std::vector<std::function<void()>> deferred = std::move(job->deferred);
  delete std::exchange(job, nullptr);  // This waits for the other ranks.
  for (const auto& action : deferred) action();
}

bool Job::is_running() { return job != nullptr; }

LocalScope::LocalScope() { ++local_depth; }
LocalScope::~LocalScope() { --local_depth; }

CollectiveScope::CollectiveScope() { --local_depth; }
CollectiveScope::~CollectiveScope() { ++local_depth; }

int rank_count() {
  return job == nullptr || local_depth > 0 || TaskScope::is_active() ? 1
                                                                     : job->channel.rank_count();
}

int rank_number() { return is_collective() ? job->channel.rank() : 0; }

void run_collectively(const std::function<void()>& work) {
  if (!is_collective()) return work();
  const NestedScope nested;
  std::exception_ptr exception;
  try {
    work();
  } catch (...) {
    exception = std::current_exception();
  }
  Barrier barrier = new_barrier("where the program has got to", {});
  if (exception) barrier.fail(exception);
  finish(barrier);
}

bool must_abort_run() { return job != nullptr && job->failure; }

void agree_on(std::string_view subject, std::string_view facts) {
  if (is_collective()) synchronize(subject, facts);
}

void run_once(const std::function<void()>& work) {
  if (!is_collective()) return work();
  agree_on("where the program has got to", "on the first rank");
  run_collectively([&] {
    if (!is_root_rank()) return;
    const LocalScope local;
    work();
  });
}

Message broadcast(std::string_view subject, Message message) {
  if (!is_collective()) return message;
  // A long payload is cheaper to all-reduce than for the root to send to each rank.
  constexpr std::size_t most_inline_words = 512;
  const std::size_t own_count = is_root_rank() ? message.words().size() : 0;
  Message payload = Message().put(own_count);
  if (own_count > 0 && own_count <= most_inline_words) payload.put_rest_of(message);
  payload = synchronize(subject, {}, std::move(payload));
  const auto count = payload.take<std::size_t>();
  if (count <= most_inline_words) return Message().put_rest_of(payload);
  if (!is_root_rank()) message.words().assign(count, 0);
  all_reduce_sum(std::as_writable_bytes(std::span(message.words())));
  return message;
}

void all_reduce_sum(std::span<std::byte> bytes) {
  if (!is_collective()) return;
  // After this barrier no rank can fail before the call to MPI, which would hang the rest.
  agree_on("the size of a result", std::to_string(bytes.size()));
  job->channel.all_reduce_sum(bytes);
}

std::vector<Index> sum_over_earlier_processes(std::span<const Index> counts) {
  if (!is_collective()) return {};
  agree_on("the size of a table", std::to_string(counts.size()));
  std::vector<Index> sums(counts.begin(), counts.end());
  job->channel.exclusive_sum(sums);
  return sums;
}

Index common_bytes_in_use() { return is_collective() ? job->bytes_in_use : buffer_bytes_in_use(); }

bool fits_in_memory_everywhere(Index bytes) {
  if (!is_collective()) return fits_in_memory(bytes);
  const auto has_room = [&] { return fits_in_memory(bytes, job->bytes_in_use); };
  if (!has_room()) agree_on("where to keep a result", std::to_string(bytes));
  if (!has_room()) return false;
  job->bytes_in_use += bytes;
  return true;
}

void run_until_barrier(const std::function<void(Barrier&)>& work, Barrier::Receiver receiver) {
  const NestedScope nested;
  Barrier barrier = new_barrier("shared work", {}, {}, std::move(receiver));
  const LocalScope local;
  barrier.work([&] { work(barrier); });
  finish(barrier, false);
}

void after_next_barrier(std::function<void()> action) {
  if (job == nullptr) return action();
  const std::lock_guard lock(job->deferred_mutex);
  job->deferred.push_back(std::move(action));
}

}  // namespace ndc::parallel
