#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

namespace ndc {

/// A small least-recently-used cache. Threads that want the same value make it once.
template <class Key, class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  template <class Make>
  Value get(const Key& key, const Make& make) {
    const std::shared_ptr<Slot> slot = slot_for(key);
    const std::lock_guard lock(slot->making);
    if (!slot->value) slot->value.emplace(make());
    return *slot->value;
  }

 private:
  struct Slot {
    Key key;
    std::mutex making;
    std::optional<Value> value;
  };

  std::shared_ptr<Slot> slot_for(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(slots_.begin(), slots_.end(),
                                    [&](const auto& slot) { return slot->key == key; });
    if (found != slots_.end()) {
      slots_.splice(slots_.begin(), slots_, found);
    } else {
      if (slots_.size() == capacity_) slots_.pop_back();
      slots_.emplace_front(std::make_shared<Slot>())->key = key;
    }
    return slots_.front();
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Slot>> slots_;
};

}  // namespace ndc
