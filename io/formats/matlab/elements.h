#pragma once

#include "engine/storage/file.h"
#include "engine/storage/groups/group.h"

// A MAT-file is a header and tagged elements. A matrix is an element that holds further ones.

namespace ndc::io::matlab {

inline constexpr Index header_bytes = 128;
inline constexpr Index tag_bytes = 8;

/// Where the header says at which offset the hidden variable lies that objects refer to.
inline constexpr Index subsystem_offset_at = 116;

enum class Type : std::uint8_t {
  int8 = 1,
  uint8 = 2,
  uint16 = 4,
  int32 = 5,
  uint32 = 6,
  matrix = 14,
  compressed = 15,
  utf8 = 16,
  utf16 = 17,
  utf32 = 18
};
enum class Class : std::uint8_t {
  cell = 1,
  structure = 2,
  object = 3,
  text = 4,
  sparse = 5,
  opaque = 17
};
enum Flags : std::uint16_t { logical_flag = 0x200, complex_flag = 0x800 };

/// The codes of a dtype, as the type of an element and as the class of a matrix.
struct NumberCodes {
  DType dtype;
  int type;
  int matrix_class;
};
std::span<const NumberCodes> number_codes();

struct Element {
  Type type;
  FilePtr content;
  Index end;  ///< With its padding, in what holds it.
};

Element element_at(const FilePtr& holder, Index offset, bool big_endian);

/// What every matrix begins with.
struct Matrix {
  FilePtr content;
  bool big_endian = false;
  unsigned flags = 6;  ///< The lowest byte is the class.
  Shape shape = {0, 0};
  std::string name = {};
  Index next = 0;  ///< Where the element after those begins.

  /// Throws if it is damaged. No content at all is an empty matrix of doubles.
  Matrix(FilePtr its_content, bool is_big_endian);

  Class kind() const { return static_cast<Class>(flags & 0xFF); }
  Element take() { return advance(element_at(content, next, big_endian)); }

  /// For a struct: the names of its fields. Their matrices follow, for each of its elements.
  Strings take_field_names();

 private:
  Element advance(Element element) {
    next = element.end;
    return element;
  }
};

struct Variable {
  std::string name;
  Index offset;
  FilePtr stored;  ///< With its tag.
  FilePtr matrix;  ///< The content of that. It is inflated when more than its start is read.
  bool is_compressed;
};

/// How Metadata::stored_as begins, by which a copy becomes the same again.
inline constexpr std::string_view cell_array = "a MATLAB cell array",
                                  struct_array = "a MATLAB struct array",
                                  char_matrix = "a MATLAB char matrix";

bool is_big_endian(const File& file);
std::vector<Variable> read_variables(const FilePtr& file);

/// Numbers, text or a sparse array, or a group for a struct or for cells that are not all strings.
Member open_matrix(const Matrix& matrix, const std::string& address, bool is_compressed,
                   int depth = 0);

}  // namespace ndc::io::matlab
