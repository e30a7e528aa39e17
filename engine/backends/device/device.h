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

/// How many bytes of a device's memory each use may take.
struct MemoryShares {
  Index results;      ///< All that stay between stages.
  Index loop_array;   ///< One of which each step of a loop makes a new copy.
  Index inputs;       ///< All in the input cache, and all that one pass fetches whole.
  Index whole_input;  ///< One of those.
  Index spares;       ///< Freed, and kept for reuse.
  Index batch;        ///< The operands and results of one. Up to three are under way.
  Index temporary;    ///< A part that is being copied, or an operand that is being reshaped.
  /// The bits of a reduction depend on these two, so they are the same in every run.
  Index reduction_batch;
  Index states;
};

/// Pinned buffers that take turns: the host fills or empties one while the other is being copied.
struct StagingBuffers {
  struct Slot {
    Buffer buffer;
    Fence last_copy;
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
  static Device* open(const Settings& settings);

  /// Waits for all that is queued on any device. The process must do so before it exits.
  static void finish_all();

  explicit Device(const ChosenDevice& chosen);

  const DeviceInfo& info() const { return info_; }

  /// Sets how much of its memory ndc may use. For a device that shares the host's memory, that is
  /// the size of the budget unless the settings say otherwise.
  void limit_memory(const Settings& settings);
  MemoryShares shares();

  /// Whether so many more bytes of results may stay there between stages.
  bool has_room_to_keep(Index bytes);

  /// Throws OutOfMemory.
  MemoryPtr allocate(Index bytes);

  /// The host's bytes must last until the fence has passed.
  Fence upload(Memory& memory, Index offset, std::span<const std::byte> data);
  Fence download(Memory& memory, Index offset, std::span<std::byte> data);

  /// The arguments are the `memories`, and then the `words`. The kernel's text may refer to the
  /// instances of source/functions.h.
  void launch(const std::string& kernel, Index groups, std::span<const MemoryPtr> memories,
              std::span<const std::uint64_t> words);

  bool has_blas();
  void multiply(const MatrixProducts& products, std::span<const MemoryPtr> memories);

  void wait(const Fence& fence);
  /// Waits for all that is queued.
  void finish();

  /// Host memory that copies can use directly. It counts against the budget.
  Buffer pinned(Index bytes);

  /// Only the thread that runs stages may use these, and not from a task.
  InputCache& inputs() { return inputs_; }
  StagingBuffers& staging() { return staging_; }

 private:
  class PinnedAllocator;

  Fence enqueue(std::span<Memory* const> memories,
                const std::function<Fence(Driver::Fences)>& work);
  void enqueue_kernel(std::span<const MemoryPtr> memories,
                      const std::function<Fence(Driver::Fences)>& work);
  void release_oldest_spare();

  DeviceInfo info_;
  std::shared_ptr<Driver> driver_;
  std::recursive_mutex mutex_;
  Index limit_ = 0;    ///< No more is allocated.
  Index assured_ = 0;  ///< A part of that which follows neither the budget nor other programs.
  Index free_;         ///< What other programs seem to have left.
  Index allocated_ = 0;
  /// Memory that is free again, oldest first. Releasing it would wait for the device.
  std::list<Memory> spares_;
  Index spare_bytes_ = 0;
  std::deque<Fence> running_;
  Fence last_copy_;
  std::unordered_map<std::string, Handle> kernels_;
  InputCache inputs_;
  StagingBuffers staging_;
};

}  // namespace ndc::device
