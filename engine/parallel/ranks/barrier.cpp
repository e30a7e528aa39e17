#include "engine/parallel/ranks/barrier.h"

#include <condition_variable>
#include <limits>
#include <thread>

#include "engine/base/interrupt.h"
#include "engine/parallel/ranks/failure.h"
#include "engine/storage/scratch.h"

namespace ndc::parallel {
namespace {

using Tag = Channel::Tag;

constexpr Index no_answer = std::numeric_limits<Index>::min();

void put_status(Message& message, const RankStatus& status) {
  message.put(status.step_hash).put(status.bytes_in_use).put(status.depth);
  message.put(status.failed_rank).put(status.failure.has_value());
  if (status.failure) put_error(message, *status.failure);
  message.put_rest_of(status.payload);
}

RankStatus take_status(Message& message) {
  RankStatus status{message.take<std::size_t>(), message.take<Index>(), message.take<int>()};
  status.failed_rank = message.take<int>();
  if (message.take<bool>()) status.failure = take_error(message);
  status.payload.put_rest_of(message);
  return status;
}

Error as_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& failure) {
    return error_for(failure);
  } catch (...) {
    return Error("a rank has left the program");
  }
}

}  // namespace

Barrier::Barrier(Channel& channel, std::string_view subject, RankStatus own, Receiver receiver)
    : channel_(channel),
      subject_(subject),
      own_(std::move(own)),
      receiver_(std::move(receiver)),
      answer_(no_answer) {}

void Barrier::fail(std::exception_ptr exception) {
  const std::lock_guard lock(mutex_);
  if (!exception_) exception_ = std::move(exception);
  has_failed_ = true;
}

void Barrier::work(const std::function<void()>& work) {
  const std::jthread poller([this](const std::stop_token& token) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any wake;
    while (!token.stop_requested()) {
      if (poll_once()) continue;
      const std::chrono::microseconds pause(channel_.has_large_sends() ? 50 : 1000);
      wake.wait_for(lock, token, pause, [] { return false; });
    }
    release_scratch();
  });
  try {
    work();
  } catch (const Interrupted&) {
    if (!is_stopped_) fail(std::current_exception());
  } catch (...) {
    fail(std::current_exception());
    // The status cannot be sent until this rank's results are received, so stop the others now.
    channel_.send(0, Tag::report, Message().put(Kind::abort));
  }
}

void Barrier::deliver(const Message& message) {
  channel_.send_with_backpressure(0, Tag::report,
                                  std::move(Message().put(Kind::delivery).put_rest_of(message)));
}

Index Barrier::ask(const Message& message) {
  deliver(message);
  for (const Backoff backoff; answer_ == no_answer; backoff.pause()) throw_if_interrupted();
  return answer_.exchange(no_answer);
}

void Barrier::stop_all() {
  if (is_stopped_.exchange(true)) return;
  interrupt_requested = true;
  for (int rank = 1; rank < channel_.rank_count(); ++rank)
    channel_.send(rank, Tag::command, Message().put(Kind::stop));
}

bool Barrier::poll_once() {
  if (channel_.rank() == 0) {
    try {
      return poll_as_root();
    } catch (const Interrupted&) {
      if (!is_stopped_) fail(std::current_exception());
    } catch (...) {
      fail(std::current_exception());
    }
    return true;
  }
  std::optional<Channel::Received> received = channel_.poll(0, Tag::command);
  if (!received) return false;
  const auto kind = received->message.take<Kind>();
  if (kind == Kind::answer) answer_ = received->message.take<Index>();
  if (kind == Kind::stop) interrupt_requested = is_stopped_ = true;
  if (kind == Kind::status) {
    outcome_ = take_status(received->message);
    arrived_ = channel_.rank_count();
  }
  return true;
}

bool Barrier::take_result() {
  // Once the work is stopped, results are received only to be discarded.
  const std::optional<int> sender = is_stopped_             ? Transport::any_rank
                                    : receiver_.next_sender ? receiver_.next_sender()
                                                            : std::nullopt;
  std::optional<Channel::Received> result =
      sender ? channel_.poll(*sender, Tag::result) : std::nullopt;
  if (result && !is_stopped_) receiver_.take_result(result->message);
  return result.has_value();
}

bool Barrier::poll_as_root() {
  if (has_failed_) stop_all();
  // Results come in bursts, and a poll that finds no report costs more than taking one.
  constexpr int most_results_at_once = 64;
  int results = 0;
  while (results < most_results_at_once && take_result()) ++results;

  std::optional<Channel::Received> report = channel_.poll(Transport::any_rank, Tag::report);
  if (!report) return results > 0;
  const auto kind = report->message.take<Kind>();
  if (kind == Kind::abort) stop_all();
  if (kind == Kind::status) merge_status(report->from, take_status(report->message));
  if (kind != Kind::delivery || is_stopped_) return true;
  if (const std::optional<Index> answer = receiver_.take_delivery(report->message)) {
    if (report->from == 0) answer_ = *answer;
    if (report->from > 0)
      channel_.send(report->from, Tag::command, Message().put(Kind::answer).put(*answer));
  }
  return true;
}

void Barrier::merge_status(int from, RankStatus status) {
  ++arrived_;
  outcome_.bytes_in_use = std::max(outcome_.bytes_in_use, status.bytes_in_use);
  if (status.step_hash != own_.step_hash || status.depth != own_.depth)
    mismatched_rank_ = std::min(from, mismatched_rank_.value_or(from));
  if (!status.failure) return;
  stop_all();
  if (outcome_.failure &&
      std::pair(outcome_.depth, outcome_.failed_rank) < std::pair(status.depth, from))
    return;
  outcome_.failure = std::move(status.failure);
  outcome_.depth = status.depth;
  outcome_.failed_rank = from;
}

RankStatus Barrier::finish() {
  const auto poll_until = [&](const auto& is_over) {
    for (Backoff backoff; !is_over();) poll_once() ? backoff.reset() : backoff.pause();
  };
  const auto has_sent_all = [&] { return channel_.has_sent_all(); };
  poll_until(has_sent_all);
  if (channel_.rank() > 0) {
    if (exception_) own_.failure = as_error(exception_);
    Message message;
    put_status(message.put(Kind::status), own_);
    channel_.send(0, Tag::report, std::move(message));
    poll_until([&] { return arrived_ > 0 && has_sent_all(); });
  } else {
    poll_until([&] { return arrived_ == channel_.rank_count() - 1; });
    while (poll_once()) continue;  // The root's last reports to itself.
    if (exception_) own_.failure = as_error(exception_);
    merge_status(0, own_);
    outcome_.payload = own_.payload;
    if (mismatched_rank_ && !outcome_.failure) {
      outcome_.failure =
          Error("ranks 0 and {} disagree on {}", *mismatched_rank_, subject_)
              .hint(
                  "all ranks must run the same ndc on the same files, which nothing else changes");
      outcome_.failed_rank = Transport::any_rank;
    }
    Message message;
    put_status(message.put(Kind::status), outcome_);
    for (int rank = 1; rank < channel_.rank_count(); ++rank)
      channel_.send(rank, Tag::command, message);
    // Nothing may be received now: it would belong to the next barrier.
    for (const Backoff backoff; !has_sent_all();) backoff.pause();
  }
  if (is_stopped_) interrupt_requested = false;
  return std::move(outcome_);
}

}  // namespace ndc::parallel
