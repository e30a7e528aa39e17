#pragma once

#include "io/formats/hdf5/dataset.h"

// What netCDF, xarray, PyTables, AnnData and MATLAB mean by a dataset. --raw turns all of it off.
// The Lock must be held.

namespace ndc::hdf5 {

struct Decoded {
  Member member;
  /// Makes the Metadata of what is stored true of the member. Empty if nothing was decoded.
  std::function<void(Metadata&)> amend = {};
};

/// Unpacks numbers as xarray does, and masks those that netCDF4-python does.
Decoded decode_netcdf(const Dataset& dataset, const Member& stored);

/// Gives an array MATLAB's shape and class.
Decoded decode_matlab(const Dataset& dataset, const Member& stored,
                      const std::string& matlab_class);

/// Bools from bytes, as MATLAB, xarray and PyTables store them.
SourcePtr as_logical(const SourcePtr& bytes);

/// Sets AnnData's `encoding-type`, and the `encoding-version` of it that ndc writes.
Metadata with_encoding_type(Metadata metadata, const std::string& type);

Decoded apply_conventions(const DatasetPtr& dataset, const Member& stored);

}  // namespace ndc::hdf5
