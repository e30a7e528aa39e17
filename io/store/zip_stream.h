#pragma once

#include <zip.h>

#include <exception>

#include "engine/storage/file.h"

namespace ndc::io::zip {

/// A stretch of a File as a libzip source. What the library writes in its place goes to `output`.
/// Both are buffered, as the library moves a few bytes or kilobytes at a time.
class Stream {
 public:
  /// An exception cannot pass through the library, so it is left in `failure`.
  Stream(FilePtr input, Index start, Index size, FilePtr output, Index buffer_bytes,
         std::exception_ptr& failure);

  /// A zip_source_callback, for which `stream` is one of these.
  static zip_int64_t serve(void* stream, void* data, zip_uint64_t length, zip_source_cmd_t command);

  const FilePtr& input() const { return input_; }
  const FilePtr& output() const { return output_; }
  Index position() const { return position_; }

  /// Makes the input read as if it had these bytes at `position`.
  void overlay(Index position, std::string bytes);

 private:
  Index answer(void* data, Index length, zip_source_cmd_t command);
  Index read(char* out, Index length);
  void flush();

  FilePtr input_;
  Index start_;
  Index size_;
  FilePtr output_;
  Index buffer_bytes_;
  std::exception_ptr& failure_;

  Index position_ = 0;
  std::string window_;
  Index window_start_ = 0;
  std::string overlay_;
  Index overlay_start_ = 0;

  std::string unwritten_;
  Index unwritten_start_ = 0;
};

}  // namespace ndc::io::zip
