#include "io/formats/hdf5/writer/attribute_writer.h"

#include "io/codecs/records.h"
#include "io/conventions/convention.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/formats/hdf5/types.h"

namespace ndc::io::hdf5 {
namespace {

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

void write_attributes(const Output& output, hid_t object, const Metadata& metadata) {
  for (const std::string& name : metadata.deleted_attributes) {
    if (H5Aexists(object, name.c_str()) > 0)
      check(H5Adelete(object, name.c_str()), output.action());
  }
  // Only a failure to read or convert an attribute leaves it out, and not one to write it.
  std::vector<std::tuple<std::string, Member, Element>> converted;
  for_each_attribute(metadata, [&](const std::string& name, const Member& given) {
    const Member value = output.is_netcdf() ? as_netcdf_attribute(name, given) : given;
    converted.emplace_back(name, value, packed_element(value, Element::Kind::text_pointer));
  });
  for (const auto& [name, value, element] : converted)
    write_attribute(output, object, name, value, element);
}

}  // namespace ndc::io::hdf5
