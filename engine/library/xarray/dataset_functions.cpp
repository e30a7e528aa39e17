#include "engine/library/xarray/dataset_functions.h"

#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/untrusted_text.h"
#include "engine/library/table.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::library {
namespace {

/// An array, a function of the dataset, or a tuple of dimensions, values and perhaps attributes.
Variable variable_for(const Dataset& dataset, const std::string& name, Value value,
                      Variable::Role role) {
  if (value.is<Closure>()) value = call_value(value, {{{}, dataset.value()}});
  const std::span<const Value> parts = tuple_items(value);
  if (is_tuple(value) && (parts.size() == 2 || parts.size() == 3) && holds_text(parts[0]) &&
      has_items(parts[1])) {
    const Value array = call("named", {call("asarray", {parts[1]}), parts[0]});
    return Variable::of(name, parts.size() == 3 ? with_attributes(array, parts[2]) : array, role);
  }
  Variable variable = matched_variable(dataset, name, value);
  variable.role = role;
  if (variable.dims == Strings{""} && role != Variable::Role::data) variable.dims = {name};
  if (has_name(variable.dims, "") && dataset.form != Dataset::Form::table)
    throw Error("'{}' needs names for its dimensions", name)
        .hint("write {}=(('DIM', ..), values)", name);
  return variable;
}

/// Longitudes that all move by one angle, or by whole turns, are still longitudes.
bool is_same_angle(const Variable& old, const Variable& now) {
  if (!units_in(old.metadata).starts_with("degree") || old.dims != now.dims ||
      old.data->shape() != now.data->shape() || !is_number(now.data->dtype()))
    return false;
  const NodePtr moves = flattened(in_double_precision(now.data) - old.data);
  return !exec::holds_anywhere(
      less(1e-3, each("absolute", (moves - slice_along(moves, 0, 0, 1) + 180) % 360 - 180)));
}

void assign_to(Dataset& dataset, const NamedValues& values, Variable::Role role) {
  const Dataset before = dataset;
  for (const auto& [name, value] : values) {
    // `x.coords[name] = ..` gives all the coordinates again, with bounds that are no longer true.
    if (const Variable* bounds = before.find(name);
        bounds != nullptr && bounds->role == Variable::Role::bounds &&
        dataset.find(name) == nullptr && value.is<NodePtr>() &&
        are_equal_variables(*bounds, Variable::of(name, value)))
      continue;
    Variable variable =
        variable_for(role == Variable::Role::data ? dataset : before, name, value, role);
    const Variable* const old = dataset.find(name);
    if (old != nullptr && !old->is_data())
      std::tie(variable.role, variable.bounded) = std::tie(old->role, old->bounded);
    if (old != nullptr && !old->is_data() && !variable.metadata.attributes &&
        is_same_angle(*old, variable))
      variable = relabelled(*old, variable.data);
    if (dataset.form == Dataset::Form::array)
      std::ranges::for_each(variable.cell_dims(), std::bind_front(&Dataset::length, &dataset));
    for (Variable& other : dataset.variables) std::erase(other.foreign, name);
    // Labels that stay the same keep their bounds.
    if (old != nullptr && !old->is_data() && old->data->dtype() == variable.data->dtype() &&
        are_equal_variables(*old, variable))
      variable.data = old->data;
    if (kind_as<Named>(value) != nullptr && dataset.form != Dataset::Form::table &&
        (old == nullptr || old->is_data()))
      dataset.adopt_coordinates(Dataset::of(matched_with(dataset, value)));
    dataset.set(std::move(variable));
  }
}

Value assign_variables(const Arguments& given, Variable::Role role) {
  Dataset dataset = dataset_argument(given);
  if (role == Variable::Role::data) dataset = dataset.as_group();
  assign_to(dataset, mapping_argument(given, "mapping"), role);
  return dataset.value();
}

Value assign_attributes(const Arguments& given) {
  Value attributes = attributes_in(given[{}]);
  for (const auto& [name, value] : mapping_argument(given, "mapping"))
    attributes = with_item(attributes, name, value);
  return with_attributes(given[{}], attributes);
}

Value renamed(const Arguments& given, bool renames_variables, bool renames_dims) {
  Dataset dataset = dataset_argument(given);
  const bool has_own_name =
      dataset.form == Dataset::Form::array && given["mapping"].is<std::string>();
  if (has_own_name) dataset.array_name = to_string(given["mapping"]);
  std::map<std::string, std::string> names;
  for (const auto& [old, name] :
       has_own_name ? keyword_arguments(given) : mapping_argument(given, "mapping")) {
    if (renames_variables) dataset.coordinate(old);
    if (!renames_variables) dataset.length(old);
    if (to_string(name).empty()) throw Error("a name cannot be empty");
    names[old] = to_string(name);
  }
  const auto new_name = [&](const std::string& name) {
    return names.contains(name) ? names[name] : name;
  };
  std::set<std::string> taken;
  for (Variable& variable : dataset.variables) {
    if (renames_dims && dataset.form != Dataset::Form::table)
      std::ranges::transform(variable.dims, variable.dims.begin(), new_name);
    for (const std::string& dim : variable.dims) {
      if (!dim.empty() && std::ranges::count(variable.dims, dim) > 1)
        throw Error("the dimension '{}' would come twice", dim);
    }
    if (!renames_variables) continue;
    variable.name = new_name(variable.name);
    variable.bounded = new_name(variable.bounded);
    std::ranges::transform(variable.foreign, variable.foreign.begin(), new_name);
    variable.metadata = with_references_renamed(std::move(variable.metadata), new_name);
    if (!taken.insert(variable.name).second)
      throw Error("the name '{}' would come twice", variable.name);
  }
  if (renames_variables && !has_own_name) dataset.array_name = new_name(dataset.array_name);
  return dataset.value();
}

Value swap_dims(const Arguments& given) {
  Dataset dataset = dataset_argument(given);
  for (const auto& [old, name] : mapping_argument(given, "mapping")) {
    dataset.length(old);
    if (const Variable* labels = dataset.find(to_string(name));
        labels != nullptr && labels->dims != Strings{old})
      throw Error("'{}' does not lie along '{}' alone", labels->name, old);
    for (Variable& variable : dataset.variables) {
      std::ranges::replace(variable.dims, old, to_string(name));
      if (variable.is_index()) variable.role = Variable::Role::coordinate;
    }
  }
  return dataset.value();
}

Value drop_variables(const Arguments& given) {
  Dataset dataset = dataset_argument(given);
  const bool ignores_missing = given.choice("errors", "raise ignore") == 1;
  const Strings names = given.get("names", to_strings);
  for (const std::string& name : names) {
    if (!ignores_missing) dataset.coordinate(name);
    if (name.empty() || (!ignores_missing && dataset.find(name) == nullptr))
      throw given.error("names", "there is no variable '{}' to drop", name);
  }
  for (const std::string& name : names) dataset.erase(name);
  return dataset.value();
}

Value drop_dims(const Arguments& given) {
  const Dataset dataset = dataset_argument(given).as_group();
  const Strings dims = dims_argument(given, dataset);
  return dataset.with_data_along(dims, [](const Variable& /*variable*/) { return std::nullopt; })
      .without_coordinates_along(dims)
      .value();
}

/// `set_coords` and `reset_coords`.
Value with_role(const Arguments& given, Variable::Role role) {
  Dataset dataset =
      given.flag("drop") ? dataset_argument(given) : dataset_argument(given).as_group();
  Strings names = given.optional("names", to_strings).value_or(Strings());
  for (const Variable& variable : dataset.variables) {
    if (!given.has("names") && variable.role == Variable::Role::coordinate && !variable.is_index())
      names.push_back(variable.name);
  }
  for (const std::string& name : names) {
    Variable variable = dataset.coordinate(name);
    if (variable.is_index() && role == Variable::Role::data)
      throw Error("'{}' labels a dimension, and so stays a coordinate", name);
    variable.role = role;
    given.flag("drop") ? dataset.erase(name) : dataset.set(variable);
  }
  return dataset.value();
}

Value expand_dimensions(const Arguments& given) {
  Dataset dataset = array_or_dataset(given[{}]);
  const bool has_names = given.has("dim") && !given["dim"].is<GroupPtr>();
  NamedValues added = has_names ? keyword_arguments(given) : mapping_argument(given, "dim");
  for (const std::string& name : has_names ? given.get("dim", to_strings) : Strings())
    added.emplace_back(name, integer(1));
  if (given.has("axis") && added.size() != 1)
    throw given.error("axis", "axis= goes with one new dimension");
  for (const auto& [dim, labels] : std::vector(added.rbegin(), added.rend())) {
    const bool has_labels = !labels.is<Number>();
    if (has_labels) dataset.erase(dim);
    dataset = with_new_dimension(std::move(dataset), dim,
                                 has_labels ? length_of(labels) : to_index(labels));
    if (has_labels)
      dataset.set(
          variable_for(dataset, dim, call("asarray", {labels}), Variable::Role::coordinate));
  }
  for (Variable& variable : dataset.variables) {
    if (!variable.is_data() || !given.has("axis")) continue;
    const int place = given.axis(variable.data);
    variable.data = move_axis(variable.data, 0, place);
    std::rotate(variable.dims.begin(), variable.dims.begin() + 1,
                variable.dims.begin() + place + 1);
  }
  return dataset.value();
}

Value transpose_dimensions(const Arguments& given) {
  Dataset dataset = array_or_dataset(given[{}]);
  const std::vector<Value> order = given.rest().size() == 1 && given.rest()[0].is<Sequence>()
                                       ? items_of(given.rest()[0])
                                       : given.rest();
  Strings named;
  for (const Value& item : order) {
    if (item.is<Ellipsis>()) continue;
    if (has_name(named, to_string(item)))
      throw Error("the dimension '{}' comes twice", to_string(item));
    named.push_back(to_string(item));
    if (std::ranges::none_of(dataset.variables, [&](const Variable& one) {
          return one.axis_of(named.back()).has_value();
        }))
      dataset.length(named.back());
  }
  for (Variable& variable : dataset.variables) {
    // The ends of a cell stay last.
    if (variable.role == Variable::Role::bounds) continue;
    const int ndim = variable.data->ndim();
    Axes axes = order.empty() ? fortran_order(ndim) : Axes();
    for (const Value& item : order) {
      const Axes next = item.is<Ellipsis>() ? other_axes(variable.axes_of(named), ndim)
                                            : variable.axes_of({to_string(item)});
      axes.insert(axes.end(), next.begin(), next.end());
    }
    if (std::ssize(axes) != ndim)
      throw Error("({}) is not an order of the dimensions ({})", joined(named),
                  joined(variable.dims))
          .hint("write ... for the rest");
    variable = variable.subset(transpose(variable.data, {axes.begin(), axes.end()}));
    const Strings before = variable.dims;
    std::ranges::transform(axes, variable.dims.begin(), [&](int axis) { return before[axis]; });
  }
  return dataset.value();
}

Value new_dataset(const Arguments& given) {
  Dataset dataset;
  assign_to(dataset, mapping_argument(given, "coords"), Variable::Role::coordinate);
  assign_to(dataset, mapping_argument(given, "data_vars"), Variable::Role::data);
  return given.has("attrs") ? with_attributes(dataset.value(), given["attrs"]) : dataset.value();
}

Value new_data_array(const Arguments& given) {
  Variable data = Variable::of("", call("asarray", {given["data"]}));
  const NamedValues coordinates = mapping_argument(given, "coords");
  for (std::size_t axis = 0; axis < data.dims.size(); ++axis)
    data.dims[axis] = coordinates.size() == data.dims.size() ? coordinates[axis].first
                                                             : formatted("dim_{}", axis);
  if (given.has("dims")) data.dims = dims_of(call("named", {data.data, given["dims"]}));
  Dataset dataset{
      Dataset::Form::array, {data}, no_metadata, given.optional("name", to_string).value_or("")};
  assign_to(dataset, coordinates, Variable::Role::coordinate);
  return given.has("attrs") ? with_attributes(dataset.value(), given["attrs"]) : dataset.value();
}

Value as_dataset(const Arguments& given) {
  Dataset dataset = dataset_argument(given);
  dataset.array_name = given.optional("name", to_string).value_or(dataset.array_name);
  return dataset.as_group().value();
}

Value as_table(const Arguments& given) {
  Dataset dataset = dataset_argument(given);
  if (dataset.form == Dataset::Form::table) return given[{}];
  dataset.array_name = given.optional("name", to_string)
                           .value_or(dataset.array_name.empty() ? "value" : dataset.array_name);
  const Strings dims = dims_argument(given, dataset, "dim_order");
  dataset = dataset.as_group();
  Shape shape;
  std::vector<Variable> variables;
  for (const std::string& dim : dims) {
    shape.push_back(dataset.length(dim));
    variables.push_back(dataset.coordinate(dim));
  }
  for (const Variable::Role role : {Variable::Role::coordinate, Variable::Role::data}) {
    std::ranges::copy_if(
        dataset.variables, std::back_inserter(variables), [&](const Variable& one) {
          return one.role == role && !has_name(dims, one.name) &&
                 (one.is_data() || std::ranges::all_of(one.dims, std::bind_front(has_name, dims)));
        });
  }
  NamedValues columns;
  for (Variable& variable : variables) {
    if (!variable.is_data()) variable.data = in_days_if_whole(variable.data);
    columns.emplace_back(variable.name, flattened(broadcast_to(variable.lined_up(dims), shape)));
  }
  return table_of(columns);
}

Value sizes_of(const Arguments& given) {
  NamedValues lengths;
  for (const auto& [dim, length] : dataset_argument(given).sizes())
    lengths.emplace_back(untrusted_name(dim), integer(length));
  return dictionary_of(lengths);
}

Value variables_of(const Dataset& dataset, bool takes_data) {
  NamedValues members;
  for (const Variable& variable : dataset.variables) {
    const bool is_foreign =
        dataset.form == Dataset::Form::array && variable.role == Variable::Role::bounds;
    if (variable.is_data() == takes_data && !is_foreign)
      members.emplace_back(untrusted_name(variable.name), dataset.array(variable));
  }
  return dictionary_of(members);
}

}  // namespace

