#pragma once

#include <map>

#include "io/format.h"
#include "io/replacement.h"

namespace ndc {

/// Edits a container without groups, which can only be written from start to end. Each save goes
/// to a scratch file, as .npy, and commit() puts the new file together.
class StagedEdit : public Edit {
 public:
  void save(std::span<const Item> items, const StoreOptions& options) override;
  Member content(const ReadOptions& /*options*/) const override { return members(); }
  void copy_to(const File& empty) final;
  void commit() final;

 protected:
  struct Staged {
    Index offset;  ///< In the scratch file.
    Index size;
    std::optional<Compression> compression;
  };

  /// Throws if the file exists and is not in that format.
  StagedEdit(const std::string& path, const Format& format);

  const Replacement& replacement() const { return replacement_; }
  const FilePtr& scratch() const { return scratch_; }

  /// The members of the new file: the old ones in their order, and then those that are added.
  const std::vector<std::string>& names() const { return names_; }

  /// Those members, as they are stored.
  GroupPtr members() const;

  /// Drops all the others.
  void keep_only(std::span<const Item> items);

  /// Null for a member that stays as it was.
  const Staged* staged(const std::string& name) const;

  /// The attributes of the root that were saved.
  const GroupPtr& saved_attributes() const { return attributes_; }

 private:
  /// Throws if the format cannot hold it.
  virtual void check(const Item& item) const = 0;

  /// Fills the draft.
  virtual void assemble() const = 0;

  Opener opener_of(const std::string& name) const;

  Replacement replacement_;
  FilePtr scratch_;
  Index scratch_end_ = 0;
  GroupPtr original_;
  GroupPtr attributes_;
  std::vector<std::string> names_;
  std::map<std::string, std::optional<Staged>> members_;
};

}  // namespace ndc
