#include "engine/base/profile.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <new>

#include "engine/base/error.h"

namespace ndc {
namespace {

using Counts = std::array<std::atomic<Index>, static_cast<std::size_t>(Event::buffer_byte) + 1>;

Counts* shared_counts = nullptr;

}  // namespace

void start_counting_events() {
  void* const page = shared_counts != nullptr
                         ? shared_counts
                         : mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw os_error("allocate", "counters");
  shared_counts = new (page) Counts();
}

void count_event(Event event, Index times) {
  if (shared_counts != nullptr) (*shared_counts)[static_cast<std::size_t>(event)] += times;
}

Index event_count(Event event) {
  return shared_counts != nullptr ? (*shared_counts)[static_cast<std::size_t>(event)].load() : 0;
}

}  // namespace ndc
