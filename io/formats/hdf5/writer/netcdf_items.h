#pragma once

#include "io/formats/hdf5/writer/output.h"
#include "io/formats/options.h"
#include "io/item.h"

// netCDF-4 is a part of HDF5. These turn what is saved into that part, or refuse it.

namespace ndc::hdf5 {

/// The items under the names, with the types, fill values and dimensions that netCDF needs. It may
/// add to what the output clears. The Lock may not be held.
std::vector<Item> for_netcdf(Output& output, std::vector<Item> items, const StoreOptions& options);

/// Gives the values of a new dimension scale one of netCDF's types.
Item as_netcdf_coordinates(Item item, const std::string& address);

/// Throws if netCDF has no attribute like it.
Member as_netcdf_attribute(const std::string& name, const Member& value);

/// The path that netCDF shows for one in the file.
std::string netcdf_path(const std::string& path);

/// For an array whose axes have no names. netCDF would otherwise guess them from their lengths.
StructurePtr nameless_dimensions(std::size_t count);

}  // namespace ndc::hdf5
