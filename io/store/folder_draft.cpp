#include "io/store/folder_draft.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <set>

#include "engine/storage/groups/group.h"
#include "io/store/paths.h"
#include "io/store/permissions.h"

namespace ndc::io {
namespace {

/// The nearest folder at or above the key that is replaced, or the end.
auto replaced_folder_of(const FolderDraft::Changes& changes, std::string key) {
  for (;; key = parent_member_path(key)) {
    const auto found = changes.folders.find(key);
    if (found != changes.folders.end() || key.empty()) return found;
  }
}

std::string place_below(const std::pair<const std::string, std::string>& folder,
                        const std::string& key) {
  if (folder.second.empty()) return "";
  return folder.second + (folder.first.empty() ? "/" : "") + key.substr(folder.first.size());
}

class DraftStore final : public FolderStore {
 public:
  DraftStore(std::string name, std::string draft, FolderDraft::Changes changes)
      : FolderStore(std::move(name)), draft_(std::move(draft)), changes_(std::move(changes)) {}

  std::string place_of(const std::string& key) const override {
    const auto file = changes_.files.find(key);
    const auto folder = replaced_folder_of(changes_, key);
    if ((file == changes_.files.end() && folder == changes_.folders.end()) || !is_folder(draft_))
      return name_of(key);
    return file != changes_.files.end() ? file->second : place_below(*folder, key);
  }

  std::optional<Strings> folders_in(const std::string& key) const override {
    const Strings present = FolderStore::folders_in(key).value();
    std::set<std::string> names(present.begin(), present.end());
    for (const auto& [path, place] : changes_.folders) {
      if (path.empty() || parent_member_path(path) != key) continue;
      place.empty() ? void(names.erase(last_name(path))) : void(names.insert(last_name(path)));
    }
    return Strings(names.begin(), names.end());
  }

