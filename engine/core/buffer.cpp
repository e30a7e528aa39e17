#include "engine/core/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "engine/core/error.h"
#include "engine/core/profile.h"

namespace ndc {
namespace {

constexpr std::align_val_t alignment{64};

/// malloc may keep freed blocks resident, which the budget would not see. Mappings go back at once.
constexpr Index smallest_mapping = mebibyte;

std::atomic<Index> in_use{0};
std::atomic<Index> peak{0};

bool can_allocate(Index bytes) { return bytes <= settings().memory + budget_allowance - in_use; }

std::byte* allocate(Index size) {
  if (size < smallest_mapping) return static_cast<std::byte*>(operator new(size, alignment));
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    throw os_error("allocate", byte_size_text(size)).hint("lower --memory");
  }
  madvise(data, size, MADV_HUGEPAGE);
  return static_cast<std::byte*>(data);
}

}  // namespace

Buffer::Buffer(Index size, AllocatorPtr allocator) {
  require_memory(size);
  std::byte* const data =
      allocator ? allocator->allocate(size, static_cast<Index>(alignment)) : allocate(size);
  data_ = {data, Release{size, std::move(allocator)}};
  const Index total = in_use += size;
  count_event(Event::buffer);
  count_event(Event::buffer_byte, size);
  for (Index seen = peak; seen < total && !peak.compare_exchange_weak(seen, total);) {
  }
}

void Buffer::Release::operator()(std::byte* data) const {
  if (allocator) {
    allocator->release(data, size);
  } else if (size < smallest_mapping) {
    operator delete(data, alignment);
  } else {
    munmap(data, size);
  }
  in_use -= size;
}

Index buffer_bytes_in_use() { return in_use; }

bool has_room_to_hold(Index bytes) {
  return bytes <= settings().memory / 2 - buffer_bytes_in_use();
}

Index take_buffer_peak() { return peak.exchange(in_use); }

void require_memory_for(std::string_view work, Index bytes) {
  if (can_allocate(bytes)) return;
  throw Error("{} needs {} of memory, and the budget is {}", work, byte_size_text(in_use + bytes),
              byte_size_text(settings().memory))
      .hint("raise it with --memory");
}

void require_memory(Index bytes) {
  if (can_allocate(bytes)) return;
  throw Error("this needs {} of memory, and the budget is {}", byte_size_text(in_use + bytes),
              byte_size_text(settings().memory))
      .hint("raise it with --memory; a compressed chunk of an input must fit in it three times");
}

}  // namespace ndc
