#include "engine/base/leftovers.h"

#include <unistd.h>

#include <array>
#include <atomic>

namespace ndc {
namespace {

/// Fixed and lock-free, for signal handlers.
std::array<std::atomic<const char*>, 4096> leftovers{};

void replace_one(const char* from, const char* to) {
  for (std::atomic<const char*>& slot : leftovers) {
    if (const char* held = slot; held == from && slot.compare_exchange_strong(held, to)) return;
  }
}

}  // namespace

void note_leftover(const char* path) { replace_one(nullptr, path); }

void forget_leftover(const char* path) { replace_one(path, nullptr); }

void remove_leftovers() {
  for (const std::atomic<const char*>& leftover : leftovers) {
    if (const char* path = leftover) unlink(path);
  }
}

}  // namespace ndc
