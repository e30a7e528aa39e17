#include "engine/parallel/ranks/round.h"

#include <condition_variable>
#include <limits>
#include <thread>

#include "engine/base/interrupt.h"
#include "engine/parallel/ranks/failure.h"
#include "engine/storage/scratch.h"

namespace ndc {
namespace {

using Tag = Post::Tag;

constexpr Index no_answer = std::numeric_limits<Index>::min();

void put_statement(Message& message, const Statement& statement) {
  message.put(statement.purpose).put(statement.bytes_in_use).put(statement.depth);
  message.put(statement.failed_rank).put(statement.failure.has_value());
  if (statement.failure) put_error(message, *statement.failure);
  message.put_rest_of(statement.news);
}

Statement take_statement(Message& message) {
  Statement statement{message.take<std::size_t>(), message.take<Index>(), message.take<int>()};
  statement.failed_rank = message.take<int>();
  if (message.take<bool>()) statement.failure = take_error(message);
  statement.news.put_rest_of(message);
  return statement;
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

Round::Round(Post& post, std::string_view subject, Statement own, Intake intake)
    : post_(post),
      subject_(subject),
      own_(std::move(own)),
      intake_(std::move(intake)),
      answer_(no_answer) {}

void Round::fail(std::exception_ptr exception) {
  const std::lock_guard lock(mutex_);
  if (!exception_) exception_ = std::move(exception);
  has_failed_ = true;
}

void Round::work(const std::function<void()>& work) {
  const std::jthread attendant([this](const std::stop_token& token) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any wake;
    while (!token.stop_requested()) {
      if (attend()) continue;
      const std::chrono::microseconds pause(post_.is_laden() ? 50 : 1000);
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
    // The statement must wait until this rank's results have been taken.
    post_.send(0, Tag::report, Message().put(Kind::alarm));
  }
}

void Round::deliver(const Message& message) {
  post_.send_paced(0, Tag::report, std::move(Message().put(Kind::delivery).put_rest_of(message)));
}

Index Round::ask(const Message& message) {
  deliver(message);
  for (const Patience patience; answer_ == no_answer; patience.pause()) throw_if_interrupted();
  return answer_.exchange(no_answer);
}

void Round::stop_all() {
  if (is_stopped_.exchange(true)) return;
  interrupt_requested = true;
  for (int rank = 1; rank < post_.rank_count(); ++rank)
    post_.send(rank, Tag::order, Message().put(Kind::stop));
}

bool Round::attend() {
  if (post_.rank() == 0) {
    try {
      return attend_as_first();
    } catch (const Interrupted&) {
      if (!is_stopped_) fail(std::current_exception());
    } catch (...) {
      fail(std::current_exception());
    }
    return true;
  }
  std::optional<Post::Letter> letter = post_.poll(0, Tag::order);
  if (!letter) return false;
  const auto kind = letter->message.take<Kind>();
  if (kind == Kind::answer) answer_ = letter->message.take<Index>();
  if (kind == Kind::stop) interrupt_requested = is_stopped_ = true;
  if (kind == Kind::statement) {
    verdict_ = take_statement(letter->message);
    heard_ = post_.rank_count();
  }
  return true;
}

bool Round::take_result() {
  // Once the work is stopped, what is sent is only cleared away.
  const std::optional<int> sender = is_stopped_           ? Wire::anyone
                                    : intake_.next_sender ? intake_.next_sender()
                                                          : std::nullopt;
  std::optional<Post::Letter> result = sender ? post_.poll(*sender, Tag::result) : std::nullopt;
  if (result && !is_stopped_) intake_.take_result(result->message);
  return result.has_value();
}

bool Round::attend_as_first() {
  if (has_failed_) stop_all();
  // Results come in floods, and a poll that finds no report costs more than taking one.
  constexpr int most_results_at_once = 64;
  int results = 0;
  while (results < most_results_at_once && take_result()) ++results;

  std::optional<Post::Letter> report = post_.poll(Wire::anyone, Tag::report);
  if (!report) return results > 0;
  const auto kind = report->message.take<Kind>();
  if (kind == Kind::alarm) stop_all();
  if (kind == Kind::statement) hear(report->from, take_statement(report->message));
  if (kind != Kind::delivery || is_stopped_) return true;
  if (const std::optional<Index> answer = intake_.take_delivery(report->message)) {
    if (report->from == 0) answer_ = *answer;
    if (report->from > 0)
      post_.send(report->from, Tag::order, Message().put(Kind::answer).put(*answer));
  }
  return true;
}

void Round::hear(int from, Statement statement) {
  ++heard_;
  verdict_.bytes_in_use = std::max(verdict_.bytes_in_use, statement.bytes_in_use);
  if (statement.purpose != own_.purpose || statement.depth != own_.depth)
    dissenter_ = std::min(from, dissenter_.value_or(from));
  if (!statement.failure) return;
  stop_all();
  if (verdict_.failure &&
      std::pair(verdict_.depth, verdict_.failed_rank) < std::pair(statement.depth, from))
    return;
  verdict_.failure = std::move(statement.failure);
  verdict_.depth = statement.depth;
  verdict_.failed_rank = from;
}

Statement Round::finish() {
  const auto attend_until = [&](const auto& is_over) {
    for (Patience patience; !is_over();) attend() ? patience.renew() : patience.pause();
  };
  const auto has_sent_all = [&] { return post_.has_sent_all(); };
  attend_until(has_sent_all);
  if (post_.rank() > 0) {
    if (exception_) own_.failure = as_error(exception_);
    Message message;
    put_statement(message.put(Kind::statement), own_);
    post_.send(0, Tag::report, std::move(message));
    attend_until([&] { return heard_ > 0 && has_sent_all(); });
  } else {
    attend_until([&] { return heard_ == post_.rank_count() - 1; });
    while (attend()) continue;  // Its own last reports.
    if (exception_) own_.failure = as_error(exception_);
    hear(0, own_);
    verdict_.news = own_.news;
    if (dissenter_ && !verdict_.failure) {
      verdict_.failure =
          Error("ranks 0 and {} disagree on {}", *dissenter_, subject_)
              .hint(
                  "all ranks must run the same ndc on the same files, which nothing else changes");
      verdict_.failed_rank = Wire::anyone;
    }
    Message message;
    put_statement(message.put(Kind::statement), verdict_);
    for (int rank = 1; rank < post_.rank_count(); ++rank) post_.send(rank, Tag::order, message);
    // Nothing may be taken now: it would belong to the next round.
    for (const Patience patience; !has_sent_all();) patience.pause();
  }
  if (is_stopped_) interrupt_requested = false;
  return std::move(verdict_);
}

}  // namespace ndc
