#include "io/staged_edit.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "io/appending.h"
#include "io/npy/npy.h"

namespace ndc {

StagedEdit::StagedEdit(const std::string& path, const Format& format)
    : replacement_(path), scratch_(replacement_.scratch_file()) {
  if (!replacement_.replaces_content()) return;
  if (!format.recognises(*replacement_.original())) {
    throw Error("cannot save into {}: it exists and is not in {} format", path, format.name);
  }
  original_ = std::get<GroupPtr>(format.open(replacement_.original(), {.raw = true}));
  names_ = original_->names();
  for (const std::string& name : names_) members_[name];
}

void StagedEdit::save(std::span<const Item> items, const StoreOptions& options) {
  const std::string& file = scratch_->name();
  std::set<std::string> paths;
  for (const Item& item : items) {
    if (item.is_group()) continue;
    check(item);
    if (!paths.insert(item.path).second)
      throw Error("two members would both be {}:{}", file, item.path);
    if (options.no_clobber && members_.contains(item.path))
      throw already_exists(file + ":" + item.path);
  }
  std::vector<std::pair<std::string, Staged>> added;
  Index end = scratch_end_;
  try {
    PendingFills fills;
    for (const Item& item : items) {
      if (item.is_group()) continue;
      const bool extends = options.append && members_.contains(item.path);
      const Index start = std::exchange(
          end, write_npy_at(scratch_, end, extends ? appended(opener_of(item.path)(), item) : item,
                            fills));
      added.push_back({item.path, {start, end - start, options.compression}});
    }
    fills.finish();
  } catch (...) {
    // After a full disk, the earlier saves need the room.
    [[maybe_unused]] const int freed = ftruncate(scratch_->descriptor(), scratch_end_);
    throw;
  }
  scratch_end_ = end;
  for (const auto& [name, place] : added) {
    if (members_.insert_or_assign(name, place).second) names_.push_back(name);
  }
  if (items.front().path.empty()) attributes_ = items.front().metadata.attributes;
}

const StagedEdit::Staged* StagedEdit::staged(const std::string& name) const {
  const std::optional<Staged>& place = members_.at(name);
  return place ? &*place : nullptr;
}

Opener StagedEdit::opener_of(const std::string& name) const {
  const Staged* place = staged(name);
  if (place == nullptr)
    return [original = original_, name] { return original->find(name).value(); };
  return [file = scratch_, offset = place->offset, name] {
    return open_npy_at(file, offset, file->name() + ":" + name);
  };
}

void StagedEdit::keep_only(std::span<const Item> items) {
  std::erase_if(names_, [&](const std::string& name) {
    return std::none_of(items.begin(), items.end(),
                        [&](const Item& item) { return item.path == name; }) &&
           members_.erase(name) > 0;
  });
}

GroupPtr StagedEdit::members() const {
  Listing listing{scratch_->name() + ":"};
  for (const std::string& name : names_) listing.members.emplace_back(name, opener_of(name));
  if (original_) listing.metadata = [original = original_] { return original->metadata(); };
  return listed_group(std::move(listing));
}

void StagedEdit::copy_to(const File& empty) {
  const File& draft = *replacement_.draft();
  draft.truncate(0);
  assemble();
  empty.copy_from(draft, 0, 0, draft.size());
}

void StagedEdit::commit() {
  // Truncating makes ext4 flush a file when it is closed, so it is not done for nothing.
  if (replacement_.draft()->size() > 0) replacement_.draft()->truncate(0);
  assemble();
  replacement_.commit();
}

}  // namespace ndc
