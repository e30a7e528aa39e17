#include "io/codecs/zip_store.h"

#include <map>

#include "io/codecs/compressors.h"
#include "io/store/virtual_file.h"

namespace ndc::io {
namespace {

class ZipStore final : public ObjectStore {
 public:
  ZipStore(FilePtr file, std::shared_ptr<zip::Archive> archive, const std::string& folder)
      : file_(std::move(file)), archive_(std::move(archive)) {
    // Zarr's writer adds an entry anew each time that it changes, so the last one counts.
    for (const zip::Entry& entry : archive_->entries()) {
      if (entry.name.starts_with(folder)) entries_[entry.name.substr(folder.size())] = entry;
    }
  }

  std::string name_of(const std::string& key) const override {
    return key.empty() ? file_->name() : file_->name() + ":/" + key;
  }

  FilePtr open(const std::string& key) const override {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    const zip::Entry& entry = found->second;
    if (entry.is_stored()) return packed(entry, key);
    return spool(name_of(key), [&](const EmitBytes& emit) {
      zip::EntryReader reader(*archive_, entry);
      for (std::string piece; !(piece = reader.read(mebibyte)).empty();) emit(piece);
    });
  }

  std::optional<Bytes> read(const std::string& key, Index most,
                            ScratchFrame& frame) const override {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return std::nullopt;
    const zip::Entry& entry = found->second;
    if (entry.size > most || entry.packed_size / 2 > most) throw too_large(key, most);
    const FilePtr stored = packed(entry, key);
    std::span bytes(frame.take(entry.packed_size), entry.packed_size);
    stored->read_at(0, bytes);
    if (!entry.is_stored()) {
      const std::span room(frame.take(entry.size), entry.size);
      bytes = room.first(decode_raw_deflate(bytes, room));
    }
    if (crc32_of(bytes) != entry.checksum) throw zip::bad_checksum(name_of(key));
    return bytes;
  }

  std::optional<Strings> folders_in(const std::string& key) const override {
    const std::string prefix = key.empty() ? "" : key + "/";
    Strings names;
    for (auto next = entries_.lower_bound(prefix);
         next != entries_.end() && next->first.starts_with(prefix);) {
      const std::size_t slash = next->first.find('/', prefix.size());
      if (slash == std::string::npos) {
        ++next;
        continue;
      }
      names.push_back(next->first.substr(prefix.size(), slash - prefix.size()));
      next = entries_.lower_bound(prefix + names.back() + char{'/' + 1});
    }
    return names;
  }

 private:
  FilePtr packed(const zip::Entry& entry, const std::string& key) const {
    return part_of_file(file_, archive_->offset_of(entry), entry.packed_size, name_of(key));
  }

  FilePtr file_;
  std::shared_ptr<zip::Archive> archive_;
  std::map<std::string, zip::Entry> entries_;
};

}  // namespace

ObjectStorePtr zip_store(const FilePtr& file, std::shared_ptr<zip::Archive> archive,
                         const std::string& folder) {
  return std::make_shared<ZipStore>(file, std::move(archive), folder);
}

}  // namespace ndc::io
