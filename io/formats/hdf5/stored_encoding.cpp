#include "io/formats/hdf5/stored_encoding.h"

#include <algorithm>

#include "engine/storage/file_dtype.h"
#include "io/formats/hdf5/filter_pipeline.h"
#include "io/formats/hdf5/types.h"

namespace ndc::io::hdf5 {
namespace {

ElementEncodingPtr element_encoding_of(const Dataset& dataset) {
  const Element element = element_of(*dataset.type);
  if (element.dtype == DType::float8_e4m3fn) return nullptr;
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
    encoding.kind = ElementEncoding::Kind::bitfield;
  // Such a variable already marks its missing values, so a copy must not add or change a fill
  // value.
  const bool marks_missing =
      (element.kind == Element::Kind::number && is_inexact(element.dtype)) || element.size == 1
          ? is_netcdf_variable(dataset) || H5Aexists(dataset.id(), "_FillValue") > 0
          : false;
  if (!is_labelled && encoding.kind == ElementEncoding::Kind::cf && !marks_missing) return nullptr;
  return std::make_shared<ElementEncoding>(std::move(encoding));
}

}  // namespace

bool is_netcdf_variable(const Dataset& dataset) {
  return dataset.object->owner()->is_netcdf() || H5Aexists(dataset.id(), "_Netcdf4Dimid") > 0 ||
         H5Aexists(dataset.id(), "_Netcdf4Coordinates") > 0;
}

std::string own_fill(const Dataset& dataset) {
  const Element element = element_of(*dataset.type);
  H5D_fill_value_t origin{};
  if (!element.is_plain() || H5Pfill_value_defined(dataset.creation(), &origin) < 0 ||
      origin != H5D_FILL_VALUE_USER_DEFINED)
    return "";
  std::array<std::byte, max_itemsize> fill{};
  if (H5Pget_fill_value(dataset.creation(), *dataset.type, fill.data()) < 0) return "";
  FileDType{element.dtype, element.big_endian}.decode(fill.data(), 1);
  return {reinterpret_cast<const char*>(fill.data()), static_cast<std::size_t>(element.size)};
}

Prefill prefill_of(const Dataset& dataset) {
  return {own_fill(dataset), is_netcdf_variable(dataset)};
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

}  // namespace ndc::io::hdf5
