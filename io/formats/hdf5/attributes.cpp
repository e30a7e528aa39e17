#include "io/formats/hdf5/attributes.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/storage/file_dtype.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/structure.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/records.h"
#include "io/formats/hdf5/stored_values.h"
#include "io/formats/hdf5/writer/netcdf_items.h"

namespace ndc::hdf5 {
namespace {

/// Opens every column now, while the attribute is open, and keeps any failure for later.
Member settled(const Member& member) {
  if (const auto* text = std::get_if<TextPtr>(&member)) {
    const TextArray& lazy = **text;
    TextArray held = lazy;
    if (lazy.size() > 0) held.read = text_in_memory("", {}, lazy.read(0, lazy.size()))->read;
    return shared(std::move(held));
  }
  const GroupPtr table = table_in(member);
  if (!table) return member;
  Listing listing = listing_of(table);
  listing.metadata = no_metadata;
  for (auto& entry : listing.members) {
    try {
      entry.second = [column = settled(entry.second())] { return column; };
    } catch (const Error& error) {
      entry.second = [error]() -> Member { throw Error(error); };
    }
  }
  return listed_group(std::move(listing));
}

Link link_to(const Object& object, const std::string& address) {
  const auto [device, inode] = object.file()->identity();
  Link link{formatted("{} {} {}", device, inode, object.place()), address};
  const std::string file = object.file()->name() + ":";
  H5L_info_t info;
  link.is_soft =
      address.starts_with(file) &&
      H5Lget_info(object.owner()->id(), address.c_str() + file.size(), &info, H5P_DEFAULT) >= 0 &&
      info.type == H5L_TYPE_SOFT;
  return link;
}

Handle attribute_type(hid_t object, const std::string& name, const Element& element) {
  // netCDF wants the fill value of an enum in the variable's own type.
  if (name == "_FillValue" && H5Iget_type(object) == H5I_DATASET) {
    Handle own(H5Dget_type(object), "write a fill value");
    if (H5Tget_class(own) == H5T_ENUM && element.is_plain() &&
        element_of(own).dtype == element.dtype)
      return own;
  }
  Handle type = file_type(element);
  // The library knows a dimension scale only by a CLASS that ends in a zero byte.
  if (name == "CLASS" && element.kind == Element::Kind::bytes &&
      element.size == sizeof "DIMENSION_SCALE")
    check(H5Tset_strpad(type, H5T_STR_NULLTERM), "write a dimension scale");
  return type;
}

void write_attribute(const Output& output, hid_t object, const std::string& name,
                     const Member& value, const Element& element) {
  const std::string action = output.action();
  const Shape shape = shape_of(value);
  const Handle type = attribute_type(object, name, element);
  const Handle space =
      metadata_of(value).has_no_shape ? Handle(H5Screate(H5S_NULL), action) : simple_space(shape);
  const Handle creation(H5Pcreate(H5P_ATTRIBUTE_CREATE), action);
  check(H5Pset_char_encoding(creation, H5T_CSET_UTF8), action);
  const auto create = [&] {
    if (H5Aexists(object, name.c_str()) > 0) check(H5Adelete(object, name.c_str()), action);
    return Handle(H5Acreate2(object, name.c_str(), type, space, creation, H5P_DEFAULT), action);
  };
  if (element_count(shape) == 0) return create().close(action);
  pack_whole(value, element, [&](const PackedRows& rows) {
    output.reserve(2 * (rows.count * element.size + rows.text_bytes));
    Handle attribute = create();
    check(H5Awrite(attribute, type, rows.records), action);
    attribute.close(action);
  });
}

}  // namespace

std::optional<Member> read_attribute(hid_t object, const std::string& name,
                                     const std::string& owner) {
  if (H5Aexists(object, name.c_str()) <= 0) return std::nullopt;
  const std::string address = formatted("the attribute {} of {}", name, owner);
  const std::string action = "read " + address;
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), action);
  const std::optional<Shape> stored_shape =
      shape_in(Handle(H5Aget_space(attribute), action), address);
  const Shape shape = stored_shape.value_or(Shape{0});
  const auto open_bytes = [&](const SharedType& part, const Element& element) -> SourcePtr {
    const auto array = StoredArray::in_memory(element.stored_type(shape));
    if (array->type().size() == 0) return array;
    check(H5Aread(attribute, *part, array->data()), action);
    if (element.is_plain())
      FileDType{element.dtype, element.big_endian}.decode(array->data(), array->type().size());
    return array;
  };
  // settled() asks for all of them.
  const auto read_strings = [&](hid_t part, Index /*first*/, Index count, Index each) {
    std::vector<char*> pointers(count * each);
    check(H5Aread(attribute, part, pointers.data()), action);
    return take_strings(pointers);
  };
  const auto type = std::make_shared<Handle>(H5Aget_type(attribute), action);
  const Member value = settled(StoredValues{address, shape, type, open_bytes, read_strings}.open());
  if (stored_shape) return value;
  return with_metadata(value, [] { return Metadata{.has_no_shape = true}; });
}

std::string text_attribute(hid_t object, const std::string& name) {
  try {
    return lone_string(read_attribute(object, name, ""));
  } catch (const Error&) {
    return "";  // Whatever it is, it is not text.
  }
}

Metadata attributes_of(const ObjectPtr& object, const std::string& address) {
  std::vector<std::string> names;
  Listing listing{"the attributes of " + address};
  if (H5Aiterate2(object->id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &names) < 0) {
    // One bad attribute hides all, but should not hide the array.
    listing.members.emplace_back(
        "...",
        [failure = last_error("list " + listing.address)]() -> Member { throw Error(failure); });
  }
  for (const std::string& name : names) {
    // These are references, which tie dimension scales to arrays.
    if (name == "DIMENSION_LIST" || name == "REFERENCE_LIST") continue;
    listing.members.emplace_back(name, [object, name, address] {
      object->file()->require_unchanged();
      const Lock lock;
      return read_attribute(object->id(), name, address).value();
    });
  }
  return {.attributes = listed_group(std::move(listing)),
          .spent_attributes = {"_NCProperties", "_Netcdf4Coordinates", "_Netcdf4Dimid",
                               "_nc3_strict", "MATLAB_fields"},
          .link = link_to(*object, address)};
}

void write_attributes(const Output& output, hid_t object, const Metadata& metadata) {
  for (const std::string& name : metadata.deleted_attributes) {
    if (H5Aexists(object, name.c_str()) > 0)
      check(H5Adelete(object, name.c_str()), output.action());
  }
  if (!metadata.attributes) return;
  const std::vector<std::string>& spent = metadata.spent_attributes;
  for (const std::string& name : metadata.attributes->names()) {
    if (std::find(spent.begin(), spent.end(), name) != spent.end()) continue;
    Member value;
    Element element;
    try {
      value = metadata.attributes->find(name).value();
      if (output.is_netcdf) value = as_netcdf_attribute(name, value);
      element = packed_element(value, Element::Kind::text_pointer);
    } catch (const Error& error) {
      warn(Error("{}, so it is not copied", error.what()));
      continue;
    }
    write_attribute(output, object, name, value, element);
  }
}

}  // namespace ndc::hdf5
