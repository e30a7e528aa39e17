#pragma once

#include "io/formats/writing.h"
#include "io/formats/zarr/array_spec.h"

namespace ndc::io::zarr {

/// The item with the elements that are to be stored, as xarray would encode them.
Item as_stored(Item item, const std::string& address);

/// The metadata of a new array for such an item.
Node node_for(const Item& item, int version, const StoreOptions& options,
              const std::string& address);

/// Whether write_objects() can store chunks as the spec has them.
bool is_writable(const ArraySpec& spec);

/// Gives the path of the file to write for the key of a chunk or a shard. Thread-safe.
using PlaceForKey = std::function<std::string(const std::string& key)>;

/// Writes the item's rows as those of the array from `first_row` on, where an object begins.
void write_objects(const ArraySpec& spec, const Item& item, Index first_row,
                   const PlaceForKey& place_for, const std::string& address, PendingFills& fills);

}  // namespace ndc::io::zarr