Dataset with_new_dimension(Dataset dataset, const std::string& dim, Index length) {
  for (Variable& variable : dataset.variables) {
    if (variable.axis_of(dim)) throw Error("there is a dimension '{}' already", dim);
    if (!variable.is_data() && variable.name != dim && variable.bounded != dim) continue;
    if (variable.name == dim && !variable.dims.empty())
      throw Error("'{}' is a variable, and no scalar", dim);
    variable =
        variable.subset(broadcast_to(variable.data, followed_by({length}, variable.data->shape())));
    variable.dims.insert(variable.dims.begin(), dim);
  }
  return dataset;
}

Builtins dataset_functions() {
  using Role = Variable::Role;
  const Traits attribute{Form::attribute};
  Builtins functions{
      {"Dataset", "data_vars=None, coords=None, attrs=None",
       "A dataset, from dicts of named arrays or of tuples `(dims, values)`.",
       "Dataset(dict(a=('t', [1, 2])), dict(t=[5, 6])).a.t", new_dataset},
      {"DataArray", "data, coords=None, dims=None, name=None, attrs=None",
       "A named array, in xarray's spelling.", "DataArray([1, 2], dims='t', name='a').name",
       new_data_array, Method::passthrough,
       Traits{.is_view = [](const Builtin&, const Node&, const Node&) { return in_python(); }}},
      {"to_dataset", "x, *, name=None", "A dataset of one array, or of a table's columns.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.to_dataset(name='a').a", as_dataset},
      {"to_table to_dataframe", "x, name=None, dim_order=None",
       "A table with a row for each element, and the coordinates as columns.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.to_table('a')", as_table},
      {"DataArray.data ndarray.to_numpy", "x", "The plain elements, as `x.values` gives them.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.to_numpy().dims",
       [](const Arguments& given) { return call("asarray", {given[{}]}); }},
      {"ndarray.sizes", "x",
       "The length of each dimension, by name. A dataset's `dims` is the same.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.sizes", sizes_of, Method::passthrough,
       attribute},
      {"DataArray.coords", "x", "The coordinates, by name.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.coords",
       [](const Arguments& given) { return variables_of(dataset_argument(given), false); },
       Method::passthrough, attribute},
      {"ndarray.data_vars", "x", "The variables of a dataset that are no coordinates, by name.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.to_dataset(name='a').data_vars",
       [](const Arguments& given) {
         return variables_of(dataset_argument(given).as_group(), true);
       },
       Method::passthrough, attribute},
      {"ndarray.name", "x", "The array's own name, or None.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.rename('a').name",
       [](const Arguments& given) {
         const std::string name = own_name(subject_of(given));
         return name.empty() ? Value() : Value(untrusted_name(name));
       },
       Method::passthrough, attribute},
      {"assign", "x, mapping=None, **variables", "Adds or replaces variables, or columns.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.rename('a').assign(b=2 * x).b",
       [](const Arguments& given) { return assign_variables(given, Role::data); }},
      {"assign_coords", "x, mapping=None, **coordinates",
       "Adds or replaces coordinates. One that changes loses its bounds.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.assign_coords(lat=x.lat + 1).lat",
       [](const Arguments& given) { return assign_variables(given, Role::coordinate); }},
      {"assign_attrs", "x, mapping=None, **attributes", "Adds or replaces attributes.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.assign_attrs(units='K').attrs",
       assign_attributes},
      {"rename", "x, mapping=None, **names",
       "Renames variables and dimensions. A string is an array's own new name.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.rename(lat='y').dims",
       [](const Arguments& given) { return renamed(given, true, true); }},
      {"rename_vars", "x, mapping=None, **names", "Renames variables alone.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.rename_vars(lat='y').y",
       [](const Arguments& given) { return renamed(given, true, false); }},
      {"rename_dims", "x, mapping=None, **names", "Renames dimensions alone.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.rename_dims(lat='y').lat.dims",
       [](const Arguments& given) { return renamed(given, false, true); }},
      {"swap_dims", "x, mapping=None, **names",
       "Lets another coordinate label a dimension, and name it.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.assign_coords(k=x * "
       "2).swap_dims(lat='k').sel(k=4)",
       swap_dims},
      {"drop_vars", "x, names, *, errors='raise'", "Leaves out variables or coordinates.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.drop_vars('lat').coords", drop_variables},
      {"drop_dims", "x, dim", "Leaves out every variable that has a dimension.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.rename('a').assign(b=1).drop_dims('lat')",
       drop_dims},
      {"set_coords", "x, names", "Makes variables coordinates.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); "
       "x.rename('a').assign(b=x).set_coords('b').a.coords.keys()",
       [](const Arguments& given) { return with_role(given, Role::coordinate); }},
      {"reset_coords", "x, names=None, drop=False",
       "Makes auxiliary coordinates data, or drops them.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x[0].reset_coords(drop=True).coords",
       [](const Arguments& given) { return with_role(given, Role::data); }},
      {"xr.expand_dims", "x, dim=None, axis=None, **labels",
       "Adds dimensions in front, by name, with a length, or with labels.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.expand_dims(run=[7]).sizes",
       expand_dimensions},
      {"xr.transpose", "x, *dims",
       "Puts dimensions in this order, where `...` stands for the rest.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.expand_dims('run').transpose(..., "
       "'run').dims",
       transpose_dimensions},
      {"ndarray.compute ndarray.load ndarray.chunk", "x, chunks=None, **lengths",
       "The same value. ndc streams every array, so these have nothing to do.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.compute()",
       [](const Arguments& given) { return given[{}]; }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
