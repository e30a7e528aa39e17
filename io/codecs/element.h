#pragma once

#include <optional>

#include "engine/storage/groups/group.h"
#include "io/codecs/bit_format.h"

namespace ndc::io {

/// How a file lays out one element: a number, a string or a record, or a small array of those.
/// HDF5 types and .npy descriptions both come down to this.
struct Element {
  enum class Kind : std::uint8_t {
    number,
    bytes,         ///< A string of `size` bytes.
    utf32,         ///< A string of `size / 4` characters.
    text_pointer,  ///< A C string, as the HDF5 library takes and gives one of any length.
    record,
    unreadable,
  };
  enum class Padding : std::uint8_t { nulls, terminator, spaces };

  Kind kind = Kind::number;
  Index size = 0;    ///< In bytes, of one item of `shape`.
  Shape shape = {};  ///< Empty unless the element is itself an array.

  DType dtype = DType::uint8;
  bool big_endian = false;
  bool is_bitfield = false;
  std::optional<BitFormat> bits = {};  ///< For a number that is not stored as its dtype.

  std::vector<std::pair<std::string, std::int64_t>> enum_labels = {};

  Padding padding = Padding::nulls;
  bool declares_utf8 = false;

  std::vector<Element> fields = {};
  std::string name = {};  ///< As a field.
  Index offset = 0;       ///< As a field.

  /// What it is, where the dtype does not say: "12-bit integers", "references".
  std::string description = {};

  static Element number(DType dtype, bool big_endian = false) {
    return {.size = itemsize(dtype), .dtype = dtype, .big_endian = big_endian};
  }

  /// Throws past 64 bits.
  Index total_size() const;

  /// Whether an array of these can be read as it lies, byte order aside.
  bool is_plain() const { return kind == Kind::number && !bits && shape.empty(); }

  /// How an array of these is read from a file: as its dtype, or as bytes on one more axis.
  ArrayType stored_type(const Shape& array_shape) const;
};

/// Numbers, text or a table, from a source of the element's stored_type(). Throws for an element
/// that is unreadable; a table throws only when such a column is used.
Member open_elements(const Element& element, const SourcePtr& stored, const std::string& address);

}  // namespace ndc::io
