#pragma once

#include "io/formats/hdf5/dataset.h"

// netCDF numbers its dimensions by the attribute _Netcdf4Dimid of their scales. It trusts the
// numbers in a variable's _Netcdf4Coordinates over the scales that are attached, so a scale without
// a number would shift the others. The Lock must be held.

namespace ndc::io::hdf5 {

inline constexpr const char* dimension_id_attribute = "_Netcdf4Dimid";
inline constexpr const char* axis_ids_attribute = "_Netcdf4Coordinates";

/// The integers in one of those attributes, or none.
std::vector<int> read_ids(hid_t object, const char* name);

std::optional<int> dimension_id(hid_t scale);

/// Calls `visit` for each dataset of the file, with only that one open.
void for_each_dataset(const std::shared_ptr<OpenFile>& file,
                      const std::function<void(const DatasetPtr&)>& visit);

/// The scales whose ids a scale with several axes has recorded, or null for those that are not
/// found.
std::vector<DatasetPtr> scales_by_id(const Dataset& scale);

}  // namespace ndc::io::hdf5
