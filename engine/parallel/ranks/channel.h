#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <mutex>

#include "engine/base/message.h"
#include "engine/parallel/ranks/transport.h"

namespace ndc::parallel {

/// Messages between ranks, for any thread. Nothing here waits for a message inside MPI, which
/// would spin on a core that has tiles to compute.
class Channel {
 public:
  enum class Tag : std::uint8_t {
    result,   ///< A task's result, which the root rank receives in task order.
    report,   ///< Anything else for the root rank.
    command,  ///< From the root rank.
  };

  struct Received {
    int from;
    Message message;
  };

  explicit Channel(std::unique_ptr<Transport> transport) : transport_(std::move(transport)) {}

  int rank() const { return transport_->rank(); }
  int rank_count() const { return transport_->rank_count(); }

  /// Returns at once.
  void send(int to, Tag tag, Message message) { start(to, tag, std::move(message), false); }

  /// Waits while too much that was sent this way has not been received, which bounds memory on both
  /// sides.
  void send_with_backpressure(int to, Tag tag, Message message);

  bool has_sent_all();

  /// Whether large messages are in flight, which may make progress only while MPI is being called.
  bool has_large_sends();

  std::optional<Received> poll(int from, Tag tag);

  /// As in Transport, for any number of bytes.
  void all_reduce_sum(std::span<std::byte> bytes);
  void exclusive_sum(std::span<Index> numbers);

 private:
  struct Outgoing {
    Message message;
    int request_id;
  };

  void start(int to, Tag tag, Message message, bool awaits_receiver);
  void drop_completed();

  std::unique_ptr<Transport> transport_;
  std::mutex mutex_;
  std::list<Outgoing> outbox_;
  Index outbox_bytes_ = 0;
};

/// Pauses for an idle thread that polls. They are short at first, and grow until polling is cheap.
class Backoff {
 public:
  void pause() const;
  void reset() { start_ = std::chrono::steady_clock::now(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ndc::parallel
