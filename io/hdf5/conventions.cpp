#include "io/hdf5/conventions.h"

#include "engine/core/warnings.h"
#include "io/hdf5/attributes.h"

namespace ndc::hdf5 {
namespace {

/// The name of the first scale of each axis.
Strings scale_names(const Dataset& dataset) {
  Strings names(dataset.shape.size());
  if (H5Aexists(dataset.id(), "DIMENSION_LIST") <= 0) return names;
  const std::string action = "read the dimensions of " + dataset.address;
  const Handle attribute(H5Aopen(dataset.id(), "DIMENSION_LIST", H5P_DEFAULT), action);
  const Handle space(H5Aget_space(attribute), action);
  const Handle type(H5Tvlen_create(H5T_STD_REF_OBJ), action);
  std::vector<hvl_t> scales(names.size());
  if (H5Sget_simple_extent_npoints(space) != std::ssize(scales) ||
      H5Aread(attribute, type, scales.data()) < 0)
    return names;
  for (std::size_t axis = 0; axis < names.size(); ++axis) {
    if (scales[axis].len > 0)
      names[axis] =
          dataset.object->owner()->name_at(*static_cast<const hobj_ref_t*>(scales[axis].p));
    H5free_memory(scales[axis].p);
  }
  return names;
}

}  // namespace

Decoded apply_conventions(const Dataset& dataset, const Member& stored) {
  if (H5Aexists(dataset.id(), "scale_factor") < 0) {
    warn(last_error("read the attributes of " + dataset.address)
             .hint("its numbers are read as they are stored, as with --raw"));
    return {stored};
  }
  if (is_bare_dimension(dataset.id())) {
    throw Error("{} is a netCDF dimension of shape {}, which has no values", dataset.address,
                dataset.shape);
  }
  const std::string matlab_class = text_attribute(dataset.id(), "MATLAB_class");
  return matlab_class.empty() ? decode_netcdf(dataset, stored)
                              : decode_matlab(dataset, stored, matlab_class);
}

bool stores_encoded_numbers(hid_t dataset) {
  const auto has = [dataset](const char* name) { return H5Aexists(dataset, name) > 0; };
  return has("scale_factor") || has("add_offset") || has("_Unsigned") || has("MATLAB_class");
}

bool is_bare_dimension(hid_t dataset) {
  return text_attribute(dataset, "NAME")
      .starts_with("This is a netCDF dimension but not a netCDF variable");
}

std::vector<std::string> dimension_names(const Dataset& dataset, bool is_scale) {
  Strings names = scale_names(dataset);
  if (is_scale && names.size() == 1)
    names[0] = dataset.address.substr(dataset.address.rfind('/') + 1);
  const std::optional<Member> labels =
      read_attribute(dataset.id(), "DIMENSION_LABELS", dataset.address);
  const auto* text = labels ? std::get_if<TextPtr>(&*labels) : nullptr;
  if (text != nullptr && !names.empty() && (*text)->size() == std::ssize(names)) {
    const Strings given = (*text)->read(0, std::ssize(names));
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
      if (!given[axis].empty()) names[axis] = given[axis];
    }
  }
  return joined(names, "").empty() ? Strings() : names;
}

}  // namespace ndc::hdf5
