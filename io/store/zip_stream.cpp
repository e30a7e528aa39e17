#include "io/store/zip_stream.h"

#include <algorithm>

#include "engine/base/interrupt.h"

namespace ndc::io::zip {
namespace {

Index sought(const void* data, Index position, Index end) {
  const auto& seek = *static_cast<const zip_source_args_seek_t*>(data);
  return seek.offset + (seek.whence == SEEK_CUR ? position : seek.whence == SEEK_END ? end : 0);
}

}  // namespace

Stream::Stream(FilePtr input, Index start, Index size, FilePtr output, Index buffer_bytes,
               std::exception_ptr& failure)
    : input_(std::move(input)),
      start_(start),
      size_(size),
      output_(std::move(output)),
      buffer_bytes_(buffer_bytes),
      failure_(failure) {}

zip_int64_t Stream::serve(void* stream, void* data, zip_uint64_t length, zip_source_cmd_t command) {
  Stream& self = *static_cast<Stream*>(stream);
  try {
    return self.answer(data, static_cast<Index>(length), command);
  } catch (...) {
    self.failure_ = std::current_exception();
    return -1;
  }
}

void Stream::overlay(Index position, std::string bytes) {
  overlay_start_ = position;
  overlay_ = std::move(bytes);
}

Index Stream::answer(void* data, Index length, zip_source_cmd_t command) {
  switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return output_ ? ZIP_SOURCE_SUPPORTS_WRITABLE : ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT: {
      auto& status = *static_cast<zip_stat_t*>(data);
      status.size = size_;
      status.valid |= ZIP_STAT_SIZE;
      return sizeof status;
    }
    case ZIP_SOURCE_ERROR: {
      const std::array<int, 2> codes{ZIP_ER_INVAL, 0};
      std::copy(codes.begin(), codes.end(), static_cast<int*>(data));
      return sizeof codes;
    }
    case ZIP_SOURCE_OPEN: return position_ = 0;
    case ZIP_SOURCE_CLOSE: std::string().swap(window_); return 0;
    case ZIP_SOURCE_READ: return read(static_cast<char*>(data), length);
    case ZIP_SOURCE_TELL: return position_;
    case ZIP_SOURCE_SEEK: {
      const Index next = sought(data, position_, size_);
      if (next < 0 || next > size_) return -1;
      position_ = next;
      return 0;
    }
    case ZIP_SOURCE_WRITE:
      unwritten_.append(static_cast<const char*>(data), length);
      if (std::ssize(unwritten_) >= buffer_bytes_) flush();
      return length;
    case ZIP_SOURCE_TELL_WRITE: return unwritten_start_ + std::ssize(unwritten_);
    case ZIP_SOURCE_SEEK_WRITE:
      flush();
      unwritten_start_ = sought(data, unwritten_start_, output_->size());
      return 0;
    case ZIP_SOURCE_COMMIT_WRITE: flush(); return 0;
    default: return 0;
  }
}

Index Stream::read(char* out, Index length) {
  length = std::min(length, size_ - position_);
  if (length == 0) return 0;
  if (position_ < window_start_ || position_ + length > window_start_ + std::ssize(window_)) {
    throw_if_interrupted();
    window_start_ = position_;
    window_.resize(std::min(std::max(length, buffer_bytes_), size_ - position_));
    input_->read_at(start_ + position_, std::as_writable_bytes(std::span(window_)));
    input_->require_unchanged();
  }
  window_.copy(out, length, position_ - window_start_);
  const Index end = std::min(position_ + length, overlay_start_ + std::ssize(overlay_));
  for (Index at = std::max(position_, overlay_start_); at < end; ++at)
    out[at - position_] = overlay_[at - overlay_start_];
  position_ += length;
  return length;
}

void Stream::flush() {
  output_->write_at(unwritten_start_, std::as_bytes(std::span(unwritten_)));
  unwritten_start_ += std::ssize(unwritten_);
  unwritten_.clear();
}

}  // namespace ndc::io::zip
