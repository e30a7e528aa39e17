#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <mutex>

#include "engine/base/message.h"
#include "engine/parallel/ranks/wire.h"

namespace ndc {

/// Messages between ranks, for any thread. Nothing here blocks inside MPI for want of a message:
/// that would spin, on a core that has tiles to compute.
class Post {
 public:
  enum class Tag : std::uint8_t {
    result,  ///< Of a task, for the first rank to take in its turn.
    report,  ///< Anything else for the first rank.
    order,   ///< From the first rank.
  };

  struct Letter {
    int from;
    Message message;
  };

  explicit Post(std::unique_ptr<Wire> wire) : wire_(std::move(wire)) {}

  int rank() const { return wire_->rank(); }
  int rank_count() const { return wire_->rank_count(); }

  /// Returns at once.
  void send(int to, Tag tag, Message message) { start(to, tag, std::move(message), false); }

  /// Waits while much of what was sent so has not been taken, which bounds memory on both sides.
  void send_paced(int to, Tag tag, Message message);

  bool has_sent_all();

  /// Whether large messages are on their way, which may move only while MPI is being called.
  bool is_laden();

  std::optional<Letter> poll(int from, Tag tag);

  /// As in Wire, for any number of bytes.
  void add_up(std::span<std::byte> bytes);
  void add_up_earlier(std::span<Index> numbers);

 private:
  struct Outgoing {
    Message message;
    int ticket;
  };

  void start(int to, Tag tag, Message message, bool awaits_receiver);
  void forget_sent();

  std::unique_ptr<Wire> wire_;
  std::mutex mutex_;
  std::list<Outgoing> outbox_;
  Index outbox_bytes_ = 0;
};

/// The pauses of a thread that polls, and has nothing else to do: short at first, and then long
/// enough to cost next to nothing.
class Patience {
 public:
  void pause() const;
  void renew() { start_ = std::chrono::steady_clock::now(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ndc
