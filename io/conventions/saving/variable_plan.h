#pragma once

#include <map>

#include "io/conventions/item_encoding.h"

// Plans a save into a format that knows a dimension by its name alone, so that each name keeps one
// length and one set of coordinates within a group.

namespace ndc::io {

struct VariableShape {
  Strings dimensions;  ///< None, or one for each axis.
  Shape shape;
};

/// What a file holds before the save, less what the save clears.
struct VariablesBefore {
  std::string file;

  /// By name, for the path of a group.
  std::function<const std::map<std::string, VariableShape>&(const std::string&)> shapes_in;

  /// One of those as it reads, by its path.
  std::function<Member(const std::string&)> open;

  bool names_every_axis = false;  ///< If not, an axis gets a name only among axes that have one.
  std::string unlimited = {};     ///< The dimension that is meant to grow, if the file names one.

  const VariableShape* find(const std::string& path) const;
};

/// Gives the arrays the final names of their dimensions, and adds the coordinate variables that are
/// missing. A name that has another meaning in the group gets a suffix, with a warning.
std::vector<Item> with_coordinate_variables(const VariablesBefore& before, std::vector<Item> items);

/// Takes the items that are rows for existing variables out of `items`, and adds their new
/// coordinates. Variables that do not lie along the dimension that grows are checked, and dropped.
std::vector<Item> take_appended_rows(const VariablesBefore& before, std::vector<Item>& items);

}  // namespace ndc::io
