#pragma once

#include "engine/interpreter/kinds/named.h"
#include "engine/storage/groups/references.h"

namespace ndc::interpreter {

/// As in xarray: an array with names for its axes, and attributes, but no coordinates of its own.
struct Variable {
  enum class Role : std::uint8_t { data, coordinate, bounds, grid_mapping };

  std::string name;
  Strings dims;  ///< "" for an axis without a name.
  NodePtr data;
  Metadata metadata = {};
  Role role = Role::data;

  /// For bounds: the name of their coordinate.
  std::string bounded = {};
  /// For data: the coordinates that belong to other variables, such as the height of only one.
  Strings foreign = {};

  /// For a scalar coordinate: whether it was an index until one position was selected. Other
  /// variables in a file may still need its name for that dimension.
  bool was_index = false;

  /// Of an array, or anything that stands for one.
  static Variable of(std::string name, const Value& array, Role role = Role::data);

  /// The coordinates of an axis, which must exist.
  static Variable index_of(const NamedAxis& axis);

  /// Gives it the role that a Reference from the variable `owner` means.
  void describe_by(Reference::Kind kind, const std::string& owner);

  /// Its dimensions, without the last one of bounds, which runs over the ends of a cell.
  std::span<const std::string> cell_dims() const;

  bool is_data() const { return role == Role::data; }
  /// Whether it labels the dimension of its own name.
  bool is_index() const { return !name.empty() && dims == Strings{name}; }

  std::optional<int> axis_of(const std::string& dim) const;
  /// Those of these dimensions that it has, in their order.
  Axes axes_of(const Strings& some) const;

  // The same variable with other elements, which keep less and less of its Metadata.
  Variable subset(NodePtr elements) const;
  Variable modified(NodePtr elements) const;
  Variable computed(NodePtr elements) const;

  /// For a result that lacks these axes.
  Variable without_axes(const Axes& axes) &&;

  /// Its elements on the axes `others`, with length 1 on those that it lacks. Throws if it has
  /// another.
  NodePtr lined_up(const Strings& others) const;

  /// With its names and Metadata.
  Value value(const std::function<Coordinates(const std::string&)>& coordinates_of = {}) const;
};

/// Dates that are all at midnight become days, as pandas shows them. Anything else stays as it is.
NodePtr in_days_if_whole(const NodePtr& array);

Strings dims_of(const Value& array);

bool has_name(const Strings& names, const std::string& name);

}  // namespace ndc::interpreter
