#pragma once

#include "io/hdf5/dataset.h"

// What netCDF and MATLAB mean by a dataset. --raw turns all of it off. The Lock must be held.

namespace ndc::hdf5 {

struct Decoded {
  Member member;
  /// Makes the Metadata of what is stored true of the member. Empty if nothing was decoded.
  std::function<void(Metadata&)> amend = {};
};

/// Unpacks and masks numbers as xarray does.
Decoded decode_netcdf(const Dataset& dataset, const Member& stored);

/// Gives an array MATLAB's shape and class.
Decoded decode_matlab(const Dataset& dataset, const Member& stored,
                      const std::string& matlab_class);

/// MATLAB stores bools as uint8.
SourcePtr as_logical(const SourcePtr& bytes);

Decoded apply_conventions(const Dataset& dataset, const Member& stored);

/// Whether new numbers could not simply be stored beside the old ones.
bool stores_encoded_numbers(hid_t dataset);

}  // namespace ndc::hdf5
