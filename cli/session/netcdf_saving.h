#pragma once

#include "cli/output/value_item.h"

// How the coordinates of what is saved meet those that a netCDF file has already.

namespace ndc::cli {

/// Where in a container a save goes.
struct Destination {
  std::string member;  ///< Empty if none is named.
  /// Whether the file begins with this save.
  std::function<bool()> is_new;
  /// The group at a path as it is now, or null.
  std::function<GroupPtr(const std::string&)> group_at;
  /// The functions below add the bounds of coordinates that the save replaces.
  Strings outdated = {};
};

/// An array under its own name if no member is named, and with its auxiliary coordinates, bounds
/// and grid mapping beside it. Those never replace what other variables use. A new file gets the
/// attributes of its dataset.
std::vector<ValueItem> variable_items(ItemConverter& converter, const Value& given,
                                      const SaveOptions& options, Destination& destination);

/// A dataset without the coordinates that the file has just so for other variables.
Value dataset_to_add(const Value& dataset, const SaveOptions& options, Destination& destination);

/// Gives bounds the encoding of their times, since CDO reads them in the units of those.
SaveOptions with_encodings_of_bounds(SaveOptions options, const Value& dataset);

}  // namespace ndc::cli
