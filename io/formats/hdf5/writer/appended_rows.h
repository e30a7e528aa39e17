#pragma once

#include "io/formats/hdf5/writer/released_scales.h"

namespace ndc::io::hdf5 {

/// Puts the item's rows from `first_row` on, after fill values if the dataset ends before that.
/// Extends the dataset if it was made to grow, and then adds it to `extended`. Otherwise writes a
/// longer one that is. The item is left with the dimensions whose scales the result must get. The
/// Lock may not be held.
DatasetPtr append_to(const Output& output, const DatasetPtr& old, Item& item, Index first_row,
                     const StoreOptions& options, std::vector<DatasetPtr>& extended,
                     ReleasedScales& released);

/// netCDF-C misplaces the values of a variable that is shorter than its dimension along any axis
/// but the first. This gives such variables the length that `appended` has brought theirs to. The
/// Lock must be held.
void extend_variables_beside(const Output& output, const DatasetPtr& appended);

}  // namespace ndc::io::hdf5
