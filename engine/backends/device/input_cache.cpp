#include "engine/backends/device/input_cache.h"

namespace ndc::device {

std::optional<DeviceBox> InputCache::find(const Source& source, const Region& region) {
  entries_.remove_if([](const Entry& entry) { return entry.source.expired(); });
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->source.lock().get() != &source) continue;
    if (std::optional<DeviceBox> box = entry->window.find(region)) {
      entries_.splice(entries_.end(), entries_, entry);
      return box;
    }
  }
  return std::nullopt;
}

void InputCache::add(const SourcePtr& source, Window window, Index most_bytes) {
  constexpr std::size_t most_entries = 64;
  entries_.push_back({source, std::move(window)});
  while (entries_.size() > most_entries || bytes() > most_bytes) drop_oldest();
}

void InputCache::forget(const Source& source) {
  entries_.remove_if([&](const Entry& entry) { return entry.source.lock().get() == &source; });
}

bool InputCache::drop_oldest() {
  if (entries_.empty()) return false;
  entries_.pop_front();
  return true;
}

Index InputCache::bytes() const {
  Index total = 0;
  for (const Entry& entry : entries_) total += entry.window.box.memory->size;
  return total;
}

}  // namespace ndc::device
