#include "io/formats/hdf5/attributes.h"

#include "engine/storage/file_dtype.h"
#include "engine/storage/groups/structure.h"
#include "engine/storage/stored_array.h"
#include "io/formats/hdf5/stored_values.h"

namespace ndc::io::hdf5 {
namespace {

/// Opens every column now, while the attribute is open, and defers any failure until the column is
/// used.
Member materialized(const Member& member) {
  if (const SourcePtr text = text_in(member)) {
    return text_in_memory(text->describe(), text->type().shape,
                          read_strings(*text, 0, text->type().size()), string_storage_of(*text));
  }
  const GroupPtr table = table_in(member);
  if (!table) return member;
  Listing listing = listing_of(table);
  listing.metadata = no_metadata;
  for (auto& entry : listing.members) {
    try {
      entry.second = [column = materialized(entry.second())] { return column; };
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
  // materialized() asks for all of them.
  const auto read_strings = [&](hid_t part, Index /*first*/, Index count, Index each) {
    std::vector<char*> pointers(count * each);
    check(H5Aread(attribute, part, pointers.data()), action);
    return take_strings(pointers);
  };
  const auto type = std::make_shared<Handle>(H5Aget_type(attribute), action);
  Member value = materialized(StoredValues{address, shape, type, open_bytes, read_strings}.open());
  if (stored_shape) return value;
  return with_metadata(value, [] { return Metadata{.has_no_shape = true}; });
}

AttributeReader attribute_reader(hid_t object, const std::string& address) {
  return {address, [object, address](const std::string& name) {
            return read_attribute(object, name, address);
          }};
}

std::string text_attribute(hid_t object, const std::string& name) {
  return attribute_reader(object, "").text(name);
}

Metadata attributes_of(const ObjectPtr& object, const std::string& address) {
  std::vector<std::string> names;
  Listing listing{"the attributes of " + address};
  if (H5Aiterate2(object->id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &names) < 0) {
    // One bad attribute makes the listing fail, but the array must stay readable.
    listing.members.emplace_back(
        "...",
        [failure = last_error("list " + listing.address)]() -> Member { throw Error(failure); });
  }
  for (const std::string& name : names) {
    // These are references, which attach dimension scales to arrays.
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

}  // namespace ndc::io::hdf5
