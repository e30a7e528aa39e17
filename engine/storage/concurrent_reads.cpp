#include "engine/storage/concurrent_reads.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/base/signal_mask.h"
#include "engine/storage/budget.h"
#include "engine/storage/buffer.h"
#include "engine/storage/scratch.h"

namespace ndc {
namespace {

thread_local bool is_read_helper = false;

/// Its threads never end, since each keeps its connections open.
class ReadPool {
 public:
  struct Batch {
    const std::function<void(Index, Index)>& read;
    Index count;
    Index most_helpers;
    Index next = 0;
    Index helpers = 0;
    std::exception_ptr failure = nullptr;
  };

  void run(Batch& batch) {
    std::unique_lock lock(mutex_);
    for (; threads_ < batch.most_helpers && add_thread(); ++threads_) {
    }
    const auto place = batches_.insert(batches_.end(), &batch);
    has_work_.notify_all();
    drain(batch, lock);
    batches_.erase(place);
    has_left_.wait(lock, [&] { return batch.helpers == 0; });
    if (batch.failure) std::rethrow_exception(batch.failure);
  }

 private:
  static void drain(Batch& batch, std::unique_lock<std::mutex>& lock) {
    const Index step = ceil_div(batch.count, 4 * (batch.most_helpers + 1));
    while (batch.next < batch.count && !batch.failure) {
      const Index first = std::exchange(batch.next, batch.next + step);
      lock.unlock();
      try {
        batch.read(first, std::min(step, batch.count - first));
        lock.lock();
      } catch (...) {
        lock.lock();
        if (!batch.failure) batch.failure = std::current_exception();
      }
    }
  }

  bool add_thread() {
    const SignalsDeferred for_the_thread;
    try {
      std::thread([this] { help(); }).detach();
      return true;
    } catch (const std::system_error&) {
      return false;  // The caller does the work itself.
    }
  }

  [[noreturn]] void help() {
    is_read_helper = true;
    const auto needs_help = [](const Batch* batch) {
      return batch->next < batch->count && !batch->failure && batch->helpers < batch->most_helpers;
    };
    for (std::unique_lock lock(mutex_);;) {
      has_work_.wait(lock, [&] { return std::ranges::any_of(batches_, needs_help); });
      Batch& batch = **std::ranges::find_if(batches_, needs_help);
      ++batch.helpers;
      drain(batch, lock);
      release_scratch();
      --batch.helpers;
      has_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_left_;
  std::list<Batch*> batches_;
  Index threads_ = 0;
};

/// A forked process has none of its threads.
ReadPool* read_pool = nullptr;

}  // namespace

void read_concurrently(Index count, Index bytes_each,
                       const std::function<void(Index, Index)>& read) {
  const Index affordable =
      (budget().memory - buffer_bytes_in_use()) / 4 / std::max<Index>(bytes_each, 1);
  const Index helpers = std::min({count - 1, Index{budget().remote_threads} - 1, affordable});
  if (is_read_helper || helpers <= 0) return read(0, count);
  [[maybe_unused]] static const int registered = [] {
    read_pool = new ReadPool();
    return pthread_atfork(nullptr, nullptr, [] { std::construct_at(read_pool); });
  }();
  ReadPool::Batch batch{read, count, helpers};
  read_pool->run(batch);
}

}  // namespace ndc
