#pragma once

#include "cli/output/value_item.h"

namespace ndc::cli {

/// Where in a container a save goes.
struct Destination {
  std::string member;  ///< Empty if none is named.
  /// Whether the file begins with this save.
  std::function<bool()> is_new;
  /// The group that holds it now, or null.
  std::function<GroupPtr()> parent;
};

/// An array for a netCDF file: under its own name if no member is named, and with its auxiliary
/// coordinates, bounds and grid mapping beside it. Those never replace what other variables use. A
/// new file gets the attributes of its dataset.
std::vector<ValueItem> variable_items(ItemConverter& converter, const Value& array,
                                      const SaveOptions& options, const Destination& destination);

}  // namespace ndc::cli
