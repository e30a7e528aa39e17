#pragma once

#include <string>

#include "engine/base/error.h"
#include "engine/storage/file.h"
#include "engine/storage/file_dtype.h"
#include "engine/storage/flat_source.h"

namespace ndc {

/// An array whose elements lie end to end in a file.
struct FileExtent {
  FilePtr file;
  Index offset = 0;
  ArrayType type;
  std::string name;  ///< The array's address.
  bool big_endian = false;
  bool fortran_order = false;

  Axes order() const {
    return fortran_order ? ndc::fortran_order(type.ndim()) : c_order(type.ndim());
  }
};

/// The error for an array of which only the first `bytes_present` are there.
Error truncated_array(const FileExtent& extent, Index bytes_present);

class FileSource final : public FlatSource {
 public:
  /// Throws if the file is too short to hold the array.
  explicit FileSource(FileExtent extent);

  void read(const Region& region, std::byte* out) const override;
  const std::byte* try_view_run(Index first, Index count) const override;
  const FileExtent* file_extent() const override { return &extent_; }
  std::string describe() const override { return extent_.name; }

 private:
  void read_run(Index first, Index count, std::byte* out) const override;
  bool is_remote() const override { return extent_.file->is_remote(); }

  FileExtent extent_;
};

/// Writes C order and native byte order.
class FileSink final : public Sink {
 public:
  /// If it `reserves` the disk space, the file reaches to the array's end from now on.
  explicit FileSink(FileExtent extent, bool reserves = true);

  void write(const Region& region, const std::byte* data) override;
  const FileExtent* file_extent() const override { return &extent_; }

 private:
  FileExtent extent_;
};

}  // namespace ndc
