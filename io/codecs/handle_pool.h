#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace ndc::io {

/// A library's handles on one file, of which each serves one thread at a time.
template <class Handle>
class HandlePool {
 public:
  explicit HandlePool(std::function<std::unique_ptr<Handle>()> open) : open_(std::move(open)) {}

  /// A handle with which `work` has failed is not used again.
  template <class Work>
  void use(const Work& work) {
    std::unique_lock lock(mutex_);
    std::unique_ptr<Handle> handle;
    if (!idle_.empty()) {
      handle = std::move(idle_.back());
      idle_.pop_back();
    }
    lock.unlock();
    if (!handle) handle = open_();
    work(*handle);
    lock.lock();
    idle_.push_back(std::move(handle));
  }

 private:
  std::function<std::unique_ptr<Handle>()> open_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Handle>> idle_;
};

}  // namespace ndc::io
