#pragma once

#include <map>

#include "io/formats/format.h"
#include "io/store/replacement.h"

namespace ndc::io {

/// Edits a container without groups, which can only be written from start to end. Each save goes
/// to a scratch file, as .npy, and commit() puts the new file together.
class StagedEdit : public Edit {
 public:
  void save(std::span<const Item> items, const StoreOptions& options) override;
  Member content(const ReadOptions& /*options*/) const override { return members(); }
  void copy_to(const File& empty) final;
  void commit() override;

 protected:
  struct Staged {
    Index offset;  ///< In the scratch file.
    Index size;
    std::optional<Compression> compression;
    ElementEncodingPtr elements;  ///< Null unless the numbers are encoded.
    /// Set for plain numbers that were appended to. They may grow to `room` bytes where they are.
    std::optional<ArrayType> type = {};
    Index room = 0;
  };

  /// Throws if the file exists and is not in that format.
  StagedEdit(Replacement& replacement, const Format& format);

  const Replacement& replacement() const { return replacement_; }
  const FilePtr& scratch() const { return scratch_; }

  /// The members of the new file: the old ones in their order, and then those that are added.
  const std::vector<std::string>& names() const { return names_; }

  bool has_member(const std::string& name) const { return members_.contains(name); }

  /// Those members, as they are stored.
  GroupPtr members() const;

  /// Drops the other members at or below `group`.
  void keep_only(std::span<const Item> items, const std::string& group = {});

  /// Null for a member that stays as it was.
  const Staged* staged(const std::string& name) const;

  /// The attributes that the root will have.
  const Metadata& root_metadata() const { return root_; }

 private:
  /// Throws if the format cannot hold it.
  virtual void check(const Item& item) const = 0;

  /// For a member with `elements`, which only a format that stores such encodings can have.
  virtual Opener encoded_opener(const std::string& /*name*/, const Staged& /*place*/) const {
    return {};
  }

  /// Fills the draft.
  virtual void assemble() const = 0;

  /// Adds the item's rows to a member that has room for them, and gives what that will be. Only its
  /// header is left to write.
  std::optional<Staged> extend(const Item& item) const;

  Opener opener_of(const std::string& name) const;

  /// The members at or below `group` that are not among the items.
  Strings others_within(const std::string& group, std::span<const Item> items) const;

  Replacement& replacement_;
  FilePtr scratch_;
  Index scratch_end_ = 0;
  GroupPtr original_;
  Metadata root_;
  std::vector<std::string> names_;
  std::map<std::string, std::optional<Staged>> members_;
};

}  // namespace ndc::io
