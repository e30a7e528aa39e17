#pragma once

#include <map>

#include "engine/base/interrupt.h"
#include "engine/base/message.h"
#include "io/store/object_store.h"
#include "io/store/replacement.h"

namespace ndc::io {

/// Changes to a folder: new files and folders that wait beside it, until each is renamed into
/// place. The next writer clears away what a killed process left.
class FolderDraft {
 public:
  /// Where on the disk what replaces each key now is. An empty place removes a folder.
  struct Changes {
    std::map<std::string, std::string> folders;
    std::map<std::string, std::string> files;

    /// Forgets the earlier changes at and below the key.
    void replace_folder(const std::string& key, std::string place);
  };

  /// The Replacement is the folder's lock, and must outlive this.
  explicit FolderDraft(const Replacement& lock);
  ~FolderDraft();
  FolderDraft(const FolderDraft&) = delete;
  FolderDraft& operator=(const FolderDraft&) = delete;

  /// Makes an empty folder for new content, and gives its path.
  std::string new_folder();

  /// The path for a new file.
  std::string new_place();

  /// Removes what was made since `mark` was taken.
  Index mark() const { return places_made_; }
  void discard_since(Index mark);

  /// The folder as it will be with those changes. It stays readable after the commit.
  std::shared_ptr<const FolderStore> store_with(const Changes& changes) const;

  /// The same for another process.
  Message description_of(const Changes& changes) const;
  static ObjectStorePtr described_store(Message description);

  /// Puts what lies in new folders where it belongs, waits for the disk if anything is to be
  /// replaced, and gives the changes that others will see.
  Changes prepare(const Changes& changes) const;

  /// Each of these is atomic.
  void put_folder(const std::string& key, const std::string& place);
  void put_file(const std::string& key, const std::string& place) const;

 private:
  void restore_displaced() const;

  GracefulShutdown graceful_shutdown_;  ///< A signal handler could not remove a folder.
  std::string name_;
  std::string target_;
  std::string staging_;
  std::string own_;  ///< Inside that, with a name that no other draft has.
  Index places_made_ = 0;
};

/// Opens a file for writing, and makes the folders above it. Messages call it `name`.
FilePtr create_file(const std::string& place, const std::string& name);

void write_file(const std::string& place, const std::string& name, Bytes content);

}  // namespace ndc::io
