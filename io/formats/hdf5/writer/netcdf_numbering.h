#pragma once

#include "io/formats/hdf5/dimension_ids.h"
#include "io/formats/hdf5/writer/output.h"

// Keeps netCDF's dimension ids and its mark of the classic data model true. The Lock must be held.

namespace ndc::io::hdf5 {

void set_dimension_id(const Output& output, hid_t scale, int id);

/// Numbers all the file's scales from 0, in their old order, and makes each variable's numbers
/// true.
void number_dimensions(const Output& output);

/// No scale can be attached to another, so a scale with several axes records only the ids of its
/// other dimensions.
void record_dimensions(const Output& output, const Dataset& scale,
                       const std::vector<DatasetPtr>& scales);

/// Takes the mark of the classic data model off a file that holds more than that allows.
void update_data_model(const Output& output);

}  // namespace ndc::io::hdf5
