#include "io/store/byte_reader.h"

#include "engine/base/error.h"

namespace ndc::io {

void ByteReader::require(Index count) const {
  if (count < 0 || count > left())
    throw Error("{} is truncated or damaged: a header claims more bytes than there are",
                file_.name());
}

void ByteReader::skip(Index count) {
  require(count);
  position_ += count;
}

std::string ByteReader::take(Index count) {
  require(count);
  if (position_ + count > window_start_ + std::ssize(window_)) {
    window_start_ = position_;
    window_ = file_.bytes_at(position_, std::max(count, kibibyte));
  }
  return window_.substr(std::exchange(position_, position_ + count) - window_start_, count);
}

Index ByteReader::number(Index bytes) {
  const auto found = static_cast<Index>(number_in(take(bytes), big_endian_));
  if (found < 0) throw Error("{} is damaged: a size is past 63 bits", file_.name());
  return found;
}

}  // namespace ndc::io
