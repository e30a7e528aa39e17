#pragma once

#include <optional>

#include "engine/base/error.h"
#include "engine/storage/file.h"
#include "engine/storage/scratch.h"
#include "engine/storage/text_source.h"
#include "io/store/byte_stream.h"

namespace ndc::io {

/// Objects under keys with slashes: the files in a folder, in a zip archive or below a URL.
/// Thread-safe.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  /// What messages call an object, or for "" the store.
  virtual std::string name_of(const std::string& key) const = 0;

  /// Null if there is no such object. Any other failure throws.
  virtual FilePtr open(const std::string& key) const = 0;

  /// As open(), for all of an object at once. Throws if it has more than `most` bytes.
  virtual std::optional<Bytes> read(const std::string& key, Index most, ScratchFrame& frame) const;

  /// The names of the folders in one. Nothing if the store cannot list them.
  virtual std::optional<Strings> folders_in(const std::string& key) const = 0;

  /// Changes when the object is replaced. Empty unless the store can tell at little cost.
  virtual std::string version_of(const std::string& /*key*/) const { return {}; }

  virtual bool is_remote() const { return false; }

 protected:
  Error too_large(const std::string& key, Index most) const;
};
using ObjectStorePtr = std::shared_ptr<const ObjectStore>;

class FolderStore : public ObjectStore {
 public:
  explicit FolderStore(std::string path) : path_(std::move(path)) {}

  std::string name_of(const std::string& key) const final;
  FilePtr open(const std::string& key) const final;
  std::optional<Strings> folders_in(const std::string& key) const override;
  std::string version_of(const std::string& key) const final;

  /// Where the object or folder is on the disk. Empty if it is nowhere.
  virtual std::string place_of(const std::string& key) const { return name_of(key); }

 private:
  std::string path_;
};

}  // namespace ndc::io
