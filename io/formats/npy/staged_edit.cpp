#include "io/formats/npy/staged_edit.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "engine/storage/file_array.h"
#include "engine/storage/groups/attributes.h"
#include "io/codecs/codec.h"
#include "io/conventions/saving/appending.h"
#include "io/formats/npy/npy.h"

namespace ndc::io {

StagedEdit::StagedEdit(Replacement& replacement, const Format& format)
    : replacement_(replacement), scratch_(replacement_.scratch_file()) {
  if (!replacement_.replaces_content()) return;
  if (!format.recognises(*replacement_.original()))
    throw not_in_format(scratch_->name(), format.name);
  original_ = std::get<GroupPtr>(format.open(replacement_.original(), {.raw = true}));
  names_ = original_->names();
  root_ = original_->metadata();
  for (const std::string& name : names_) members_[name];
}

void StagedEdit::save(std::span<const Item> items, const StoreOptions& options) {
  const std::string& file = scratch_->name();
  std::set<std::string> paths;
  for (const Item& item : items) {
    if (item.is_group()) continue;
    check(item);
    if (!paths.insert(item.path).second) throw duplicate_member(file + ":" + item.path);
    if (options.no_clobber && members_.contains(item.path))
      throw already_exists(file + ":" + item.path);
  }
  const std::string& top = items.front().path;
  if (items.front().is_group() && !options.replace && !options.append && !options.no_clobber)
    warn_of_kept_members(file, others_within(top, items));
  std::vector<std::pair<std::string, Staged>> added;
  Index end = scratch_end_;
  try {
    PendingFills fills;
    for (const Item& item : items) {
      if (item.is_group()) continue;
      const bool extends = options.append && members_.contains(item.path);
      if (std::optional<Staged> longer = extends ? extend(item) : std::nullopt) {
        if (options.compression) longer->compression = options.compression;
        added.emplace_back(item.path, std::move(*longer));
        continue;
      }
      const Item stored = encoded(extends ? appended(opener_of(item.path)(), item) : item);
      const Index start = std::exchange(end, write_npy_at(scratch_, end, stored, fills));
      std::optional<Compression> compression = options.compression;
      const std::optional<Compression> own = encoding_in(stored.metadata).compression;
      if (!compression && own)
        compression = own->codec == "gzip" ? *own : parse_compression("gzip");

      added.push_back(
          {item.path, {start, end - start, compression, element_encoding_in(stored.metadata)}});
      if (Staged& place = added.back().second; extends && stored.numbers && !place.elements) {
        // The room is a hole in the file until it is used.
        place.type = stored.numbers->type;
        place.room = 2 * place.size;
        end = start + place.room;
      }
    }
    fills.finish();
    for (const auto& [name, place] : added) {
      if (!place.type) continue;
      const std::string header = npy_header(Element::number(place.type->dtype), place.type->shape);
      scratch_->write_at(place.offset, std::as_bytes(std::span(header)));
    }
  } catch (...) {
    // After a full disk, the earlier saves need the room.
    [[maybe_unused]] const int freed = ftruncate(scratch_->descriptor(), scratch_end_);
    throw;
  }
  scratch_end_ = end;
  for (const auto& [name, place] : added) {
    if (members_.insert_or_assign(name, place).second) names_.push_back(name);
  }
  if (options.replace) keep_only(items, top);
  if (top.empty())
    root_ = merged_attributes(options.replace ? Metadata() : root_, items.front().metadata);
}

std::optional<StagedEdit::Staged> StagedEdit::extend(const Item& item) const {
  const Staged* const place = staged(item.path);
  if (place == nullptr || !place->type || !item.numbers) return std::nullopt;
  const ArrayType& before = *place->type;
  const Index rows = before.shape[0] + rows_added(opener_of(item.path)(), item);
  const ArrayType after{before.dtype, with_length(before.shape, 0, rows)};
  const Index header_size = std::ssize(npy_header(Element::number(after.dtype), after.shape));
  if (header_size != place->size - before.nbytes() || header_size + after.nbytes() > place->room)
    return std::nullopt;
  FileSink sink({scratch_, place->offset + header_size, after, scratch_->name()}, false);
  fill_after(before.shape, *item.numbers, sink);
  Staged longer = *place;
  longer.size = header_size + after.nbytes();
  longer.type = after;
  return longer;
}

Strings StagedEdit::others_within(const std::string& group, std::span<const Item> items) const {
  std::set<std::string> saved;
  for (const Item& item : items) {
    if (!item.is_group()) saved.insert(item.path);
  }
  Strings others;
  for (auto member = members_.lower_bound(group);
       member != members_.end() && member->first.starts_with(group); ++member) {
    if (is_within(member->first, group) && !saved.contains(member->first))
      others.push_back(member->first);
  }
  return others;
}

const StagedEdit::Staged* StagedEdit::staged(const std::string& name) const {
  const std::optional<Staged>& place = members_.at(name);
  return place ? &*place : nullptr;
}

Opener StagedEdit::opener_of(const std::string& name) const {
  const Staged* place = staged(name);
  if (place == nullptr)
    return [original = original_, name] { return original->find(name).value(); };
  // Its header may change, but these rows will not.
  if (place->type) {
    return [extent = FileExtent{scratch_, place->offset + place->size - place->type->nbytes(),
                                *place->type, scratch_->name() + ":" + name}]() -> Member {
      return std::make_shared<FileSource>(extent);
    };
  }
  if (place->elements) return encoded_opener(name, *place);
  return [file = scratch_, offset = place->offset, name] {
    return open_npy_at(file, offset, file->name() + ":" + name);
  };
}

void StagedEdit::keep_only(std::span<const Item> items, const std::string& group) {
  const Strings others = others_within(group, items);
  for (const std::string& name : others) members_.erase(name);
  if (!others.empty())
    std::erase_if(names_, [&](const std::string& name) { return !has_member(name); });
}

GroupPtr StagedEdit::members() const {
  Listing listing{scratch_->name() + ":"};
  for (const std::string& name : names_) listing.members.emplace_back(name, opener_of(name));
  listing.metadata = [root = root_] { return root; };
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

}  // namespace ndc::io
