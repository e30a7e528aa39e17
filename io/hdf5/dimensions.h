#pragma once

#include "io/hdf5/dataset.h"

// Dimension scales, and the netCDF dimensions that are made of them. The Lock must be held.

namespace ndc::hdf5 {

/// netCDF stores a dimension without coordinates as a dataset that looks like zeros.
bool is_bare_dimension(hid_t dataset);

/// From labels, or else from scales. Empty if no axis has either.
std::vector<std::string> dimension_names(const Dataset& dataset, bool is_scale);

/// In netCDF, an unlimited dimension is as long as its longest variable, and the others end in fill
/// values that are not stored. This gives `stored` with those, or itself if it lacks none.
SourcePtr with_all_records(const Dataset& dataset, const SourcePtr& stored);

}  // namespace ndc::hdf5
