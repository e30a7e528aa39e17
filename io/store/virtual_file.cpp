#include "io/store/virtual_file.h"

#include <atomic>
#include <cstring>

#include "engine/base/error.h"

namespace ndc::io {
namespace {

std::atomic<std::uint64_t> virtual_files_made = 0;

class FilePart final : public VirtualFile {
 public:
  FilePart(FilePtr file, Index offset, Index size, std::string name)
      : VirtualFile(std::move(name)), file_(std::move(file)), offset_(offset), size_(size) {}

  Index size() const override { return size_; }
  bool is_remote() const override { return file_->is_remote(); }

 private:
  void read_within(Index offset, std::span<std::byte> out) const override {
    file_->read_at(offset_ + offset, out);
    file_->require_unchanged();
  }

  FilePtr file_;
  Index offset_;
  Index size_;
};

class MemoryFile final : public VirtualFile {
 public:
  MemoryFile(std::string bytes, std::string name)
      : VirtualFile(std::move(name)), bytes_(std::move(bytes)) {}

  Index size() const override { return std::ssize(bytes_); }

 private:
  void read_within(Index offset, std::span<std::byte> out) const override {
    std::memcpy(out.data(), bytes_.data() + offset, out.size());
  }

  std::string bytes_;
};

}  // namespace

VirtualFile::VirtualFile(std::string name)
    : File(-1, std::move(name)), number_(++virtual_files_made) {}

void VirtualFile::read_at(Index offset, std::span<std::byte> out) const {
  if (out.empty()) return;
  if (offset < 0 || std::ssize(out) > size() - offset)
    throw Error("{} is truncated: it ends at byte {}", name(), size());
  read_within(offset, out);
}

FilePtr part_of_file(const FilePtr& file, Index offset, Index size, std::string name) {
  if (offset < 0 || size < 0 || size > file->size() - offset)
    throw Error("{} is truncated or damaged: it claims more bytes than there are", name);
  return std::make_shared<FilePart>(file, offset, size, std::move(name));
}

FilePtr file_in_memory(std::string bytes, std::string name) {
  return std::make_shared<MemoryFile>(std::move(bytes), std::move(name));
}

}  // namespace ndc::io
