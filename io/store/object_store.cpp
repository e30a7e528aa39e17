#include "io/store/object_store.h"

#include <fcntl.h>

#include <filesystem>

#include "io/store/paths.h"

namespace ndc::io {

std::optional<Bytes> ObjectStore::read(const std::string& key, Index most,
                                       ScratchFrame& frame) const {
  const FilePtr file = open(key);
  if (!file) return std::nullopt;
  const Index size = file->size();
  if (size > most) throw too_large(key, most);
  const std::span bytes(frame.take(size), size);
  file->read_at(0, bytes);
  file->require_unchanged();
  return bytes;
}

Error ObjectStore::too_large(const std::string& key, Index most) const {
  return Error("{} is damaged: it has more than the {} that it may", name_of(key),
               byte_size_text(most));
}

std::string FolderStore::name_of(const std::string& key) const {
  return key.empty() ? path_ : path_ + "/" + key;
}

FilePtr FolderStore::open(const std::string& key) const {
  const std::string place = place_of(key);
  // Without O_NONBLOCK, a named pipe in the folder would hold the run for ever.
  const int descriptor = ::open(place.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0 && errno != ENOENT && errno != ENOTDIR) throw os_error("open", name_of(key));
  if (descriptor < 0) {
    // Tools such as git-annex leave a link in place of data that has not been fetched.
    if (std::error_code ignored; std::filesystem::is_symlink(place, ignored))
      throw Error("{} is a link to a file that is missing", name_of(key));
    return nullptr;
  }
  const auto file = std::make_shared<File>(descriptor, name_of(key));
  if (!file->is_regular()) throw Error("{} is not a regular file", file->name());
  file->detect_changes(true);
  return file;
}

std::optional<Strings> FolderStore::folders_in(const std::string& key) const {
  const std::string place = place_of(key);
  Strings names = place.empty() ? Strings() : names_in_readable_folder(place);
  std::erase_if(names, [&](const std::string& name) { return !is_folder(place + "/" + name); });
  return names;
}

std::string FolderStore::version_of(const std::string& key) const {
  struct stat status {};
  if (stat(place_of(key).c_str(), &status) != 0) return "none";
  return formatted("{} {} {} {}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                   status.st_mtim.tv_nsec);
}

}  // namespace ndc::io
