#pragma once

#include <map>
#include <memory>
#include <string>

#include "io/address.h"
#include "io/format.h"

namespace ndc {

/// The file system as one run sees it. A file of one array is replaced when it is saved. Saves into
/// a container gather in one copy of it, which load() sees at once and others after commit().
class Files {
 public:
  Member load(const Address& address, const ReadOptions& options) const;

  /// The address must be a file, and the items' paths start from it. Only a container takes more
  /// than one item, or a group.
  void save(const Address& address, std::vector<Item> items, const StoreOptions& options);

  /// Whether load() has saves into that file to show, which may not be there yet.
  bool has_pending(const std::string& path) const;

  /// The names of such files in a folder.
  Strings pending_in(const std::string& folder) const;

  /// Tries every container, and then throws the first failure.
  void commit();

 private:
  struct Pending {
    std::unique_ptr<Edit> edit;  ///< Of ranks that are in step, only the first has it.
    Index last_save;
    mutable FilePtr copy = nullptr;  ///< Of the saves so far, for all ranks to load.
  };

  /// Each holds a few descriptors, so among very many the one that has rested longest is committed.
  void make_room();

  std::map<std::string, Pending> pending_;  ///< By resolved path.
  Index save_count_ = 0;
};

/// Throws if an item is sparse, and the format or the options cannot take that.
void check_sparse(const Item& item, const Format& format, const StoreOptions& options);

/// The format that save() would write. Throws if the address or the options are no good for that.
const Format& output_format(const Address& address, const StoreOptions& options);

}  // namespace ndc
