#pragma once

#include "io/formats/writing.h"
#include "io/formats/zarr/hierarchy.h"

namespace ndc::io::zarr {

/// Whether it is an array, or one of the groups in which AnnData stores an array.
bool holds_one_array(const Node& node);

/// The address of a node, for messages.
std::string address_in(const std::string& store_name, const std::string& path);

/// Compares what is to be saved with what a store holds, so that a save destroys nothing unasked.
class SaveChecks {
 public:
  SaveChecks(std::string name, std::shared_ptr<const FolderStore> store)
      : name_(std::move(name)), store_(std::move(store)) {}

  /// Throws unless Zarr allows the item's name, and the options let it replace what is there.
  void require_savable(const Item& item, const StoreOptions& options) const;

  void require_groups_above(const std::string& path) const;

  /// Throws if files that are no part of Zarr lie at the path.
  void require_own_folder(const std::string& path) const;

  /// The members that the saved groups have in the store, and that the items do not replace.
  Strings members_left_by(std::span<const Item> items) const;

 private:
  std::string address_at(const std::string& path) const { return address_in(name_, path); }
  std::optional<Node> node_at(const std::string& path) const {
    return Hierarchy(store_).find(path);
  }

  std::string name_;
  std::shared_ptr<const FolderStore> store_;
};

}  // namespace ndc::io::zarr
