#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/base/interrupt.h"
#include "io/address.h"
#include "io/append_queue.h"
#include "io/formats/format.h"
#include "io/read_log.h"
#include "io/store/replacement.h"

namespace ndc::io {

/// The file system as one run sees it. A file of one array is replaced when it is saved. Saves into
/// a container gather in one copy of it, which load() sees at once and others after commit(). So
/// may quick appends to a large file.
class Files {
 public:
  explicit Files(const IoScheduler& scheduler) : scheduler_(scheduler) {}

  Member load(const Address& address, ReadOptions options) const;

  /// Whether there is such a file, or will be once the saves so far are committed.
  bool exists(const std::string& path) const;

  /// The file's lock, for save(), so that what exists() and peek() show stays true until then. Null
  /// if an earlier save holds it, or another rank does.
  std::unique_ptr<Replacement> lock_for_save(const Address& address) const;

  /// The group at that address, for a save to see what is there. Null if there is none. Unlike
  /// load(), this takes no lock, and does not make later saves depend on it.
  GroupPtr peek(const Address& address) const;

  /// The address must be a file, and the items' paths start from it. Only a container takes more
  /// than one item, or a group. Throws if that would undo what another process has done to
  /// something that load() gave. Only a container takes a lock that is `held` already.
  void save(const Address& address, std::vector<Item> items, StoreOptions options,
            std::unique_ptr<Replacement> held = nullptr);

  /// Says that the run will save into that file. If it loads the file, it then takes the lock
  /// first, so that runs which change what they read do so one at a time.
  void expect_save(const std::string& path);

  /// Whether load() has saves into that file to show, which may not be there yet.
  bool has_pending(const std::string& path) const;

  /// The names of such files in a folder.
  Strings pending_in(const std::string& folder) const;

  /// For whatever reads a file other than through load().
  void write_queued_appends() const;

  /// Tries every file, and then throws the first failure. An interrupt waits for this.
  void commit();

 private:
  struct Pending {
    std::string path;  ///< As the first save gave it.

    // Only the process that writes the file has these.
    std::unique_ptr<Replacement> replacement = nullptr;
    std::unique_ptr<Edit> edit = nullptr;

    Index last_save = 0;
    std::unique_ptr<GracefulShutdown> graceful_shutdown = std::make_unique<GracefulShutdown>();
    mutable FilePtr copy = nullptr;  ///< Of the saves so far, for all processes to load.
  };

  Member open(const Address& address, ReadOptions options, bool is_load) const;
  std::unique_ptr<Replacement> lock(const Address& address, const std::string& file) const;
  void save_in_container(const Address& address, const Format& format, std::vector<Item> items,
                         const StoreOptions& options, std::unique_ptr<Replacement> held);

  /// Writes the rows that wait to be appended to that file, if any do.
  void write_queued(const std::string& file) const;
  /// Each holds a descriptor and a thread, which would add up in a loop over many files.
  void end_due_queues() const;

  /// The log learns that the file's next version is this run's own.
  void note_commit(const std::string& file, const Replacement& replacement) const;
  void commit(const std::string& file, const Pending& pending);

  /// Each holds a few descriptors, so among very many the least recently used is committed.
  void make_room();

  const IoScheduler& scheduler_;
  std::map<std::string, Pending> pending_;  ///< By resolved path.
  Index save_count_ = 0;
  mutable std::map<std::string, AppendQueue> append_queues_;  ///< By resolved path.

  std::string expected_;  ///< Its resolved path.
  mutable std::unique_ptr<Replacement> expected_lock_;
  mutable ReadLog reads_;
};

/// Throws if an item is sparse, and the format or the options cannot take that.
void check_sparse(const Item& item, const Format& format, const StoreOptions& options);

/// With a size for shards, a safetensors file stands for its index.
Address output_address(const std::string& text, const StoreOptions& options);

/// The format that save() would write. Throws if the address or the options are no good for that.
const Format& output_format(const Address& address, const StoreOptions& options);

}  // namespace ndc::io
