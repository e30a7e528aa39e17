#pragma once

#include "io/formats/matlab/elements.h"
#include "io/formats/writing.h"

namespace ndc::io::matlab {

/// Bytes that are to follow one another, each a whole file.
struct Pieces {
  std::vector<FilePtr> files = {};
  Index size = 0;

  void add(const FilePtr& file);
  void add(std::string bytes);
  void add(const Pieces& more);
  void emit(const EmitBytes& to) const;
};

/// A matrix without its tag and its name, which depend on where it is put.
struct MatrixParts {
  unsigned flags = 0;
  Shape shape = {1, 1};
  Pieces elements = {};
  Index sparse_room = 0;

  /// Throws if it is too large for the format.
  Pieces with_name(const std::string& name, const std::string& address) const;
};

/// Converts numbers, text or a sparse array. Large data goes to the end of `scratch`.
MatrixParts matrix_for(const Item& item, const std::string& address, const FilePtr& scratch);

/// The start of an array of structs. The fields of each must follow, as whole elements.
MatrixParts struct_of(const Strings& fields, const Shape& shape);

std::string tag_for(Type type, Index size);

}  // namespace ndc::io::matlab
