#pragma once

#include <functional>
#include <span>

#include "engine/storage/chunks/chunk_store.h"
#include "engine/storage/groups/item.h"
#include "engine/storage/stored_array.h"

namespace ndc {

/// What reading and saving files needs from the scheduler, which io/ may not include. This class
/// does everything on the calling thread. engine/parallel overrides it to use threads and ranks.
class IoScheduler {
 public:
  using Work = std::function<void()>;

  struct Save {
    std::vector<Item> items;

    /// Runs once for the run. When it asks an item for elements, all processes compute them.
    std::function<void(std::span<const Item>)> write;

    ChunkStore::Deserialize make_chunk_encoder;

    /// If set, the processes that do not run `write` take their part in the save inside this.
    std::function<void(const Work& take_part)> while_another_writes = {};
  };

  virtual ~IoScheduler() = default;

  static const IoScheduler& serial() {
    static const IoScheduler scheduler;
    return scheduler;
  }

  /// Runs `work` on each of up to `most_threads` threads, as many as the memory budget allows.
  virtual void run_on_threads(Index /*most_threads*/, Index /*thread_bytes*/,
                              const Work& work) const {
    work();
  }

  virtual bool is_only_process() const { return true; }

  /// These are as in engine/parallel/scheduler.h, where run_locally() is a LocalScope.
  virtual void run_once(const Work& work) const { work(); }
  virtual void run_locally(const Work& work) const { work(); }
  virtual bool broadcast(std::string_view /*subject*/, bool decision) const { return decision; }

  /// Throws unless all processes have opened a file of the same size and modification time.
  virtual void require_same_file(const File& /*file*/) const {}

  /// For an array of which each process fills its own copy.
  virtual void allocate(StoredArray& array) const { array.allocate(); }

  /// Calls `open` once for the run, and gives every process all that comes through that pipe.
  virtual FilePtr open_pipe(const std::string& /*name*/,
                            const std::function<FilePtr()>& open) const {
    return open();
  }

  /// Calls `write` once for the run on a temporary file in `folder`, and opens that file in every
  /// process. If there are no other processes to read it, this does nothing and returns null.
  virtual FilePtr share_file(const std::string& /*folder*/, const std::string& /*name*/,
                             const std::function<void(const File&)>& /*write*/) const {
    return nullptr;
  }

  virtual void save(const Save& save) const { save.write(save.items); }
};

}  // namespace ndc
