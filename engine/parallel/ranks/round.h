#pragma once

#include <atomic>
#include <exception>
#include <functional>

#include "engine/base/error.h"
#include "engine/parallel/ranks/post.h"

namespace ndc {

/// What a rank says at the end of a Round, and what all then hear.
struct Statement {
  std::size_t purpose = 0;  ///< A hash, which must be the same on all ranks.
  Index bytes_in_use = 0;   ///< All hear the largest.
  /// How many calls of together() it is within. All hear that of the outermost failure.
  int depth = 0;
  std::optional<Error> failure = {};
  int failed_rank = 0;  ///< Of those that failed as far out, the first.
  Message news = {};    ///< All hear the first rank's.
};

/// The one way in which ranks wait for each other. Each does its work, if there is any, and
/// reports to the first, which answers when all have.
///
/// Any round ends any other, so a rank that has failed needs no knowledge of what the others are
/// waiting for. Nor can it hang a job that the ranks have come to different rounds: that is an
/// error.
class Round {
 public:
  /// How the first rank takes what tasks send while they run. It does so on one thread.
  struct Intake {
    /// Whose result is next, or nothing once all are in.
    std::function<std::optional<int>()> next_sender = {};
    std::function<void(Message&)> take_result = {};
    /// For deliver(). What it gives, if anything, is the answer to ask().
    std::function<std::optional<Index>(Message&)> take_delivery = {};
  };

  /// `subject` says what the ranks disagree on, if they do.
  Round(Post& post, std::string_view subject, Statement own, Intake intake);

  /// Cancels the work, through interrupt_requested, when any rank fails.
  void work(const std::function<void()>& work);

  /// Work, and only that, may call these.
  void send_result(Message message) { post_.send_paced(0, Post::Tag::result, std::move(message)); }
  void deliver(const Message& message);
  Index ask(const Message& message);

  /// Waits for all ranks.
  Statement finish();

  /// For a failure before the round.
  void fail(std::exception_ptr exception);
  const std::exception_ptr& own_exception() const { return exception_; }

 private:
  enum class Kind : std::uint8_t { delivery, alarm, statement, stop, answer };

  /// False if there was nothing to do.
  bool attend();
  bool attend_as_first();
  bool take_result();
  void hear(int from, Statement statement);
  void stop_all();

  Post& post_;
  std::string_view subject_;
  Statement own_;
  Intake intake_;
  std::mutex mutex_;
  std::exception_ptr exception_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<Index> answer_;

  Statement verdict_;
  int heard_ = 0;
  std::optional<int> dissenter_;
};

}  // namespace ndc
