#pragma once

#include "engine/storage/file.h"

namespace ndc::io {

/// Bytes that read as a file, but have no descriptor of their own.
class VirtualFile : public File {
 public:
  explicit VirtualFile(std::string name);

  bool is_regular() const final { return true; }
  Identity identity() const final { return {~std::uint64_t{0}, number_}; }
  Stamp stamp() const final { return {size(), 0, 0}; }
  void read_at(Index offset, std::span<std::byte> out) const final;

 private:
  /// The bytes lie within size(), and are at least one. Thread-safe.
  virtual void read_within(Index offset, std::span<std::byte> out) const = 0;

  std::uint64_t number_;
};

/// A stretch of a file as a file of its own. Throws if the file ends first.
FilePtr part_of_file(const FilePtr& file, Index offset, Index size, std::string name);

FilePtr file_in_memory(std::string bytes, std::string name);

}  // namespace ndc::io
