#pragma once

#include "io/conventions/item_encoding.h"

namespace ndc::io {

/// The item's metadata, with a _FillValue of NaN if it holds floats and marks missing values in no
/// other way. CDO and NCO take NaN for a missing value only if the attribute says so.
Metadata with_nan_fill(const Item& item);

/// Gives the attribute _FillValue the dtype of the numbers, and has NaN stored as that value.
Item with_fill_applied(Item item, const std::string& address);

/// The bytes of the number that stands for elements that are not written, as when another program
/// adds records, or "".
std::string fill_for(const Item& item, bool is_netcdf);

}  // namespace ndc::io
