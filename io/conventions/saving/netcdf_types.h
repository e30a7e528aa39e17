#pragma once

#include "io/conventions/item_encoding.h"

// Turns what is saved into the types that netCDF has, or refuses it.

namespace ndc::io {

/// Throws if the name is too long.
void require_netcdf_name(const std::string& name);

/// Whether netCDF can store elements in that way.
bool netcdf_stores(const ElementEncoding& elements);

/// Unless the times have an encoding, they become whole numbers of a unit that CF has, with the
/// attributes that say so, as xarray writes them.
Item as_cf_times(Item item, const std::string& address);

/// Warns if it changes the item.
Item with_float32_for_small_floats(Item item, const std::string& address,
                                   std::string_view format = "netCDF");

/// Gives an item that is no small float one of netCDF's types.
Item with_netcdf_type(Item item, const std::string& address);

/// Gives the values of a new dimension scale one of netCDF's types.
Item as_netcdf_coordinates(Item item, const std::string& address);

/// Throws if netCDF has no attribute like it.
Member as_netcdf_attribute(const std::string& name, const Member& value);

/// The attribute `history` with that line in front. Nothing if it is to stay as it is.
std::optional<std::string> history_after(const std::optional<Member>& old, const std::string& line);

/// The warning for a plain array that replaces a variable with those dimensions.
Error lost_dimensions(const std::string& address, const Strings& names, bool keeps_them);

/// For an array whose axes have no names. netCDF would otherwise guess them from their lengths.
StructurePtr nameless_dimensions(std::size_t count);

}  // namespace ndc::io
