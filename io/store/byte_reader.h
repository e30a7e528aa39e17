#pragma once

#include "io/store/byte_stream.h"

namespace ndc::io {

/// Reads a header field by field. Whatever would pass the end of the file is an error, before
/// anything is allocated for it.
class ByteReader {
 public:
  ByteReader(const File& file, Index position, bool big_endian)
      : file_(file), size_(file.size()), position_(position), big_endian_(big_endian) {}

  Index position() const { return position_; }
  Index left() const { return size_ - position_; }

  std::string take(Index count);
  void skip(Index count);

  /// An unsigned integer of so many bytes, which must be below 2**63.
  Index number(Index bytes);

 private:
  void require(Index count) const;

  const File& file_;
  Index size_;
  Index position_;
  bool big_endian_;
  std::string window_;
  Index window_start_ = 0;
};

}  // namespace ndc::io
