#include "io/store/byte_stream.h"

#include "engine/base/interrupt.h"

namespace ndc::io {

EmitBytes writing_to(const FilePtr& file, Index offset) {
  return [file, offset](std::string_view bytes) mutable {
    file->write_at(offset, std::as_bytes(std::span(bytes)));
    offset += std::ssize(bytes);
  };
}

std::uint64_t number_in(std::string_view bytes, bool big_endian) {
  std::uint64_t number = 0;
  for (std::size_t place = 0; place < bytes.size(); ++place)
    number = number << 8 |
             static_cast<std::uint8_t>(bytes[big_endian ? place : bytes.size() - 1 - place]);
  return number;
}

std::string number_as_bytes(std::uint64_t number, Index size, bool big_endian) {
  std::string bytes(size, '\0');
  for (Index place = 0; place < size; ++place, number >>= 8)
    bytes[big_endian ? size - 1 - place : place] = static_cast<char>(number);
  return bytes;
}

void emit_from(const File& file, Index offset, Index size, const EmitBytes& emit) {
  std::string piece;
  for (Index done = 0; done < size; done += std::ssize(piece)) {
    throw_if_interrupted();
    piece.resize(std::min(mebibyte, size - done));
    file.read_at(offset + done, std::as_writable_bytes(std::span(piece)));
    emit(piece);
  }
  file.require_unchanged();
}

FilePtr spool(const std::string& name, const std::function<void(const EmitBytes&)>& produce) {
  const FilePtr spill = File::create_spill();
  produce(writing_to(spill, 0));
  return File::duplicate(spill->descriptor(), name);
}

}  // namespace ndc::io
