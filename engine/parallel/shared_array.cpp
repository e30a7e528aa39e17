#include "engine/parallel/shared_array.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/shared_file.h"
#include "engine/parallel/ranks/shared_sink.h"
#include "engine/storage/budget.h"

namespace ndc::parallel {
namespace {

class SharedBacking final : public StoredArray::Backing {
 public:
  SharedBacking(const StoredArray& array, const std::string& folder)
      : file_(folder, "a scratch file in " + folder),
        extent_{file_.writable(), 0, array.type(), array.describe()} {
    if (extent_.file) root_sink_.emplace(extent_);
    shared_sink_ =
        std::make_unique<SharedSink>(root_sink_ ? &*root_sink_ : nullptr, array.type().dtype);
  }

  void write(const Region& region, const std::byte* data) override {
    shared_sink_ ? shared_sink_->write(region, data) : root_sink_.value().write(region, data);
  }
  void read(const Region& region, std::byte* out) const override { source_->read(region, out); }
  bool is_shared() const override { return true; }

  void publish() override {
    if (shared_sink_) std::exchange(shared_sink_, nullptr)->finish();
    extent_.file = file_.open_for_reading();
    source_ = std::make_unique<FileSource>(extent_);
  }

 private:
  SharedFile file_;
  FileExtent extent_;
  std::optional<FileSink> root_sink_;
  std::unique_ptr<SharedSink> shared_sink_;  ///< Until the first publish().
  std::unique_ptr<FileSource> source_;
};

}  // namespace

void allocate_replicated(StoredArray& array, AllocatorPtr allocator) {
  const bool spills =
      !allocator && array.may_spill() && !fits_in_memory_everywhere(array.type().nbytes());
  spills ? array.allocate_spill_file() : array.allocate_in_memory(std::move(allocator));
}

void allocate_shared(StoredArray& array, AllocatorPtr allocator) {
  if (!is_collective()) return array.allocate(std::move(allocator));
  array.set_shared(true);
  if (allocator || !would_share_a_file(array)) {
    array.allocate_in_memory(std::move(allocator));
    // publish() adds the copies up.
    std::fill_n(array.data(), array.type().nbytes(), std::byte{0});
    return;
  }
  const std::string folder = budget().scratch_folder.empty() ? "." : budget().scratch_folder;
  try {
    run_collectively([&] { array.use_backing(std::make_unique<SharedBacking>(array, folder)); });
  } catch (Error& error) {
    throw error.hint("give --scratch a folder with room, which every rank sees");
  }
}

void publish(StoredArray& array) {
  const bool was_shared = array.is_shared();
  array.set_shared(false);
  if (StoredArray::Backing* const backing = array.backing()) return backing->publish();
  if (was_shared) all_reduce_sum({array.data(), static_cast<std::size_t>(array.type().nbytes())});
}

bool would_share_a_file(const StoredArray& array) {
  // In memory, all of it would have to be sent to every rank.
  const Index bytes = array.type().nbytes();
  return array.may_spill() &&
         (bytes > 64 * budget().run_bytes || !fits_in_memory_everywhere(bytes));
}

bool is_in_shared_file(const StoredArray& array) {
  return array.backing() != nullptr && array.backing()->is_shared();
}

void leave_shared_file(StoredArray& array) {
  if (fits_in_memory_everywhere(array.type().nbytes())) array.move_to_memory();
}

}  // namespace ndc::parallel
