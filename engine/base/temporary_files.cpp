#include "engine/base/temporary_files.h"

#include <unistd.h>

#include <array>
#include <atomic>

namespace ndc {
namespace {

/// Fixed and lock-free, for signal handlers.
std::array<std::atomic<const char*>, 4096> temporary_paths{};

void replace_one(const char* from, const char* to) {
  for (std::atomic<const char*>& slot : temporary_paths) {
    if (const char* path = slot; path == from && slot.compare_exchange_strong(path, to)) return;
  }
}

}  // namespace

void register_temporary_file(const char* path) { replace_one(nullptr, path); }

void unregister_temporary_file(const char* path) { replace_one(path, nullptr); }

void remove_temporary_files() {
  for (const std::atomic<const char*>& slot : temporary_paths) {
    if (const char* path = slot) unlink(path);
  }
}

}  // namespace ndc
