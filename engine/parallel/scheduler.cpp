#include "engine/parallel/scheduler.h"

#include <algorithm>
#include <map>

#include "engine/parallel/ranks/collective.h"
#include "engine/parallel/ranks/job.h"

namespace ndc::parallel {
namespace {

/// Whether this many tasks would keep all ranks about equally busy.
bool divides_evenly(Index count) {
  return count % rank_count() == 0 || count >= 4 * Index{rank_count()};
}

void run_partitioned_in_units(Index count, Index unit,
                              const std::function<void(const Partition&)>& work) {
  const Partition own = Partition::balanced(count, unit, rank_count(), rank_number());
  if (!is_collective()) return work(own);
  run_with_inboxes(formatted("{} {}", count, unit), [&](Barrier& /*barrier*/) { work(own); });
}

using Produce = std::function<void(Index, std::byte*)>;
using Consume = std::function<void(Index, Buffer&)>;

/// `task_at` gives the task at each position in the order.
template <class TaskAt>
void fold_locally(const Workers& workers, Index count, TaskAt task_at, Index result_bytes,
                  const Produce& produce, const Consume& consume) {
  std::vector<Buffer> results(workers.slots());
  run_tasks_in_order(
      workers, count,
      [&](Index position, int slot) {
        if (results[slot].size() == 0) results[slot] = Buffer(result_bytes);
        produce(task_at(position), results[slot].data());
      },
      [&](Index position, int slot) { consume(task_at(position), results[slot]); });
}

/// Tasks go to the ranks round-robin, so that the root can consume each result soon after it is
/// made.
void fold_on_root(const Workers& workers, const Series& series, const std::string& facts,
                  const Produce& produce, const Consume& consume) {
  const Index count = series.count * series.length;
  const Partition partition(count, series.unit, rank_count(), rank_number());
  Index next = 0;
  Buffer arriving;
  Index arrived = 0;
  const auto next_sender = [&] {
    return next < count ? std::optional(partition.owner_of(next)) : std::nullopt;
  };
  const auto take_piece = [&](Message& message) {
    if (arriving.size() == 0) arriving = Buffer(series.result_bytes);
    const std::span<const std::byte> piece = message.take_bytes();
    std::copy(piece.begin(), piece.end(), arriving.data() + arrived);
    arrived = (arrived + std::ssize(piece)) % series.result_bytes;
    if (arrived == 0) consume(next++, arriving);
  };
  run_with_inboxes(
      facts,
      [&](Barrier& barrier) {
        const auto send_pieces = [&](Index /*task*/, const Buffer& result) {
          for (Index done = 0; done < series.result_bytes; done += mebibyte) {
            const std::size_t size = std::min(mebibyte, series.result_bytes - done);
            barrier.send_result(std::move(Message().put_bytes({result.data() + done, size})));
          }
        };
        fold_locally(
            workers, partition.size(), [&](Index position) { return partition[position]; },
            series.result_bytes, produce, send_pieces);
      },
      {next_sender, take_piece});
}

}  // namespace

void run_partitioned(Index count, const std::function<void(const Partition&)>& work) {
  run_partitioned_in_units(count, 1, work);
}

void run_nested_tasks(Index count, const std::function<void(Index)>& task) {
  if (!divides_evenly(count)) {
    // All ranks work on each task.
    for (Index number = 0; number < count; ++number) task(number);
    return;
  }
  run_partitioned(count, [&](const Partition& partition) {
    for (Index own = 0; own < partition.size(); ++own) task(partition[own]);
  });
}

void run_independent_tasks(const Workers& workers, Index count,
                           const std::function<void(Index)>& task, Index unit) {
  run_partitioned_in_units(count, unit, [&](const Partition& partition) {
    run_tasks(workers, partition.size(), [&](Index own) { task(partition[own]); });
  });
}

void fold_tasks(const Workers& workers, const Series& series, const Produce& produce,
                const Consume& consume) {
  const Index length = series.length;
  if (is_collective() && (series.count == 1 || (length > 1 && !divides_evenly(series.count)))) {
    const std::string facts =
        formatted("{} {} {} {}", series.count, length, series.result_bytes, series.unit);
    return fold_on_root(workers, series, facts, produce, consume);
  }
  run_partitioned(series.count, [&](const Partition& partition) {
    const auto task_at = [&](Index position) {
      return partition[position / length] * length + position % length;
    };
    fold_locally(workers, partition.size() * length, task_at, series.result_bytes, produce,
                 consume);
  });
}

void run_dynamic_tasks(Index count, const std::function<Message(Index)>& task,
                       const std::function<void(Index, Message&)>& take) {
  if (!is_collective()) {
    for (Index number = 0; number < count; ++number) {
      Message result = task(number);
      take(number, result);
    }
    return;
  }
  agree_on("how to divide the work", std::to_string(count));
  const Index first_own = rank_number();
  Index next_task = rank_count();
  Index taken = 0;
  std::map<Index, Message> waiting;
  const auto take_result = [&](Message& message) {
    const auto number = message.take<Index>();
    waiting[number] = std::move(message);
    for (; waiting.contains(taken); ++taken) take(taken, waiting.extract(taken).mapped());
    return next_task++;
  };
  run_until_barrier(
      [&](Barrier& barrier) {
        for (Index number = first_own; number < count;)
          number = barrier.ask(Message().put(number).put_rest_of(task(number)));
      },
      {.take_delivery = take_result});
}

bool may_fork() { return !Job::is_running(); }

std::vector<Interval> own_segments(Index count, Index segments) {
  const Index length = ceil_div(count, rank_count() * segments);
  std::vector<Interval> own;
  for (Index number = 0; number < segments; ++number) {
    const Index start = std::min((rank_number() * segments + number) * length, count);
    own.push_back({start, std::min(length, count - start)});
  }
  return own;
}

void run_segment_tasks(const Workers& workers, Index segments,
                       const std::function<void(Index)>& task) {
  run_partitioned(rank_count(),
                  [&](const Partition& /*own*/) { run_tasks(workers, segments, task); });
}

void sum_over_processes(std::span<Index> counts) { all_reduce_sum(std::as_writable_bytes(counts)); }

Message compute_once(std::string_view subject, const std::function<Message()>& compute) {
  Message result;
  run_once([&] { result = compute(); });
  return broadcast(subject, std::move(result));
}

Message all_gather_bytes(std::span<const std::byte> value) {
  std::vector<std::byte> all(rank_count() * value.size());
  std::copy(value.begin(), value.end(), all.data() + rank_number() * value.size());
  all_reduce_sum(all);
  return Message().put_list(all);
}

}  // namespace ndc::parallel
