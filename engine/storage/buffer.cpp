#include "engine/storage/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <new>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/profile.h"
#include "engine/storage/budget.h"

namespace ndc {
namespace {

constexpr Index alignment = 64;

/// malloc may keep freed blocks resident, which the budget would not see. Mappings do not.
constexpr Index smallest_mapping = mebibyte;

std::atomic<Index> in_use{0};
std::atomic<Index> peak{0};

constexpr Index small_page = 4 * kibibyte;

/// Successive mappings of one size start in different quarters of a page. Otherwise each load of a
/// loop from one into another would wait for a store with the same low address bits (4K aliasing).
std::byte* map_staggered(Index size) {
  static std::array<std::atomic<unsigned>, 61> turns{};
  const Index offset = turns[size / alignment % turns.size()]++ % 4 * (small_page / 4);
  // Linux aligns a mapping for huge pages only if it is a whole number of them.
  const Index kept = round_up(size + small_page, sysconf(_SC_PAGESIZE));
  const Index whole = round_up(kept, huge_page);
  void* const mapped =
      mmap(nullptr, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    throw os_error("allocate", byte_size_text(size)).hint("lower --memory");
  }
  auto* const start = static_cast<std::byte*>(mapped);
  if (whole > kept) munmap(start + kept, whole - kept);
  madvise(start, kept, MADV_HUGEPAGE);
  return start + offset;
}

void unmap_staggered(std::byte* data, Index size) {
  munmap(data - reinterpret_cast<std::uintptr_t>(data) % small_page, size + small_page);
}

bool can_allocate(Index bytes) { return bytes <= budget().memory + budget_allowance - in_use; }

/// The latest mappings to be freed. Each step of a loop wants the same sizes again, and fresh pages
/// would take longer than its arithmetic. They stay only while half of the budget is free, and many
/// only until another large size is wanted.
class SpareMappings {
 public:
  std::byte* take(Index size) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(spares_, size, &Spare::size);
    if (found == spares_.end()) return nullptr;
    bytes_ -= size;
    return std::exchange(*found, {}).data;
  }

  void give(std::byte* data, Index size) {
    const std::lock_guard lock(mutex_);
    Spare& spare = spares_[next_++ % spares_.size()];
    drop(spare);
    spare = {data, size};
    bytes_ += size;
    if (!fits_in_memory(bytes_)) drop(spare);
  }

  void make_room_for(Index size) {
    const bool adds_to_peak = bytes_ > most_bytes && size > bytes_ / 16;
    if (bytes_ == 0 || (!adds_to_peak && fits_in_memory(bytes_ + size))) return;
    const std::lock_guard lock(mutex_);
    for (Spare& spare : spares_) drop(spare);
  }

 private:
  static constexpr Index most_bytes = 64 * mebibyte;
  struct Spare {
    std::byte* data;
    Index size;
  };

  void drop(Spare& spare) {
    if (spare.data != nullptr) unmap_staggered(spare.data, spare.size);
    bytes_ -= std::exchange(spare, {}).size;
  }

  std::mutex mutex_;
  std::array<Spare, 8> spares_{};
  std::size_t next_ = 0;
  std::atomic<Index> bytes_ = 0;
};

constinit SpareMappings spare_mappings;

std::byte* allocate(Index size) {
  if (std::byte* spare = size >= smallest_mapping ? spare_mappings.take(size) : nullptr)
    return spare;
  spare_mappings.make_room_for(size);
  if (size < smallest_mapping) {
    // malloc's own aligned blocks are several times slower. The byte before says where this starts.
    auto* const block = static_cast<std::byte*>(operator new(size + alignment));
    const Index margin =
        alignment - static_cast<Index>(reinterpret_cast<std::uintptr_t>(block) % alignment);
    block[margin - 1] = static_cast<std::byte>(margin);
    return block + margin;
  }
  return map_staggered(size);
}

}  // namespace

Buffer::Buffer(Index size, AllocatorPtr allocator) {
  require_memory(size);
  std::byte* const data = allocator ? allocator->allocate(size, alignment) : allocate(size);
  data_ = {data, Release{size, std::move(allocator)}};
  const Index total = in_use += size;
  count_event(Event::buffer);
  count_event(Event::buffer_byte, size);
  for (Index seen = peak; seen < total && !peak.compare_exchange_weak(seen, total);) {
  }
}

void Buffer::Release::operator()(std::byte* data) const {
  in_use -= size;
  if (allocator) {
    allocator->release(data, size);
  } else if (size < smallest_mapping) {
    operator delete(data - std::to_integer<int>(data[-1]));
  } else {
    spare_mappings.give(data, size);
  }
}

Index buffer_bytes_in_use() { return in_use; }

bool fits_in_memory(Index bytes, Index bytes_in_use) {
  return bytes <= budget().memory / 2 - bytes_in_use;
}

Index take_buffer_peak() { return peak.exchange(in_use); }

void require_memory_for(std::string_view work, Index bytes) {
  if (can_allocate(bytes)) return;
  throw Error("{} needs {} of memory, and the budget is {}", work, byte_size_text(in_use + bytes),
              byte_size_text(budget().memory))
      .hint("raise it with --memory")
      .uncatchable();
}

void require_memory(Index bytes) {
  if (can_allocate(bytes)) return;
  throw Error("this needs {} of memory, and the budget is {}", byte_size_text(in_use + bytes),
              byte_size_text(budget().memory))
      .hint("raise it with --memory; a compressed chunk of an input must fit in it three times")
      .uncatchable();
}

}  // namespace ndc
