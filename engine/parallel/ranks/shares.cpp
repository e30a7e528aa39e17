#include "engine/parallel/ranks/shares.h"

#include <algorithm>
#include <map>

#include "engine/base/warnings.h"
#include "engine/parallel/ranks/failure.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/meeting.h"

namespace ndc {
namespace {

std::vector<const std::function<void(Message&)>*> channels;
Round* current_round = nullptr;

void show_warning(Message& message) {
  const Error warning = take_error(message);
  if (warning.span().script == nullptr) return advise(warning);
  warn(warning.span(), [&] { return Error(warning); });
}

/// `facts` has all that decides who does what.
void work_with_channels(const std::string& facts, const std::function<void(Round&)>& work,
                        Round::Intake intake = {}) {
  agree_on("how to divide the work", facts);
  const Channel warnings(show_warning);
  std::optional<WarningHandler> forwarding;
  if (!is_first_rank()) {
    forwarding.emplace(WarningHandler::current_mode(), [&](const Error& warning) {
      Message message;
      put_error(message, warning);
      warnings.send(message);
    });
  }
  intake.take_delivery = [](Message& message) {
    (*channels.at(message.take<std::size_t>()))(message);
    return std::nullopt;
  };
  work_in_round([&](Round& round) { work(*(current_round = &round)); }, std::move(intake));
}

using Produce = std::function<void(Index, std::byte*)>;
using Consume = std::function<void(Index, Buffer&)>;

/// `task_at` gives the task that comes at each turn.
template <class TaskAt>
void fold_here(const Workers& workers, Index count, TaskAt task_at, Index result_bytes,
               const Produce& produce, const Consume& consume) {
  std::vector<Buffer> results(workers.slots());
  run_tasks_in_order(
      workers, count,
      [&](Index turn, int slot) {
        if (results[slot].size() == 0) results[slot] = Buffer(result_bytes);
        produce(task_at(turn), results[slot].data());
      },
      [&](Index turn, int slot) { consume(task_at(turn), results[slot]); });
}

/// The ranks take turns, so that the first can consume each result soon after it is made.
void fold_on_first_rank(const Workers& workers, const Series& series, const std::string& facts,
                        const Produce& produce, const Consume& consume) {
  const Index count = series.count * series.length;
  const Share share = Share::in_runs(count, series.unit);
  Index next = 0;
  Buffer arriving;
  Index arrived = 0;
  const auto next_sender = [&] {
    return next < count ? std::optional(share.owner_of(next)) : std::nullopt;
  };
  const auto take_piece = [&](Message& message) {
    if (arriving.size() == 0) arriving = Buffer(series.result_bytes);
    const std::span<const std::byte> piece = message.take_bytes();
    std::copy(piece.begin(), piece.end(), arriving.data() + arrived);
    arrived = (arrived + std::ssize(piece)) % series.result_bytes;
    if (arrived == 0) consume(next++, arriving);
  };
  work_with_channels(
      facts,
      [&](Round& round) {
        const auto send_pieces = [&](Index /*task*/, const Buffer& result) {
          for (Index done = 0; done < series.result_bytes; done += mebibyte) {
            const std::size_t size = std::min(mebibyte, series.result_bytes - done);
            round.send_result(std::move(Message().put_bytes({result.data() + done, size})));
          }
        };
        fold_here(
            workers, share.size(), [&](Index turn) { return share[turn]; }, series.result_bytes,
            produce, send_pieces);
      },
      {next_sender, take_piece});
}

}  // namespace

Share::Share(Index count, Index unit) : count_(count), ranks_(rank_count()), rank_(rank_number()) {
  // Long runs make long reads, and several even out parts of an array that differ in cost.
  constexpr Index runs_for_each = 16;
  run_ = std::max<Index>(count / unit / ranks_ / runs_for_each, 1) * unit;
}

Share Share::in_runs(Index count, Index run) {
  Share share(count);
  share.run_ = run;
  return share;
}

bool Share::is_even(Index count) {
  return count % rank_count() == 0 || count >= 4 * Index{rank_count()};
}

Index Share::size() const {
  const Index cycle = run_ * ranks_;
  return count_ / cycle * run_ + std::clamp<Index>(count_ % cycle - rank_ * run_, 0, run_);
}

void work_on_share(Index count, Index unit, const std::function<void(const Share&)>& work) {
  const Share share(count, unit);
  if (!is_collective()) return work(share);
  work_with_channels(formatted("{} {}", count, unit), [&](Round& /*round*/) { work(share); });
}

void share_tasks(const Workers& workers, Index count, const std::function<void(Index)>& task,
                 Index unit) {
  work_on_share(count, unit, [&](const Share& share) {
    run_tasks(workers, share.size(), [&](Index own) { task(share[own]); });
  });
}

void fold_tasks(const Workers& workers, const Series& series, const Produce& produce,
                const Consume& consume) {
  const Index length = series.length;
  if (is_collective() && (series.count == 1 || (length > 1 && !Share::is_even(series.count)))) {
    const std::string facts =
        formatted("{} {} {} {}", series.count, length, series.result_bytes, series.unit);
    return fold_on_first_rank(workers, series, facts, produce, consume);
  }
  work_on_share(series.count, 1, [&](const Share& share) {
    const auto task_at = [&](Index turn) { return share[turn / length] * length + turn % length; };
    fold_here(workers, share.size() * length, task_at, series.result_bytes, produce, consume);
  });
}

void deal_tasks(Index count, const std::function<Message(Index)>& task,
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
  Index dealt = rank_count();
  Index taken = 0;
  std::map<Index, Message> waiting;
  const auto take_result = [&](Message& message) {
    const auto number = message.take<Index>();
    waiting[number] = std::move(message);
    for (; waiting.contains(taken); ++taken) take(taken, waiting.extract(taken).mapped());
    return dealt++;
  };
  work_in_round(
      [&](Round& round) {
        for (Index number = first_own; number < count;)
          number = round.ask(Message().put(number).put_rest_of(task(number)));
      },
      {.take_delivery = take_result});
}

Channel::Channel(std::function<void(Message&)> take)
    : take_(std::move(take)),
      number_(std::find(channels.begin(), channels.end(), nullptr) - channels.begin()) {
  channels.resize(std::max(channels.size(), number_ + 1));
  channels[number_] = &take_;
}

Channel::~Channel() { channels[number_] = nullptr; }

void Channel::send(const Message& message) const {
  current_round->deliver(Message().put(number_).put_rest_of(message));
}

}  // namespace ndc
