#include "engine/parallel/ranks/post.h"

#include <algorithm>
#include <thread>

#include "engine/base/settings.h"

namespace ndc {
namespace {

Index bytes_in(Message& message) { return std::ssize(message.words()) * Index{sizeof(Wire::Word)}; }

}  // namespace

void Post::start(int to, Tag tag, Message message, bool awaits_receiver) {
  const std::lock_guard lock(mutex_);
  outbox_bytes_ += bytes_in(message);
  Outgoing& outgoing = outbox_.emplace_back(Outgoing{std::move(message), 0});
  const std::vector<Wire::Word>& words = outgoing.message.words();
  outgoing.ticket = wire_->start_sending(to, static_cast<int>(tag), words.data(),
                                         static_cast<int>(words.size()), awaits_receiver);
}

void Post::forget_sent() {
  while (!outbox_.empty() && wire_->is_sent(outbox_.front().ticket)) {
    outbox_bytes_ -= bytes_in(outbox_.front().message);
    outbox_.pop_front();
  }
}

void Post::send_paced(int to, Tag tag, Message message) {
  const auto has_room = [&] {
    constexpr std::size_t most_messages = 256;
    const auto is_full = [&] {
      return outbox_.size() >= most_messages || outbox_bytes_ >= 8 * mebibyte;
    };
    const std::lock_guard lock(mutex_);
    // Where ranks outnumber cores, a call that finds nothing to do gives up the processor.
    if (is_full()) forget_sent();
    return !is_full();
  };
  for (const Patience patience; !has_room();) patience.pause();
  start(to, tag, std::move(message), true);
}

bool Post::has_sent_all() {
  const std::lock_guard lock(mutex_);
  forget_sent();
  return outbox_.empty();
}

bool Post::is_laden() {
  const std::lock_guard lock(mutex_);
  forget_sent();
  return outbox_bytes_ > mebibyte;
}

std::optional<Post::Letter> Post::poll(int from, Tag tag) {
  const std::lock_guard lock(mutex_);
  const std::optional<Wire::Arrival> arrival = wire_->probe(from, static_cast<int>(tag));
  if (!arrival) return std::nullopt;
  Letter letter{arrival->from, {}};
  letter.message.words().resize(arrival->words);
  wire_->receive(*arrival, static_cast<int>(tag), letter.message.words().data());
  return letter;
}

void Post::add_up(std::span<std::byte> bytes) {
  const std::lock_guard lock(mutex_);
  // MPI takes as much memory again, outside the budget.
  constexpr std::size_t most_at_once = 4 * mebibyte;
  for (std::vector<Wire::Word> words; !bytes.empty();) {
    const std::size_t size = std::min(bytes.size(), most_at_once);
    words.assign(ceil_div(static_cast<Index>(size), sizeof(Wire::Word)), 0);
    std::memcpy(words.data(), bytes.data(), size);
    wire_->add_up(words.data(), static_cast<int>(words.size()));
    std::memcpy(bytes.data(), words.data(), size);
    bytes = bytes.subspan(size);
  }
}

void Post::add_up_earlier(std::span<Index> numbers) {
  const std::lock_guard lock(mutex_);
  wire_->add_up_earlier(reinterpret_cast<Wire::Word*>(numbers.data()),
                        static_cast<int>(numbers.size()));
  if (rank() == 0) std::fill(numbers.begin(), numbers.end(), 0);
}

void Patience::pause() const {
  using std::chrono::microseconds;
  const auto waited =
      std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now() - start_);
  if (waited < microseconds(200)) return std::this_thread::yield();
  std::this_thread::sleep_for(std::min(waited / 8, microseconds(1000)));
}

}  // namespace ndc
