#pragma once

#include "io/formats/hdf5/conventions.h"
#include "io/item.h"

// AnnData's arrays that are stored as groups and read as their values: categoricals, and strings
// with a mask. A missing value is an empty string, or NaN among numbers.

namespace ndc::hdf5 {

/// The Lock must be held.
bool is_categorical_group(hid_t group);

Member open_categorical(const GroupPtr& parts);

/// Before version 0.8, AnnData stored the codes with a reference to their categories. The Lock must
/// be held.
std::optional<Decoded> decode_early_categorical(const Dataset& dataset, const Member& codes);

/// The members of the group that stores the item. Null if it is to be stored as a plain array.
GroupPtr categorical_parts(const Item& item);

}  // namespace ndc::hdf5
