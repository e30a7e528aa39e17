#pragma once

#include <optional>

#include "engine/base/message.h"
#include "engine/parallel/workers.h"
#include "engine/storage/buffer.h"

// How work is divided among ranks, and its results merged. With one rank, these only run the tasks.
// Otherwise each rank is alone while it works, its warnings go to the first, and a failure stops
// all and is thrown on all.

namespace ndc {

/// The tasks that are this rank's: runs of them, dealt in turn.
class Share {
 public:
  /// No run parts the `unit` tasks from one multiple of it to the next.
  explicit Share(Index count, Index unit = 1);

  /// With runs of just that length.
  static Share in_runs(Index count, Index run);

  /// Whether so many tasks would keep all ranks about equally busy.
  static bool is_even(Index count);

  Index size() const;
  Index operator[](Index own) const { return (own / run_ * ranks_ + rank_) * run_ + own % run_; }
  int owner_of(Index task) const { return static_cast<int>(task / run_ % ranks_); }

 private:
  Index count_;
  Index ranks_;
  Index rank_;
  Index run_;
};

/// Runs `work` for this rank's share of `count` parts.
void work_on_share(Index count, Index unit, const std::function<void(const Share&)>& work);

/// As run_tasks().
void share_tasks(const Workers& workers, Index count, const std::function<void(Index)>& task,
                 Index unit = 1);

/// Tasks whose results are merged in order within each of several series.
struct Series {
  Index count;
  Index length;
  Index result_bytes;
  Index unit = 1;  ///< So many neighbours read the same chunks.
};

/// `produce` fills a task's result, and `consume` takes each, one at a time, and may keep its
/// buffer. All the results of a series are consumed on one rank, and a lone series on the first.
void fold_tasks(const Workers& workers, const Series& series,
                const std::function<void(Index task, std::byte* result)>& produce,
                const std::function<void(Index task, Buffer& result)>& consume);

/// Each rank takes another task whenever it is free. The first rank takes what they give, in order.
void deal_tasks(Index count, const std::function<Message(Index)>& task,
                const std::function<void(Index, Message&)>& take);

/// A way for tasks to send to the first rank, which has taken everything when they end. All ranks
/// make it in step.
class Channel {
 public:
  explicit Channel(std::function<void(Message&)> take);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  void send(const Message& message) const;

 private:
  std::function<void(Message&)> take_;
  std::size_t number_;
};

}  // namespace ndc
