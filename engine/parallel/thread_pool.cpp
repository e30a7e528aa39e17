#include "engine/parallel/thread_pool.h"

#include <pthread.h>
#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#include "engine/base/error.h"
#include "engine/base/signal_mask.h"

namespace ndc::parallel {
namespace {

/// Waking a thread that sleeps takes longer than many a step, so it first stays awake for a moment.
void wait_until_equal(const std::atomic<int>& value, int wanted) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  for (int now = value; now != wanted; now = value)
    std::chrono::steady_clock::now() < end ? std::this_thread::yield() : value.wait(now);
}

thread_local int own_number = 0;

class ThreadPool {
 public:
  void run(int count, const std::function<void()>& work) {
    const std::lock_guard lock(mutex_);
    while (std::ssize(is_busy_) < count - 1) add_thread(count);
    work_ = &work;
    for (int thread = 0; thread < count - 1; ++thread) {
      is_busy_[thread] = 1;
      is_busy_[thread].notify_one();
    }
    work();
    for (int thread = 0; thread < count - 1; ++thread) wait_until_equal(is_busy_[thread], 0);
  }

 private:
  void add_thread(int count) {
    // The thread inherits this, which leaves signals to one that can defer them.
    const SignalsDeferred deferred;
    try {
      std::atomic<int>& is_busy = is_busy_.emplace_back(0);
      std::thread([this, &is_busy, number = static_cast<int>(is_busy_.size())] {
        own_number = number;
        for (;;) {
          wait_until_equal(is_busy, 1);
          (*work_)();
          is_busy = 0;
          is_busy.notify_one();
        }
      }).detach();
    } catch (const std::system_error& failure) {
      is_busy_.pop_back();
      throw Error("cannot start {} threads: {}", count, failure.code().message())
          .hint("ask for fewer with -j, or raise the limit on processes or on address space");
    }
  }

  std::mutex mutex_;
  std::deque<std::atomic<int>> is_busy_;  ///< For each thread.
  const std::function<void()>* work_ = nullptr;
};

/// It is never destroyed, as its threads never end. A forked process has none of them.
ThreadPool* thread_pool = nullptr;

}  // namespace

void run_on_threads(int count, const std::function<void()>& work) {
  if (count <= 1) return work();
  [[maybe_unused]] static const int registered = [] {
    thread_pool = new ThreadPool();
    return pthread_atfork(nullptr, nullptr, [] { std::construct_at(thread_pool); });
  }();
  thread_pool->run(count, work);
}

int thread_number() { return own_number; }

}  // namespace ndc::parallel
