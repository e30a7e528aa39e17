#pragma once

#include <atomic>
#include <exception>
#include <functional>

#include "engine/base/error.h"
#include "engine/parallel/ranks/channel.h"

namespace ndc::parallel {

/// What each rank reports at a Barrier. The root merges these, and sends the result to all.
struct RankStatus {
  std::size_t step_hash = 0;  ///< A hash, which must be the same on all ranks.
  Index bytes_in_use = 0;     ///< Merged as the maximum.
  /// The nesting depth of run_collectively(). Merged as that of the outermost failure.
  int depth = 0;
  std::optional<Error> failure = {};
  int failed_rank = 0;   ///< The lowest rank that failed at that depth.
  Message payload = {};  ///< Only the root's is kept.
};

/// The only way in which ranks wait for each other. Each does its work, if there is any, and
/// reports to the root rank, which answers when all have.
///
/// Any barrier matches any other, so a rank that has failed need not know what the others are
/// waiting for. If ranks arrive at different barriers, that is an error rather than a hang.
class Barrier {
 public:
  /// How the root rank receives what tasks send while they run. It does so on one thread.
  struct Receiver {
    /// Whose result is next, or nothing once all are in.
    std::function<std::optional<int>()> next_sender = {};
    std::function<void(Message&)> take_result = {};
    /// For deliver(). What it gives, if anything, is the answer to ask().
    std::function<std::optional<Index>(Message&)> take_delivery = {};
  };

  /// `subject` says what the ranks disagree on, if they do.
  Barrier(Channel& channel, std::string_view subject, RankStatus own, Receiver receiver);

  /// Cancels the work, through interrupt_requested, when any rank fails.
  void work(const std::function<void()>& work);

  /// Only the function given to work() may call these.
  void send_result(Message message) {
    channel_.send_with_backpressure(0, Channel::Tag::result, std::move(message));
  }
  void deliver(const Message& message);
  Index ask(const Message& message);

  /// Waits for all ranks.
  RankStatus finish();

  /// For a failure before the round.
  void fail(std::exception_ptr exception);
  const std::exception_ptr& own_exception() const { return exception_; }

 private:
  enum class Kind : std::uint8_t { delivery, abort, status, stop, answer };

  /// Handles incoming messages. False if there were none.
  bool poll_once();
  bool poll_as_root();
  bool take_result();
  void merge_status(int from, RankStatus status);
  void stop_all();

  Channel& channel_;
  std::string_view subject_;
  RankStatus own_;
  Receiver receiver_;
  std::mutex mutex_;
  std::exception_ptr exception_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<Index> answer_;

  RankStatus outcome_;
  int arrived_ = 0;
  std::optional<int> mismatched_rank_;
};

}  // namespace ndc::parallel
