#pragma once

#include "io/formats/hdf5/types.h"

namespace ndc::io::hdf5 {

using SharedType = std::shared_ptr<const Handle>;

/// The elements of a dataset or an attribute, whatever their type.
struct StoredValues {
  std::string address;
  Shape shape;
  SharedType type;

  /// A source of the element's stored_type(). `part` is `type`, or a compound with one of its
  /// fields.
  std::function<SourcePtr(const SharedType& part, const Element& element)> open_bytes;

  /// `count` elements from position `first`, each of which is `each` strings of varying length.
  std::function<NullableStrings(hid_t part, Index first, Index count, Index each)> read_strings;

  /// Whether it is a compound that reads as a table whatever its fields are called.
  bool is_table = false;

  /// Numbers, text or a table. Throws for a type that ndc does not read. The Lock must be held.
  Member open() const;
};

/// Copies the strings that the library has allocated, and frees them.
NullableStrings take_strings(const std::vector<char*>& pointers);

}  // namespace ndc::io::hdf5
