#include "engine/backends/device/device.h"

#include <algorithm>
#include <map>

#include "engine/backends/device/drivers/kernel_cache.h"
#include "engine/backends/device/source/functions.h"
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

namespace {

/// They are never destroyed: at exit, a vendor's library may already have shut down.
std::map<std::string, Device>& open_devices() {
  static auto& devices = *new std::map<std::string, Device>();
  return devices;
}

}  // namespace

Device* Device::open(const Settings& settings) {
  if (settings.device.empty() || settings.headers_only) return nullptr;
  auto found = open_devices().find(settings.device);
  if (found == open_devices().end())
    found = open_devices().emplace(settings.device, choose_device(settings.device)).first;
  found->second.limit_memory(settings);
  return &found->second;
}

void Device::finish_all() {
  for (auto& [name, device] : open_devices()) device.finish();
}

Device::Device(const ChosenDevice& chosen)
    : info_(chosen.info),
      driver_(chosen.platform->open(chosen.number)),
      free_(driver_->free_memory().value_or(info_.memory)) {}

void Device::limit_memory(const Settings& settings) {
  // The driver and its libraries need some too.
  const Index usable = info_.memory / 10 * 9;
  const std::lock_guard lock(mutex_);
  limit_ = assured_ =
      std::min(settings.device_memory > 0 ? settings.device_memory : usable, usable);
  if (!info_.shares_host_memory || settings.device_memory > 0) return;
  assured_ = budget_allowance;
  limit_ = std::min(limit_, std::max(settings.memory, assured_));
}

MemoryShares Device::shares() {
  const std::lock_guard lock(mutex_);
  const Index all = std::min(limit_, free_ / 10 * 9);
  return {.results = all / 2,
          .loop_array = all / 4,
          .inputs = all / 4,
          .whole_input = std::min(all / 8, info_.largest_allocation),
          .spares = all / 4,
          .batch = all / 8,
          .temporary = all / 16,
          .reduction_batch = assured_ / 8,
          .states = assured_ / 16};
}

bool Device::has_room_to_keep(Index bytes) {
  const std::lock_guard lock(mutex_);
  const Index kept = allocated_ - spare_bytes_ - inputs_.bytes();
  return bytes <= std::min(shares().results - kept, info_.largest_allocation);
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
  while (spares_.size() > most_spares || spare_bytes_ > shares().spares) release_oldest_spare();
  Memory memory{0, size};
  while (memory.handle == 0) {
    if (const auto spare = std::ranges::find(spares_, size, &Memory::size);
        spare != spares_.end()) {
      memory = *spare;
      spares_.erase(spare);
      spare_bytes_ -= size;
      break;
    }
    if (size <= std::min(limit_ - allocated_, info_.largest_allocation)) {
      memory.handle = driver_->allocate_on_device(size);
      if (memory.handle == 0) free_ = std::min(free_, std::max(allocated_ + size, mebibyte));
    }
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

Fence Device::enqueue(std::span<Memory* const> memories,
                      const std::function<Fence(Driver::Fences)>& work) {
  const std::lock_guard lock(mutex_);
  std::vector<Fence> after;
  for (const Memory* memory : memories)
    if (memory->last_use && std::ranges::count(after, memory->last_use) == 0)
      after.push_back(memory->last_use);
  Fence end = work(after);
  for (Memory* memory : memories) memory->last_use = end;
  return end;
}

Fence Device::upload(Memory& memory, Index offset, std::span<const std::byte> data) {
  count_event(Event::device_byte, std::ssize(data));
  return enqueue(std::array{&memory}, [&](Driver::Fences after) {
    return last_copy_ = driver_->upload(memory.handle, offset, data, after);
  });
}

Fence Device::download(Memory& memory, Index offset, std::span<std::byte> data) {
  count_event(Event::device_byte, std::ssize(data));
  return enqueue(std::array{&memory}, [&](Driver::Fences after) {
    return last_copy_ = driver_->download(memory.handle, offset, data, after);
  });
}

void Device::enqueue_kernel(std::span<const MemoryPtr> memories,
                            const std::function<Fence(Driver::Fences)>& work) {
  // An interrupt has to wait for what is queued.
  constexpr std::size_t most_queued = 16;
  std::vector<Memory*> used;
  for (const MemoryPtr& memory : memories) used.push_back(memory.get());
  const std::lock_guard lock(mutex_);
  for (; running_.size() >= most_queued; running_.pop_front()) wait(running_.front());
  count_event(Event::device_launch);
  running_.push_back(enqueue(used, work));
}

void Device::launch(const std::string& kernel, Index groups, std::span<const MemoryPtr> memories,
                    std::span<const std::uint64_t> words) {
  std::vector<std::uint64_t> arguments;
  for (const MemoryPtr& memory : memories) arguments.push_back(memory->handle);
  arguments.insert(arguments.end(), words.begin(), words.end());
  enqueue_kernel(memories, [&](Driver::Fences after) {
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
                 [&](Driver::Fences after) { return driver_->multiply(products, after); });
}

void Device::wait(const Fence& fence) {
  const std::lock_guard lock(mutex_);
  if (fence) driver_->wait(fence);
}

void Device::finish() {
  const std::lock_guard lock(mutex_);
  for (const Fence& fence : std::exchange(running_, {})) wait(fence);
  wait(std::exchange(last_copy_, nullptr));
}

Buffer Device::pinned(Index bytes) {
  return Buffer(bytes, std::make_shared<PinnedAllocator>(*this));
}

}  // namespace ndc::device
