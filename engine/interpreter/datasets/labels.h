#pragma once

#include "engine/interpreter/datasets/variable.h"

// What makes a named array xarray's DataArray: its own name, and the coordinates that label no
// dimension. Unlike attributes, these last through arithmetic.

namespace ndc::interpreter {

struct Labels {
  std::string name = {};
  /// Auxiliary and scalar ones, bounds and grid mappings.
  std::vector<Variable> coordinates = {};
  MetadataReader of_dataset = no_metadata;

  /// For a file's array. Until labels_in() is asked, the rest has not been read from it.
  bool is_unread = false;

  const Variable* find(const std::string& wanted) const;
};

/// Empty if it has none.
const Labels& labels_in(const Value& value);

/// "" if it has none. A plain array has the name that its file gave it.
std::string own_name(const Value& array);

/// `result` with the Labels of the arguments that are still true of it.
Value with_labels_of_arguments(Value result, const Builtin& function,
                               const std::vector<Argument>& given);

/// Whether two coordinates have the same dimensions and values. They are compared now.
bool are_equal_variables(const Variable& first, const Variable& second);

/// What an array's `x.name` or `x["name"]` is: a coordinate, or under its own name the array.
std::optional<Value> find_coordinate(const Value& array, const std::string& name);

/// The array as a file should have it beside the variables for which `is_saved` holds. Its
/// attributes name no others, nor do those of its coordinates. Data names all those of its Labels.
Value with_references_to(const Value& array,
                         const std::function<bool(const std::string&)>& is_saved, bool is_data);

}  // namespace ndc::interpreter
