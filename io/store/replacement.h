#pragma once

#include <memory>
#include <string>

#include "engine/storage/file.h"

namespace ndc::io {

/// The next content of a file, built beside it and swapped in whole by commit(). No edit in place
/// would survive a kill.
///
/// The draft has a fixed name and is locked, so it also serves as the lock that ndc processes wait
/// for, and the next writer clears away one that a killed process left.
class Replacement {
 public:
  /// Follows symbolic links, and waits up to a minute for other ndc processes. For a folder, this
  /// is only the lock: see FolderDraft.
  explicit Replacement(const std::string& path, bool is_for_folder = false);

  /// Removes the draft, unless it was committed.
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  /// The resolved path of the file.
  const std::string& target() const { return target_; }

  /// Empty at first. It carries the name of the file that it will replace.
  const FilePtr& draft() const { return draft_; }
  const std::string& draft_path() const { return draft_path_; }

  /// The file as it is now, or null if there is none.
  const FilePtr& original() const { return original_; }

  /// The size and time that it had when it was locked.
  const File::Stamp& original_stamp() const { return original_stamp_; }

  /// The file that has the name now.
  const FilePtr& current() const { return committed_ ? draft_ : original_; }

  /// Whether there is an original, and it is not empty.
  bool replaces_content() const { return !starts_empty_ && original_ && original_->size() > 0; }

  /// From now on the original counts as empty.
  void start_empty() { starts_empty_ = true; }

  void copy_original() const;

  /// A file without a name, on the same disk.
  FilePtr scratch_file() const;

  void commit();

 private:
  void acquire_draft(const std::string& name);
  void open_original(const std::string& name);
  void release();

  std::string target_;
  std::string draft_path_;
  FilePtr draft_;
  FilePtr original_;
  File::Stamp original_stamp_ = {};
  bool starts_empty_ = false;
  bool committed_ = false;
};

}  // namespace ndc::io
