#pragma once

#include "io/formats/hdf5/writer/output.h"
#include "io/formats/options.h"
#include "io/formats/writing.h"

// netCDF-4 is a subset of HDF5. These fit what is saved into that subset and the file, or refuse
// it.

namespace ndc::io::hdf5 {

/// The items under the names, with the types, fill values and dimensions that netCDF needs. It may
/// add to what the output clears. The Lock may not be held.
std::vector<Item> for_netcdf(Output& output, std::vector<Item> items, const StoreOptions& options);

/// The path that netCDF shows for one in the file.
std::string netcdf_path(const std::string& path);

/// Puts a line first in the file's `history`, as CDO and NCO do, unless it is there already. The
/// Lock must be held.
void add_history(const Output& output, const std::string& line);

}  // namespace ndc::io::hdf5
