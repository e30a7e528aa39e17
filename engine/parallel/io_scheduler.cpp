#include "engine/parallel/io_scheduler.h"

#include "engine/base/text.h"
#include "engine/parallel/ranks/collective_save.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/shared_file.h"
#include "engine/parallel/shared_array.h"

namespace ndc::parallel {
namespace {

class ParallelIo final : public IoScheduler {
 public:
  void run_on_threads(Index most_threads, Index thread_bytes, const Work& work) const override {
    const Workers workers = Workers::within_budget(most_threads, 0, thread_bytes, 0);
    run_tasks(workers, workers.threads, [&](Index /*thread*/) { work(); });
  }

  bool is_only_process() const override { return may_fork(); }
  void run_once(const Work& work) const override { parallel::run_once(work); }

  void run_locally(const Work& work) const override {
    const LocalScope local;
    work();
  }

  void require_same_file(const File& file) const override {
    if (!is_collective()) return;
    const auto [size, seconds, nanoseconds] = file.stamp();
    agree_on("the file " + file.name(), formatted("{} {} {}", size, seconds, nanoseconds));
  }

  bool broadcast(std::string_view subject, bool decision) const override {
    return broadcast_value(subject, decision);
  }

  void allocate(StoredArray& array) const override { allocate_replicated(array); }

  /// Only one rank can read a pipe, so each gets a copy in a spill file.
  FilePtr open_pipe(const std::string& name, const std::function<FilePtr()>& open) const override {
    if (!is_collective()) return open();
    const FilePtr pipe = is_root_rank() ? open() : nullptr;
    const FilePtr spill = File::create_spill();
    std::vector<std::byte> piece(mebibyte);
    for (Index offset = 0; !piece.empty(); offset += std::ssize(piece)) {
      if (pipe) piece.resize(pipe->read_next(piece));
      piece =
          parallel::broadcast("reading a pipe", Message().put_list(piece)).take_list<std::byte>();
      spill->write_at(offset, piece);
    }
    return File::duplicate(spill->descriptor(), name);
  }

  FilePtr share_file(const std::string& folder, const std::string& name,
                     const std::function<void(const File&)>& write) const override {
    if (!is_collective()) return nullptr;
    const SharedFile file(folder, name);
    run_once([&] { write(*file.writable()); });
    return file.open_for_reading();
  }

  void save(const Save& save) const override {
    is_collective() ? save_collectively(save) : IoScheduler::save(save);
  }
};

}  // namespace

const IoScheduler& parallel_io() {
  static const ParallelIo scheduler;
  return scheduler;
}

}  // namespace ndc::parallel
