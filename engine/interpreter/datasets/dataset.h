#pragma once

#include "engine/interpreter/datasets/variable.h"
#include "engine/interpreter/values/groups.h"

namespace ndc::interpreter {

/// Variables that share dimensions. xarray's functions all work on this: a group, an array with its
/// coordinates and a table each become one, and the result goes back to the same form.
struct Dataset {
  enum class Form : std::uint8_t { group, array, table };
  using Sizes = std::vector<std::pair<std::string, Index>>;

  /// The dimension of a table's rows. Its Metadata::key_columns are the coordinates along it.
  static constexpr const char* rows = "row";

  Form form = Form::group;
  /// In an array, the one that is data has no name here, since a coordinate may have the same.
  std::vector<Variable> variables = {};
  MetadataReader metadata = no_metadata;
  std::string array_name = {};
  /// Whether the dimension `rows` is the first axis of plain arrays, which value() leaves unnamed.
  bool has_unnamed_rows = false;

  /// Throws if its members disagree on a dimension.
  static Dataset of(const Value& value);

  /// The arrays of one of a file's groups, as they are. No labels are read or matched.
  static Dataset of_arrays(const NamedValues& arrays, const Metadata& of_group);

  /// Takes the attributes of a group, except `coordinates`, for which the variables' roles stand.
  void set_attributes_from(const Metadata& of_group);

  /// The key column of a table that has just one, or else null.
  const Variable* only_key_column() const;

  Value value() const;

  /// A variable that fits these dimensions, with the coordinates that apply to it.
  Value array(const Variable& variable) const;

  /// An array becomes the only data, under its name, or throws if it has none.
  Dataset as_group() const;

  /// In the order in which the data has them.
  Sizes sizes() const;
  bool has_dim(const std::string& dim) const;
  /// Throws, listing the dimensions, if there is none of that name.
  Index length(const std::string& dim) const;

  /// The only data of the form `array`.
  const Variable& array_data() const;

  const Variable* find(const std::string& name) const;
  /// The coordinates along a dimension, or null.
  const Variable* index(const std::string& dim) const;
  /// Any variable by name. A dimension without coordinates gives its positions. Otherwise it
  /// throws.
  Variable coordinate(const std::string& name) const;

  /// A name that is there already keeps its place. A coordinate that changes loses its bounds.
  void set(Variable variable);
  /// Also removes its bounds.
  void erase(const std::string& name);

  /// Adds the coordinates of `other` that it lacks. Any that they share must be in the same order.
  void adopt_coordinates(const Dataset& other);

  /// The data that has any of these dimensions becomes what `change` gives, or is dropped for
  /// nothing. The rest stays as it is.
  using Change = std::function<std::optional<Variable>(const Variable&)>;
  Dataset with_data_along(const Strings& dims, const Change& change) const;
  /// The same for all its data.
  Dataset with_data(const Change& change) const;

  /// Without the coordinates that have any of these dimensions.
  Dataset without_coordinates_along(const Strings& dims) const;

  /// xarray's `isel`.
  Dataset selected(NamedValues indexers) const;
};

/// Whether it is a group with a named array among its own members, and no stack of files.
bool is_dataset(const Value& value);

/// Whether it is one without groups inside.
bool is_flat_dataset(const Value& value);

/// The names of the members that are no coordinates.
Strings data_names(const GroupPtr& group);

/// What a loop over the group gives. As in xarray, that is only the data of a dataset that a
/// function gave.
Strings listed_names(const GroupPtr& group);

/// For uses that have no place for coordinates: a dataset that a function gave becomes a dict of
/// its data, or its only array. Anything else stays as it is.
Value data_only(const Value& value);

/// A mask, in the order of the array's coordinates. Any other index stays as it is.
Value in_order_of(const Value& array, const Value& indexer);

/// The variable at an integer, a slice, a mask or an array for each of some dimensions.
Variable selected_part(const Variable& variable, const NamedValues& indexers);

}  // namespace ndc::interpreter
