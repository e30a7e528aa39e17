#pragma once

#include "io/conventions/convention.h"
#include "io/formats/hdf5/dataset.h"

// Finds the convention that a dataset follows: netCDF's, xarray's, PyTables', AnnData's or
// MATLAB's. The Lock must be held.

namespace ndc::io::hdf5 {

/// As xarray decides it: not if the last dimension has coordinates, or serves other variables in
/// another way.
bool holds_strings_as_characters(const Dataset& dataset);

Decoded apply_conventions(const DatasetPtr& dataset, const Member& stored, bool decodes_times);

}  // namespace ndc::io::hdf5