 private:
  std::string draft_;
  FolderDraft::Changes changes_;
};

void remove_tree(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

/// As make_folders(), but it leaves the cause of a failure in errno.
bool try_make_folder_for(const std::string& place) {
  std::error_code failure;
  std::filesystem::create_directories(std::filesystem::path(place).parent_path(), failure);
  errno = failure.value();
  return !failure;
}

void move_to(const std::string& from, const std::string& to, const std::string& name) {
  if (rename(from.c_str(), to.c_str()) == 0) return;
  if (errno != ENOENT || !try_make_folder_for(to) || rename(from.c_str(), to.c_str()) != 0)
    throw os_error("write", name);
}

void sync_tree(const std::string& place) {
  if (is_folder(place)) {
    for (const std::string& name : names_in_folder(place))
      sync_tree(formatted("{}/{}", place, name));
  } else {
    File::open_for_reading(place)->sync();
  }
}

void keep_permissions(const std::string& old, const std::string& place) {
  copy_permissions(*File::open_for_reading(old), *File::open_for_reading(place));
}

}  // namespace

void FolderDraft::Changes::replace_folder(const std::string& key, std::string place) {
  for (auto* changes : {&folders, &files}) {
    changes->erase(key.empty() ? changes->begin() : changes->lower_bound(key + '/'),
                   key.empty() ? changes->end() : changes->lower_bound(key + char{'/' + 1}));
  }
  folders[key] = std::move(place);
}

FolderDraft::FolderDraft(const Replacement& lock)
    : name_(lock.draft()->name()), target_(lock.target()), staging_(lock.draft_path() + "s") {
  restore_displaced();
  remove_tree(staging_);
  // Nobody else may look in before it has the permissions of the original.
  if (mkdir(staging_.c_str(), is_folder(target_) ? 0700 : 0777) != 0)
    throw os_error("write", name_);
  own_ = formatted("{}/{}", staging_, std::chrono::system_clock::now().time_since_epoch().count());
  try {
    if (is_folder(target_)) keep_permissions(target_, staging_);
    make_folders(own_);
  } catch (const Error&) {
    remove_tree(staging_);
    throw;
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory is left to throw.
FolderDraft::~FolderDraft() {
  try {
    restore_displaced();
    remove_tree(staging_);
  } catch (const Error&) {  // The next writer tries again.
  }
}

std::string FolderDraft::new_place() { return formatted("{}/{}", own_, places_made_++); }

std::string FolderDraft::new_folder() {
  std::string place = new_place();
  if (mkdir(place.c_str(), 0777) != 0) throw os_error("write", name_);
  return place;
}

void FolderDraft::discard_since(Index mark) {
  for (; mark < places_made_; ++mark) remove_tree(formatted("{}/{}", own_, mark));
}

std::shared_ptr<const FolderStore> FolderDraft::store_with(const Changes& changes) const {
  return std::make_shared<DraftStore>(name_, own_, changes);
}

Message FolderDraft::description_of(const Changes& changes) const {
  Message message;
  message.put_text(name_).put_text(own_);
  for (const auto* places : {&changes.folders, &changes.files}) {
    message.put(places->size());
    for (const auto& [key, place] : *places) message.put_text(key).put_text(place);
  }
  return message;
}

ObjectStorePtr FolderDraft::described_store(Message description) {
  std::string name = description.take_text();
  std::string draft = description.take_text();
  Changes changes;
  for (auto* places : {&changes.folders, &changes.files}) {
    for (auto left = description.take<std::size_t>(); left > 0; --left) {
      const std::string key = description.take_text();
      (*places)[key] = description.take_text();
    }
  }
  return std::make_shared<DraftStore>(std::move(name), std::move(draft), std::move(changes));
}

FolderDraft::Changes FolderDraft::prepare(const Changes& changes) const {
  Changes visible;
  const auto place_or_keep = [&](const auto& change, auto& kept) {
    const auto& [key, place] = change;
    const auto above = replaced_folder_of(visible, key);
    if (above == visible.folders.end()) return void(kept.insert(change));
    if (!place.empty()) move_to(place, place_below(*above, key), name_);
  };
  for (const auto& folder : changes.folders) place_or_keep(folder, visible.folders);
  for (const auto& file : changes.files) place_or_keep(file, visible.files);
  // Otherwise a power cut could keep the new names and lose the new bytes.
  for (const auto* places : {&visible.folders, &visible.files}) {
    for (const auto& [key, place] : *places) {
      if (place.empty() || !is_folder(target_)) continue;
      sync_tree(place);
      if (const std::string old = target_ + "/" + key; access(old.c_str(), F_OK) == 0)
        keep_permissions(old, place);
    }
  }
  return visible;
}

void FolderDraft::put_folder(const std::string& key, const std::string& place) {
  const std::string old = key.empty() ? target_ : target_ + "/" + key;
  if (place.empty()) return is_folder(old) ? move_to(old, new_place(), name_) : void();
  if (!is_folder(old)) return move_to(place, old, name_);
  if (renameat2(AT_FDCWD, place.c_str(), AT_FDCWD, old.c_str(), RENAME_EXCHANGE) == 0) return;
  if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP) throw os_error("write", name_);
  // NFS and Lustre cannot exchange two names, so the old folder first moves to where
  // restore_displaced() finds it.
  const std::string displaced = staging_ + "/displaced";
  remove_tree(displaced);
  write_file(displaced + "/key", name_, bytes_of(key));
  move_to(old, displaced + "/folder", name_);
  move_to(place, old, name_);
}

void FolderDraft::restore_displaced() const {
  const std::string displaced = staging_ + "/displaced";
  if (!is_folder(displaced + "/folder")) return;
  const std::string key = File::open_for_reading(displaced + "/key")->bytes_at(0, mebibyte);
  const std::string old = key.empty() ? target_ : target_ + "/" + key;
  if (!is_folder(old)) move_to(displaced + "/folder", old, name_);
}

void FolderDraft::put_file(const std::string& key, const std::string& place) const {
  move_to(place, target_ + "/" + key, name_);
}

FilePtr create_file(const std::string& place, const std::string& name) {
  const auto create = [&] { return open(place.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666); };
  int descriptor = create();
  if (descriptor < 0 && errno == ENOENT && try_make_folder_for(place)) descriptor = create();
  if (descriptor < 0) throw os_error("write", name);
  return std::make_shared<File>(descriptor, name);
}

void write_file(const std::string& place, const std::string& name, Bytes content) {
  const FilePtr file = create_file(place, name);
  file->write_at(0, content);
  file->flush();
}

}  // namespace ndc::io
