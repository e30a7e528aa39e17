#pragma once

#include <deque>
#include <map>

#include "engine/storage/file.h"
#include "io/address.h"
#include "io/conventions/item_encoding.h"
#include "io/formats/options.h"

namespace ndc::io {

class Replacement;

/// What a run has read, so that its saves can be kept from undoing another process's changes. Files
/// go by their resolved paths.
class ReadLog {
 public:
  struct Version {
    File::Identity identity = {};
    File::Stamp stamp = {};

    /// The default one if there is no such file.
    static Version at(const std::string& path);
    bool operator==(const Version&) const = default;
  };

  struct Change {
    Version before;
    Version after;

    /// The replacement must be committed, and have had an original.
    static Change made_by(const Replacement& replacement);
  };

  /// `version` must be from before the file was opened as `root`.
  void note(const std::string& file, const std::string& member, const Version& version,
            const Member& root, const ReadOptions& options);

  /// Throws if an item would replace something that was read, and has changed since. The file must
  /// be locked. With `replaces_all`, so do the members that a group lacks.
  void require_current(const std::string& file, const std::string& name,
                       std::span<const Item> items, bool replaces_all) const;

  /// The run itself has made one version of the file from another.
  void note_own_change(const std::string& file, const Change& change);

  /// Lets go of the files that only this log keeps open.
  void release_files() { recent_.clear(); }

 private:
  struct Read {
    Version version;
    std::weak_ptr<const Group> root;  ///< Of a container, to tell which members have changed.
    ReadOptions options;
  };

  std::map<std::string, std::map<std::string, Read>> reads_;  ///< By file and member.
  std::deque<GroupPtr> recent_;
};

}  // namespace ndc::io
