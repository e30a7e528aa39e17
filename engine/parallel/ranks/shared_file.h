#pragma once

#include "engine/storage/file.h"

namespace ndc::parallel {

/// A temporary file that all ranks can open. The root creates it, and removes it once no rank
/// holds it or anything opened from it. A signal that ends a rank removes it too.
class SharedFile {
 public:
  /// Construction is collective. `name` is what errors call it.
  SharedFile(const std::string& folder, std::string name);

  /// Null except on the root rank.
  const FilePtr& writable() const { return writable_; }

  /// After this collective call, each rank sees all that has been written.
  FilePtr open_for_reading() const;

 private:
  struct Path;

  std::shared_ptr<const Path> path_;
  std::string name_;
  FilePtr writable_;
};

}  // namespace ndc::parallel
