#include "engine/parallel/ranks/channel.h"

#include <algorithm>
#include <thread>

namespace ndc::parallel {
namespace {

Index bytes_in(Message& message) {
  return std::ssize(message.words()) * Index{sizeof(Transport::Word)};
}

}  // namespace

void Channel::start(int to, Tag tag, Message message, bool awaits_receiver) {
  const std::lock_guard lock(mutex_);
  outbox_bytes_ += bytes_in(message);
  Outgoing& outgoing = outbox_.emplace_back(Outgoing{std::move(message), 0});
  const std::vector<Transport::Word>& words = outgoing.message.words();
  outgoing.request_id = transport_->start_sending(to, static_cast<int>(tag), words.data(),
                                                  static_cast<int>(words.size()), awaits_receiver);
}

void Channel::drop_completed() {
  while (!outbox_.empty() && transport_->is_sent(outbox_.front().request_id)) {
    outbox_bytes_ -= bytes_in(outbox_.front().message);
    outbox_.pop_front();
  }
}

void Channel::send_with_backpressure(int to, Tag tag, Message message) {
  const auto has_room = [&] {
    constexpr std::size_t most_messages = 256;
    const auto is_full = [&] {
      return outbox_.size() >= most_messages || outbox_bytes_ >= 8 * mebibyte;
    };
    const std::lock_guard lock(mutex_);
    // Where ranks outnumber cores, a call that finds nothing to do gives up the processor.
    if (is_full()) drop_completed();
    return !is_full();
  };
  for (const Backoff backoff; !has_room();) backoff.pause();
  start(to, tag, std::move(message), true);
}

bool Channel::has_sent_all() {
  const std::lock_guard lock(mutex_);
  drop_completed();
  return outbox_.empty();
}

bool Channel::has_large_sends() {
  const std::lock_guard lock(mutex_);
  drop_completed();
  return outbox_bytes_ > mebibyte;
}

std::optional<Channel::Received> Channel::poll(int from, Tag tag) {
  const std::lock_guard lock(mutex_);
  const std::optional<Transport::Arrival> arrival = transport_->probe(from, static_cast<int>(tag));
  if (!arrival) return std::nullopt;
  Received received{arrival->from, {}};
  received.message.words().resize(arrival->words);
  transport_->receive(*arrival, static_cast<int>(tag), received.message.words().data());
  return received;
}

void Channel::all_reduce_sum(std::span<std::byte> bytes) {
  const std::lock_guard lock(mutex_);
  // MPI takes as much memory again, outside the budget.
  constexpr std::size_t most_at_once = 4 * mebibyte;
  for (std::vector<Transport::Word> words; !bytes.empty();) {
    const std::size_t size = std::min(bytes.size(), most_at_once);
    words.assign(ceil_div(static_cast<Index>(size), sizeof(Transport::Word)), 0);
    std::memcpy(words.data(), bytes.data(), size);
    transport_->all_reduce_sum(words.data(), static_cast<int>(words.size()));
    std::memcpy(bytes.data(), words.data(), size);
    bytes = bytes.subspan(size);
  }
}

void Channel::exclusive_sum(std::span<Index> numbers) {
  const std::lock_guard lock(mutex_);
  transport_->exclusive_sum(reinterpret_cast<Transport::Word*>(numbers.data()),
                            static_cast<int>(numbers.size()));
  if (rank() == 0) std::fill(numbers.begin(), numbers.end(), 0);
}

void Backoff::pause() const {
  using std::chrono::microseconds;
  const auto waited =
      std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now() - start_);
  if (waited < microseconds(200)) return std::this_thread::yield();
  std::this_thread::sleep_for(std::min(waited / 8, microseconds(1000)));
}

}  // namespace ndc::parallel
