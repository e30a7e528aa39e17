#include "engine/base/profile.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <new>

#include "engine/base/error.h"

namespace ndc {
namespace {

using Counts = std::array<std::atomic<Index>, static_cast<std::size_t>(Event::buffer_byte) + 1>;

Counts* counts = nullptr;

}  // namespace

void start_counting_events() {
  void* const page = counts != nullptr ? counts
                                       : mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE,
                                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw os_error("allocate", "counters");
  counts = new (page) Counts();
}

void count_event(Event event, Index times) {
  if (counts != nullptr) (*counts)[static_cast<std::size_t>(event)] += times;
}

Index event_count(Event event) {
  return counts != nullptr ? (*counts)[static_cast<std::size_t>(event)].load() : 0;
}

}  // namespace ndc
