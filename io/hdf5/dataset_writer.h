#pragma once

#include "io/hdf5/dataset.h"
#include "io/hdf5/output.h"
#include "io/item.h"

// The Lock may not be held for these, unless it says so: filling runs on other threads too.

namespace ndc::hdf5 {

/// A complete dataset, with the item's attributes. No link leads to it yet, so dropping it frees
/// it. It takes over what it can of a `model`: the labels of an enum, filters, the fill value.
DatasetPtr write_dataset(const Output& output, const Item& item, const StoreOptions& options,
                         const Dataset* model = nullptr);
/// The same, but its numbers are left to `fills`.
DatasetPtr start_dataset(const Output& output, const Item& item, const StoreOptions& options,
                         PendingFills& fills, const Dataset* model = nullptr);

/// A 1-D dataset that takes no room for its elements, also without a link. The Lock must be held.
DatasetPtr write_unfilled(const Output& output, const std::string& path, Index length,
                          const StoreOptions& options);

/// Whether extend() can add the item's rows without writing the old ones again. The Lock must be
/// held.
bool can_extend(const Dataset& dataset, const Item& item, Index rows);

void extend(const Output& output, const Dataset& dataset, const Item& item, Index rows);

/// Gives a dataset the shape that it had when it was opened, dropping any rows added since.
void restore_shape(const Output& output, const Dataset& dataset);

}  // namespace ndc::hdf5
