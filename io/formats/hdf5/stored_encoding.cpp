#include "io/formats/hdf5/stored_encoding.h"

#include <algorithm>

#include "engine/storage/file_dtype.h"
#include "io/codecs/small_floats.h"
#include "io/formats/hdf5/filter_pipeline.h"
#include "io/formats/hdf5/types.h"

namespace ndc::hdf5 {
namespace {

using EncodingKind = ElementEncoding::Kind;

ElementEncodingPtr element_encoding_of(const Dataset& dataset) {
  const Element element = element_of(*dataset.type);
  for (const SmallFloat& type : small_floats) {
    if (element.bits == type.format) return encoding_of(type);
  }
  ElementEncoding encoding{.dtype = element.dtype};
  const H5T_class_t type_class = H5Tget_class(*dataset.type);
  const bool is_labelled =
      type_class == H5T_ENUM && element.is_plain() && element.dtype != DType::boolean;
  if (is_labelled) {
    encoding.enum_labels = enum_labels(*dataset.type);
    const std::string action = "read " + dataset.address;
    if (const Handle named(H5Dget_type(dataset.id()), action); H5Tcommitted(named) > 0)
      encoding.enum_name =
          last_name(dataset.object->owner()->path_at(basic_info(named, action).addr));
  }
  if (type_class == H5T_BITFIELD && element.size == 1 && element.is_plain())
    encoding.kind = EncodingKind::bitfield;
  // The numbers of such a variable already show their gaps, so a copy must add or change none.
  const bool marks_gaps =
      (element.kind == Element::Kind::number && is_inexact(element.dtype)) || element.size == 1
          ? is_netcdf_variable(dataset) || H5Aexists(dataset.id(), "_FillValue") > 0
          : false;
  if (!is_labelled && encoding.kind == EncodingKind::cf && !marks_gaps) return nullptr;
  return std::make_shared<ElementEncoding>(std::move(encoding));
}

/// The root's type that is equal to this one, which is added if there is none.
Handle named_type(const Output& output, Handle type, std::string name) {
  const std::string action = output.action();
  for (; H5Lexists(output.id(), name.c_str(), H5P_DEFAULT) > 0; name += "_t") {
    const hid_t opened = H5Topen2(output.id(), name.c_str(), H5P_DEFAULT);
    if (opened < 0) continue;
    if (Handle other(opened, action); H5Tequal(other, type) > 0) return other;
  }
  output.reserve(0);
  check(H5Tcommit2(output.id(), name.c_str(), type, H5P_DEFAULT, timeless(H5P_DATATYPE_CREATE),
                   H5P_DEFAULT),
        action);
  return type;
}

}  // namespace

bool is_netcdf_variable(const Dataset& dataset) {
  return dataset.object->owner()->is_netcdf() || H5Aexists(dataset.id(), "_Netcdf4Dimid") > 0 ||
         H5Aexists(dataset.id(), "_Netcdf4Coordinates") > 0;
}

std::string own_fill(const Dataset& dataset) {
  const Element element = element_of(*dataset.type);
  H5D_fill_value_t origin{};
  if (!element.is_plain() || H5Pfill_value_defined(dataset.creation, &origin) < 0 ||
      origin != H5D_FILL_VALUE_USER_DEFINED)
    return "";
  std::array<std::byte, max_itemsize> fill{};
  if (H5Pget_fill_value(dataset.creation, *dataset.type, fill.data()) < 0) return "";
  FileDType{element.dtype, element.big_endian}.decode(fill.data(), 1);
  return {reinterpret_cast<const char*>(fill.data()), static_cast<std::size_t>(element.size)};
}

Encoding encoding_of(const Dataset& dataset) {
  Encoding encoding{.elements = element_encoding_of(dataset),
                    .fill = own_fill(dataset),
                    .shape = dataset.shape,
                    .chunk = dataset.chunk()};
  const FilterPipeline pipeline(dataset);
  encoding.compression = pipeline.compression();
  encoding.shuffles = pipeline.has(H5Z_FILTER_SHUFFLE);
  encoding.has_checksums = pipeline.has(H5Z_FILTER_FLETCHER32);
  const std::vector<hsize_t> limits = dataset.limits();
  for (int axis = 0; axis < std::ssize(limits); ++axis) {
    if (limits[axis] == H5S_UNLIMITED) encoding.unlimited_axes.push_back(axis);
  }
  return encoding;
}

Handle stored_type(const Output& output, const Item& item, const Element& element) {
  const ElementEncodingPtr encoding = item.numbers ? element_encoding_in(item.metadata) : nullptr;
  const EncodingKind kind = encoding ? encoding->kind : EncodingKind::cf;
  const bool is_enum = encoding && !encoding->enum_labels.empty();
  Handle type = is_enum ? enum_type(element.dtype, encoding->enum_labels)
                : kind == EncodingKind::small_float
                    ? float_type(small_float_named(encoding->stored_type).format)
                : kind == EncodingKind::bitfield   ? Handle(H5Tcopy(H5T_STD_B8LE), output.action())
                : kind == EncodingKind::characters ? Handle(H5Tcopy(H5T_C_S1), output.action())
                                                   : file_type(element);
  if (!output.is_netcdf || !(is_enum || H5Tget_class(type) == H5T_COMPOUND)) return type;
  const std::string name = is_enum && !encoding->enum_name.empty() ? encoding->enum_name
                           : !is_enum && item.numbers ? formatted("{}_t", element.dtype)
                                                      : last_name(item.path) + "_t";
  return named_type(output, std::move(type), name);
}

}  // namespace ndc::hdf5
