#pragma once

#include "io/formats/hdf5/dataset.h"
#include "io/formats/hdf5/writer/output.h"
#include "io/formats/writing.h"

// The Lock may not be held for these, unless it says so: filling runs on other threads too.

namespace ndc::io::hdf5 {

/// A complete dataset, with the item's attributes and encoding. No link leads to it yet, so
/// dropping it frees it.
DatasetPtr write_dataset(const Output& output, const Item& item, const StoreOptions& options);
/// The same, but its numbers are left to `fills`.
DatasetPtr start_dataset(const Output& output, const Item& item, const StoreOptions& options,
                         PendingFills& fills);

/// A 1-D dataset that takes no room for its elements, also without a link. The Lock must be held.
DatasetPtr write_unfilled(const Output& output, const std::string& path, Index length,
                          const StoreOptions& options);

/// Whether extend() can bring it to so many rows without writing the old ones again. The Lock must
/// be held.
bool can_extend(const Dataset& dataset, const Item& item, Index rows);

/// Grows the dataset to so many rows, and writes the encoded item after the rows of `padded`, which
/// are the dataset's own and any fill values.
void extend(const Output& output, const Dataset& dataset, const Source& padded, const Item& item,
            Index rows);

/// The Dataset goes on showing the shape that it had when it was opened.
void set_shape(const Output& output, const Dataset& dataset, const Shape& shape);

}  // namespace ndc::io::hdf5
