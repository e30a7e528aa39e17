#include "io/store/remote/remote_file.h"

#include <cstring>
#include <mutex>

#include "engine/base/lru_cache.h"
#include "engine/storage/budget.h"
#include "io/store/remote/s3.h"
#include "io/store/remote/url.h"
#include "io/store/virtual_file.h"

namespace ndc::io {
namespace {

/// Headers are read a few bytes at a time, so short reads go through cached blocks of this size.
constexpr Index remote_block = 32 * kibibyte;

using BlockPtr = std::shared_ptr<const std::string>;

class RemoteFile final : public VirtualFile {
 public:
  explicit RemoteFile(const std::string& url) : VirtualFile(without_secrets(url)), url_(url) {}

  /// False after a 404.
  bool open() {
    std::string start;
    const auto take = [&](Index position, std::string_view bytes, bool is_partial) {
      if (position < remote_block) {
        start.resize(position);
        start += bytes.substr(0, remote_block - position);
      }
      if (position + std::ssize(bytes) <= remote_block) return;
      if (is_partial) throw wrong_range();
      if (!download_) download_ = File::create_spill();
      if (position <= remote_block) download_->write_at(0, std::as_bytes(std::span(start)));
      download_->write_at(position, std::as_bytes(std::span(bytes)));
    };
    const HttpResponse response = remote_get({url_, name(), 0, remote_block, take});
    if (response.status == 404) return false;
    // An empty object has no such range.
    if (response.status == 416) return true;
    if (!response.is_success()) throw http_error(name(), response);
    size_ = response.total;
    version_ = response.version;
    if (response.first != 0 || std::ssize(start) != std::min(size_, remote_block))
      throw wrong_range();
    first_block_ = std::make_shared<std::string>(std::move(start));
    return true;
  }

  Index size() const override { return size_; }
  bool is_remote() const override { return true; }

  /// A library may take a failed read for something that is absent, so after one nothing that was
  /// read can be trusted.
  void require_unchanged() const override {
    const std::lock_guard lock(mutex_);
    if (failure_) throw Error(*failure_);
  }

 private:
  Error wrong_range() const {
    return Error("cannot read {}: the server sends other bytes than those asked for", name());
  }

  void read_within(Index offset, std::span<std::byte> out) const override {
    if (download_) return download_->read_at(offset, out);
    if (std::ssize(out) > remote_block) return fetch(offset, out);
    while (!out.empty()) {
      const BlockPtr block = block_at(offset / remote_block * remote_block);
      const std::string_view part =
          std::string_view(*block).substr(offset % remote_block, out.size());
      std::memcpy(out.data(), part.data(), part.size());
      out = out.subspan(part.size());
      offset += std::ssize(part);
    }
  }

  BlockPtr block_at(Index start) const {
    static LruCache<std::pair<Identity, Index>, BlockPtr> blocks(128);
    if (start == 0) return first_block_;
    return blocks.get({identity(), start}, [&] {
      std::string bytes(std::min(remote_block, size_ - start), '\0');
      fetch(start, std::as_writable_bytes(std::span(bytes)));
      return std::make_shared<const std::string>(std::move(bytes));
    });
  }

  void fetch(Index offset, std::span<std::byte> out) const {
    require_unchanged();
    try {
      fetch_range(offset, out);
    } catch (const Error& error) {
      const std::lock_guard lock(mutex_);
      failure_ = error;
      throw;
    }
  }

  void fetch_range(Index offset, std::span<std::byte> out) const {
    const auto take = [&](Index position, std::string_view bytes, bool /*is_partial*/) {
      if (position + std::ssize(bytes) > std::ssize(out)) throw wrong_range();
      std::memcpy(out.data() + position, bytes.data(), bytes.size());
    };
    const HttpResponse response = remote_get({url_, name(), offset, std::ssize(out), take});
    if (response.status == 416 ||
        (response.is_success() && (response.total != size_ || response.version != version_)))
      throw Error("{} has changed on its server since ndc opened it", name()).hint("load it again");
    if (!response.is_success()) throw http_error(name(), response);
    if (response.first != offset || response.received != std::ssize(out)) throw wrong_range();
  }

  RemoteInput counted_;
  std::string url_;
  Index size_ = 0;
  std::string version_;
  BlockPtr first_block_;
  FilePtr download_;
  mutable std::mutex mutex_;
  mutable std::optional<Error> failure_;
};

class RemoteStore final : public ObjectStore {
 public:
  explicit RemoteStore(std::string url) : url_(std::move(url)) {}

  std::string name_of(const std::string& key) const override {
    return without_secrets(key.empty() ? url_ : url_below(url_, key));
  }
  bool is_remote() const override { return true; }

  FilePtr open(const std::string& key) const override {
    return find_remote_file(url_below(url_, key));
  }

  std::optional<Bytes> read(const std::string& key, Index most,
                            ScratchFrame& frame) const override {
    std::span<std::byte> room;
    const auto take = [&](Index position, std::string_view bytes, bool /*is_partial*/) {
      const Index end = position + std::ssize(bytes);
      if (end > most) throw too_large(key, most);
      if (end > std::ssize(room)) {
        const Index size = std::min(most, std::max(4 * end, 4 * mebibyte));
        std::byte* const larger = frame.take(size);
        std::copy_n(room.data(), position, larger);
        room = std::span(larger, size);
      }
      std::memcpy(room.data() + position, bytes.data(), bytes.size());
    };
    const HttpResponse response =
        remote_get({.url = url_below(url_, key), .name = name_of(key), .take = take});
    if (response.status == 404) return std::nullopt;
    if (response.status != 200) throw http_error(name_of(key), response);
    return room.first(response.received);
  }

  std::optional<Strings> folders_in(const std::string& key) const override {
    return is_s3(url_) ? std::optional(s3_folders_in(url_below(url_, key))) : std::nullopt;
  }

 private:
  RemoteInput counted_;
  std::string url_;
};

}  // namespace

FilePtr find_remote_file(const std::string& url) {
  const auto file = std::make_shared<RemoteFile>(url);
  return file->open() ? file : nullptr;
}

ObjectStorePtr remote_store(const std::string& url) { return std::make_shared<RemoteStore>(url); }

}  // namespace ndc::io
