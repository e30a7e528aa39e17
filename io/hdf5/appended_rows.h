#pragma once

#include "io/hdf5/ties.h"

// --append, for a dataset that is there. The Lock may not be held.

namespace ndc::hdf5 {

/// The items, and one for each unlimited dimension's coordinates that they have more of.
/// Coordinates of other axes than the first are left out if the file has them.
std::vector<Item> with_coordinates_to_append(const Output& output, std::span<const Item> given);

/// Extends the dataset if it was made to grow, and then adds it to `extended`. Otherwise writes a
/// longer one that is. The item is left with the dimensions that the result must be tied to.
DatasetPtr append_to(const Output& output, const DatasetPtr& old, Item& item, StoreOptions options,
                     std::vector<DatasetPtr>& extended, Ties& ties);

}  // namespace ndc::hdf5
