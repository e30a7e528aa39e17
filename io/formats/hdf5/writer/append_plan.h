#pragma once

#include <map>

#include "io/formats/hdf5/writer/output.h"
#include "io/formats/writing.h"

namespace ndc::io::hdf5 {

/// Where the rows of one save with --append go. Variables that share an unlimited dimension may
/// each have fewer rows than it, and new ones must still come under their own coordinates.
struct AppendPlan {
  /// Those that were given, less the ones that add no rows, and with any new coordinates.
  std::vector<Item> items;

  /// By path. An item that is not here follows the dataset's own rows.
  std::map<std::string, Index> first_rows = {};
};

/// The Lock may not be held.
AppendPlan plan_append(const Output& output, std::vector<Item> items);

}  // namespace ndc::io::hdf5
