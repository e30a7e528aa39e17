#include "engine/backends/device/device.h"

#include <algorithm>
#include <map>

#include "engine/backends/device/drivers/kernel_cache.h"
#include "engine/backends/device/source/functions.h"
#include "engine/base/interrupt.h"
#include "engine/base/profile.h"

namespace ndc::device {

/// The driver's, under the device's lock.
class Device::PinnedAllocator final : public Allocator {
 public:
  explicit PinnedAllocator(Device& device) : device_(device) {}

  std::byte* allocate(Index size, Index alignment) override {
    const std::lock_guard lock(device_.mutex_);
    return device_.driver_->allocate(size, alignment);
  }
  void release(std::byte* data, Index size) override {
    const std::lock_guard lock(device_.mutex_);
    device_.driver_->release(data, size);
  }

 private:
  Device& device_;
};

Device* Device::of(const Settings& settings) {
  if (settings.device.empty() || settings.headers_only) return nullptr;
  // They are never destroyed: at exit, a vendor's library may already have shut down.
  static auto& opened = *new std::map<std::string, Device>();
  auto found = opened.find(settings.device);
  if (found == opened.end())
    found = opened.emplace(settings.device, choose_device(settings.device)).first;
  found->second.limit_memory(settings);
  return &found->second;
}

void Device::limit_memory(const Settings& settings) {
  // The driver and its libraries need some too.
  const Index usable = info_.memory / 10 * 9;
  const Index wanted = settings.device_memory > 0 ? settings.device_memory
                       : info_.shares_host_memory ? std::max(settings.memory, budget_allowance)
                                                  : usable;
  const std::lock_guard lock(mutex_);
  capacity_ = std::min(wanted, usable);
}

Device::Device(const ChosenDevice& chosen)
    : info_(chosen.info), driver_(chosen.platform->open(chosen.number)) {}

bool Device::has_room_to_keep(Index bytes) {
  const std::lock_guard lock(mutex_);
  const Index kept = allocated_ - spare_bytes_ - inputs_.bytes();
  return bytes <= std::min(capacity_ / 2 - kept, info_.largest_allocation);
}

void Device::release_oldest_spare() {
  const Memory spare = spares_.front();
  spares_.pop_front();
  spare_bytes_ -= spare.size;
  allocated_ -= spare.size;
  wait(spare.last_use);
  driver_->release_on_device(spare.handle);
}

MemoryPtr Device::allocate(Index bytes) {
  constexpr std::size_t most_spares = 64;
  const Index size = round_up(bytes, 256);
  const std::lock_guard lock(mutex_);
  while (spares_.size() > most_spares || spare_bytes_ > capacity_ / 4) release_oldest_spare();
  Memory memory{0, size};
  while (memory.handle == 0) {
    if (const auto spare = std::ranges::find(spares_, size, &Memory::size);
        spare != spares_.end()) {
      memory = *spare;
      spares_.erase(spare);
      spare_bytes_ -= size;
      break;
    }
    if (size <= std::min(capacity_ - allocated_, info_.largest_allocation))
      memory.handle = driver_->allocate_on_device(size);
    if (memory.handle != 0) {
      allocated_ += size;
    } else if (!spares_.empty()) {
      release_oldest_spare();
    } else if (!inputs_.drop_oldest()) {
      throw OutOfMemory(
          Error("{} is out of memory: it has no room for {} more", info_.name, byte_size_text(size))
              .hint("end other programs that use it, or use --device cpu"));
    }
  }
  return {new Memory(memory), [this](const Memory* freed) {
            const std::unique_ptr<const Memory> owner(freed);
            const std::lock_guard freeing(mutex_);
            spare_bytes_ += spares_.emplace_back(*freed).size;
          }};
}

Event Device::enqueue(std::span<Memory* const> memories,
                      const std::function<Event(Driver::Events)>& work) {
  const std::lock_guard lock(mutex_);
  std::vector<Event> after;
  for (const Memory* memory : memories)
    if (memory->last_use && std::ranges::count(after, memory->last_use) == 0)
      after.push_back(memory->last_use);
  Event end = work(after);
  for (Memory* memory : memories) memory->last_use = end;
  return end;
}

Event Device::upload(Memory& memory, Index offset, std::span<const std::byte> data) {
  count_event(ndc::Event::device_byte, std::ssize(data));
  return enqueue(std::array{&memory}, [&](Driver::Events after) {
    return driver_->upload(memory.handle, offset, data, after);
  });
}

Event Device::download(Memory& memory, Index offset, std::span<std::byte> data) {
  count_event(ndc::Event::device_byte, std::ssize(data));
  return enqueue(std::array{&memory}, [&](Driver::Events after) {
    return driver_->download(memory.handle, offset, data, after);
  });
}

void Device::enqueue_kernel(std::span<const MemoryPtr> memories,
                            const std::function<Event(Driver::Events)>& work) {
  // An interrupt has to wait for what is queued.
  constexpr std::size_t most_queued = 16;
  std::vector<Memory*> used;
  for (const MemoryPtr& memory : memories) used.push_back(memory.get());
  const std::lock_guard lock(mutex_);
  for (; running_.size() >= most_queued; running_.pop_front()) wait(running_.front());
  count_event(ndc::Event::device_launch);
  running_.push_back(enqueue(used, work));
}

void Device::launch(const std::string& kernel, Index groups, std::span<const MemoryPtr> memories,
                    std::span<const std::uint64_t> words) {
  std::vector<std::uint64_t> arguments;
  for (const MemoryPtr& memory : memories) arguments.push_back(memory->handle);
  arguments.insert(arguments.end(), words.begin(), words.end());
  enqueue_kernel(memories, [&](Driver::Events after) {
    Handle& compiled = kernels_[kernel];
    if (compiled == 0) compiled = cached_kernel(*driver_, info_, program_with(kernel));
    return driver_->launch(compiled, groups, arguments, after);
  });
}

bool Device::has_blas() {
  const std::lock_guard lock(mutex_);
  return driver_->has_blas();
}

void Device::multiply(const MatrixProducts& products, std::span<const MemoryPtr> memories) {
  enqueue_kernel(memories,
                 [&](Driver::Events after) { return driver_->multiply(products, after); });
}

void Device::wait(const Event& event) {
  const std::lock_guard lock(mutex_);
  if (event) driver_->wait(event);
}

void Device::finish() {
  const std::lock_guard lock(mutex_);
  for (const Event& event : std::exchange(running_, {})) wait(event);
}

Buffer Device::pinned(Index bytes) {
  return Buffer(bytes, std::make_shared<PinnedAllocator>(*this));
}

}  // namespace ndc::device
