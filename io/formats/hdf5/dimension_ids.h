#pragma once

#include "io/formats/hdf5/dataset.h"
#include "io/formats/hdf5/writer/output.h"

// netCDF numbers its dimensions by the attribute _Netcdf4Dimid of their scales. It trusts the
// numbers in a variable's _Netcdf4Coordinates over the scales that are attached, so a scale without
// a number would shift the others. The Lock must be held.

namespace ndc::hdf5 {

std::optional<int> dimension_id(hid_t scale);
void set_dimension_id(const Output& output, hid_t scale, int id);

/// Numbers all the file's scales from 0, in their old order, and makes each variable's numbers
/// true.
void number_dimensions(const Output& output);

/// No scale can be attached to a scale, so one with several axes has only the numbers of the
/// others.
void record_dimensions(const Output& output, const Dataset& scale,
                       const std::vector<DatasetPtr>& scales);

/// The scales that it has recorded, or null for those that are not found.
std::vector<DatasetPtr> scales_by_id(const Dataset& scale);

/// Takes the mark of the classic data model off a file that holds more than that allows.
void update_data_model(const Output& output);

}  // namespace ndc::hdf5
