#include "io/formats/hdf5/stored_values.h"

#include <algorithm>

namespace ndc::io::hdf5 {
namespace {

using Kind = Element::Kind;

/// If not, its bytes in the file may differ from those that the library gives, and even in number.
bool is_self_contained(const Element& element) {
  return element.kind != Kind::text_pointer && element.kind != Kind::unreadable &&
         std::all_of(element.fields.begin(), element.fields.end(), is_self_contained);
}

/// A field, and the names of the records that lead to it.
struct FieldPath {
  SharedType type;
  std::vector<std::string> names = {};

  /// The library matches the members of compounds by name, and so reads only this field.
  SharedType alone() const {
    SharedType inner = type;
    for (auto name = names.rbegin(); name != names.rend(); ++name) {
      Handle outer(H5Tcreate(H5T_COMPOUND, H5Tget_size(*inner)), "read a column");
      check(H5Tinsert(outer, name->c_str(), 0, *inner), "read a column");
      inner = std::make_shared<Handle>(std::move(outer));
    }
    return inner;
  }
};

SourcePtr open_strings(const StoredValues& values, const FieldPath& field, const Element& element,
                       const std::string& address) {
  const Index each = element_count(element.shape);
  const auto read = [read_strings = values.read_strings, part = field.alone(), each](Index first,
                                                                                     Index count) {
    const Index first_element = first / each;
    NullableStrings strings =
        read_strings(*part, first_element, ceil_div(first + count, each) - first_element, each);
    strings.erase(strings.begin(), strings.begin() + first % each);
    strings.resize(count);
    return strings;
  };
  // A null pointer is a gap that ndc saved, or was never written. h5py gives '' for it.
  return nullable_text_source(address, followed_by(values.shape, element.shape), read,
                              {0, element.declares_utf8}, empty_cell);
}

Member open_part(const StoredValues& values, const FieldPath& field, const std::string& address) {
  const Lock lock;
  const Element element =
      values.is_table && field.names.empty() ? record_of(*field.type) : element_of(*field.type);
  try {
    element.stored_type(values.shape);
  } catch (Error& error) {
    throw error.about(address);
  }
  if (is_self_contained(element))
    return open_elements(element, values.open_bytes(field.alone(), element), address);
  if (element.kind == Kind::text_pointer) return open_strings(values, field, element, address);
  if (element.kind == Kind::unreadable || !element.shape.empty()) {
    throw Error(
        "{} holds {}, which ndc does not read", address,
        element.kind == Kind::record ? "arrays of records that vary in size" : element.description);
  }
  Listing table{address, {}, values.shape};
  for (const Element& column : element.fields) {
    const auto number = static_cast<unsigned>(table.members.size());
    FieldPath inner{
        std::make_shared<Handle>(H5Tget_member_type(*field.type, number), "read " + address),
        field.names};
    inner.names.push_back(column.name);
    table.members.emplace_back(column.name, [values, inner, address] {
      return open_part(values, inner, address + "/" + inner.names.back());
    });
  }
  return listed_group(std::move(table));
}

}  // namespace

Member StoredValues::open() const { return open_part(*this, {type}, address); }

NullableStrings take_strings(const std::vector<char*>& pointers) {
  NullableStrings strings;
  for (char* pointer : pointers) {
    strings.push_back(pointer != nullptr ? std::optional<std::string>(pointer) : std::nullopt);
    H5free_memory(pointer);
  }
  return strings;
}

}  // namespace ndc::io::hdf5
