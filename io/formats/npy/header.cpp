#include "io/formats/npy/header.h"

#include <cstring>

#include "engine/base/error.h"
#include "engine/storage/runs.h"
#include "io/codecs/recode.h"
#include "io/formats/npy/dictionary.h"

namespace ndc::io {
namespace {

constexpr Index longest_header = mebibyte;

}  // namespace

NpyHeader NpyHeader::read(const std::function<std::string(Index)>& next,
                          const std::string& address) {
  const auto read_bytes = [&](Index count) {
    std::string bytes = next(count);
    if (std::ssize(bytes) < count)
      throw Error("{} is truncated: it ends within its header", address);
    return bytes;
  };
  const int version = static_cast<unsigned char>(read_bytes(2)[0]);
  if (version < 1 || version > 3) {
    throw Error("{} has .npy version {}, and ndc reads 1 to 3", address, version);
  }
  const std::string length_bytes = read_bytes(version == 1 ? 2 : 4);
  Index length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > longest_header) {
    throw Error("{} has a header of {}, past the limit of {}", address, byte_size_text(length),
                byte_size_text(longest_header));
  }
  std::string dictionary = read_bytes(length);
  if (version < 3 && !is_ascii(dictionary))
    dictionary = Recoder("LATIN1", "UTF-8").convert(dictionary).value();
  try {
    NpyHeader header = read_npy_dictionary(dictionary);
    header.size = std::ssize(npy_signature) + 2 + std::ssize(length_bytes) + length;
    return header;
  } catch (Error& error) {
    throw error.about("cannot read " + address);
  }
}

FileExtent NpyHeader::extent(const FilePtr& file, Index offset, const std::string& address) const {
  if (element.is_plain()) {
    return {file,    offset + size,      {element.dtype, shape},
            address, element.big_endian, fortran_order};
  }
  // In Fortran order too, the bytes of each element lie together.
  const Shape stored = fortran_order ? Shape(shape.rbegin(), shape.rend()) : shape;
  return {file, offset + size, element.stored_type(stored), address};
}

Member NpyHeader::open(const SourcePtr& stored) const {
  if (element.is_plain() || !fortran_order)
    return open_elements(element, stored, stored->describe());
  Axes axes = ndc::fortran_order(static_cast<int>(shape.size()));
  axes.push_back(static_cast<int>(axes.size()));
  return open_elements(element, with_axes(stored, axes), stored->describe());
}

std::string npy_header(const Element& element, const Shape& shape) {
  constexpr Index alignment = 64;
  constexpr Index longest_in_version_1 = 65535 - alignment;
  std::string dictionary = npy_dictionary(element, shape);
  if (std::ssize(dictionary) + alignment > longest_header) {
    throw Error("these columns need a .npy header past the limit of {}",
                byte_size_text(longest_header));
  }
  const char version = !is_ascii(dictionary)                           ? 3
                       : std::ssize(dictionary) > longest_in_version_1 ? 2
                                                                       : 1;
  std::string header = std::string(npy_signature) + version + '\0';
  const Index length_bytes = version == 1 ? 2 : 4;
  const Index preamble = std::ssize(header) + length_bytes;
  const Index length = round_up(preamble + std::ssize(dictionary) + 1, alignment) - preamble;
  dictionary.resize(length - 1, ' ');
  return header.append(reinterpret_cast<const char*>(&length), length_bytes) + dictionary + "\n";
}

}  // namespace ndc::io
