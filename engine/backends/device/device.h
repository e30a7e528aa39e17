#pragma once

#include <array>
#include <deque>
#include <list>
#include <mutex>
#include <unordered_map>

#include "engine/backends/device/drivers/selection.h"
#include "engine/backends/device/input_cache.h"
#include "engine/base/error.h"
#include "engine/base/settings.h"

namespace ndc::device {

/// Smaller batches may still fit.
struct OutOfMemory : Error {
  explicit OutOfMemory(Error error) : Error(std::move(error)) {}
};

/// Pinned buffers that take turns: the host fills or empties one while the other is being copied.
struct StagingBuffers {
  struct Slot {
    Buffer buffer;
    Event last_copy;
  };

  std::array<Slot, 2> slots;
  std::size_t turn = 0;
};

/// An open device. Work is queued, and starts when the last work on any of its memory has ended.
/// Thread-safe.
class Device {
 public:
  /// The device that the settings name, which is opened on first use and then stays. Null for the
  /// processor.
  static Device* of(const Settings& settings);

  explicit Device(const ChosenDevice& chosen);

  const DeviceInfo& info() const { return info_; }

  /// The bytes of its memory that ndc may use.
  Index capacity() const { return capacity_; }
  /// Sets that. A device that uses the host's memory gets as much again as the budget.
  void limit_memory(const Settings& settings);

  /// Whether so many more bytes may stay there between stages. They get half of the capacity, and
  /// the rest is for batches and the input cache.
  bool has_room_to_keep(Index bytes);

  /// Throws OutOfMemory.
  MemoryPtr allocate(Index bytes);

  /// The host's bytes must last until the event has passed.
  Event upload(Memory& memory, Index offset, std::span<const std::byte> data);
  Event download(Memory& memory, Index offset, std::span<std::byte> data);

  /// The arguments are the `memories`, and then the `words`. The kernel's text may refer to the
  /// instances of source/functions.h.
  void launch(const std::string& kernel, Index groups, std::span<const MemoryPtr> memories,
              std::span<const std::uint64_t> words);

  bool has_blas();
  void multiply(const MatrixProducts& products, std::span<const MemoryPtr> memories);

  void wait(const Event& event);
  /// Waits for all that is queued. The process must do so before it exits.
  void finish();

  /// Host memory that copies can use directly. It counts against the budget.
  Buffer pinned(Index bytes);

  /// Only the thread that runs stages may use these, and not from a task.
  InputCache& inputs() { return inputs_; }
  StagingBuffers& staging() { return staging_; }

 private:
  class PinnedAllocator;

  Event enqueue(std::span<Memory* const> memories,
                const std::function<Event(Driver::Events)>& work);
  void enqueue_kernel(std::span<const MemoryPtr> memories,
                      const std::function<Event(Driver::Events)>& work);
  void release_oldest_spare();

  DeviceInfo info_;
  std::shared_ptr<Driver> driver_;
  std::recursive_mutex mutex_;
  Index capacity_ = 0;
  Index allocated_ = 0;
  /// Memory that is free again, oldest first. Releasing it would wait for the device.
  std::list<Memory> spares_;
  Index spare_bytes_ = 0;
  std::deque<Event> running_;
  std::unordered_map<std::string, Handle> kernels_;
  InputCache inputs_;
  StagingBuffers staging_;
};

}  // namespace ndc::device
