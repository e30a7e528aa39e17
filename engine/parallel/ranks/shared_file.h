#pragma once

#include "engine/storage/file.h"

namespace ndc {

/// A temporary file that all ranks can open. The first creates it, and removes it once no rank has
/// it, or anything opened from it, any longer. A signal that ends a rank removes it too.
class SharedFile {
 public:
  /// All ranks make it in step. `name` is what errors call it.
  SharedFile(const std::string& folder, std::string name);

  /// Null except on the first rank.
  const FilePtr& writable() const { return writable_; }

  /// All ranks call this in step, and then see all that has been written.
  FilePtr open_for_reading() const;

 private:
  struct Path;

  std::shared_ptr<const Path> path_;
  std::string name_;
  FilePtr writable_;
};

}  // namespace ndc
