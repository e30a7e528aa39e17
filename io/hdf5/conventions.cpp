#include "io/hdf5/conventions.h"

#include "engine/core/warnings.h"
#include "io/hdf5/attributes.h"
#include "io/hdf5/dimensions.h"

namespace ndc::hdf5 {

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
  if (!matlab_class.empty()) return decode_matlab(dataset, stored, matlab_class);
  const auto* numbers = std::get_if<SourcePtr>(&stored);
  return decode_netcdf(dataset, numbers != nullptr ? with_all_records(dataset, *numbers) : stored);
}

bool stores_encoded_numbers(hid_t dataset) {
  const auto has = [dataset](const char* name) { return H5Aexists(dataset, name) > 0; };
  return has("scale_factor") || has("add_offset") || has("_Unsigned") || has("MATLAB_class");
}

}  // namespace ndc::hdf5
