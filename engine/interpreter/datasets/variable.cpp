#include "engine/interpreter/datasets/variable.h"

#include <algorithm>

#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::interpreter {

NodePtr in_days_if_whole(const NodePtr& array) {
  if (!is_datetime(array->dtype()) || array->dtype().unit() <= TimeUnit::day) return array;
  const NodePtr days = in_unit(array, TimeUnit::day);
  return exec::holds_anywhere(less(days, array)) ? array : days;
}

Strings dims_of(const Value& array) { return names_of(axes_in(array)); }

bool has_name(const Strings& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

Variable Variable::of(std::string name, const Value& array, Role role) {
  const Value opened = with_groups_opened(array);
  if (opened.kind() && kind_as<Named>(opened) == nullptr)
    throw Error("{} cannot be a variable of a dataset", describe(opened))
        .hint("asarray(x) gives a plain array");
  // Labels stand for that attribute until the variable is saved.
  Metadata metadata = metadata_in(opened);
  if (find_attribute(metadata, "coordinates"))
    metadata = without_attributes(std::move(metadata), {"coordinates"});
  return {std::move(name), dims_of(opened), to_array(opened), std::move(metadata), role};
}

Variable Variable::index_of(const NamedAxis& axis) {
  return {axis.name,
          {axis.name},
          to_array(axis.coordinates.values().value()),
          axis.coordinates.metadata()(),
          Role::coordinate};
}

void Variable::describe_by(Reference::Kind kind, const std::string& owner) {
  role = kind == Reference::Kind::bounds         ? Role::bounds
         : kind == Reference::Kind::grid_mapping ? Role::grid_mapping
                                                 : Role::coordinate;
  if (role == Role::bounds) bounded = owner;
}

std::span<const std::string> Variable::cell_dims() const {
  return std::span(dims).first(dims.size() - (role == Role::bounds && !dims.empty() ? 1 : 0));
}

std::optional<int> Variable::axis_of(const std::string& dim) const {
  const auto found = std::ranges::find(dims, dim);
  if (dim.empty() || found == dims.end()) return std::nullopt;
  return static_cast<int>(found - dims.begin());
}

Axes Variable::axes_of(const Strings& some) const {
  Axes axes;
  for (const std::string& dim : some) {
    if (const std::optional<int> axis = axis_of(dim)) axes.push_back(*axis);
  }
  return axes;
}

Variable Variable::subset(NodePtr elements) const {
  Variable part = *this;
  if (elements != data) part.metadata = metadata_of_part(metadata);
  part.data = std::move(elements);
  return part;
}

Variable Variable::modified(NodePtr elements) const {
  Variable result = subset(std::move(elements));
  if (result.data == data) return result;
  Strings stale{"actual_range"};
  if (result.data->dtype() != data->dtype()) stale.emplace_back("_FillValue");
  result.metadata = without_attributes(without_element_encoding(std::move(result.metadata)), stale);
  return result;
}

Variable Variable::computed(NodePtr elements) const {
  Variable result = *this;
  result.data = std::move(elements);
  result.metadata = {};
  return result;
}

Variable Variable::without_axes(const Axes& axes) && {
  Strings left;
  for (const int axis : other_axes(axes, static_cast<int>(dims.size()))) left.push_back(dims[axis]);
  dims = std::move(left);
  return std::move(*this);
}

NodePtr Variable::lined_up(const Strings& others) const {
  if (dims == others) return data;
  Shape shape(others.size(), 1);
  IndexMap map;
  for (const std::string& dim : dims) {
    const auto found = std::ranges::find(others, dim);
    if (dim.empty() || found == others.end())
      throw Error("dimensions ({}) do not fit into ({})", joined(dims), joined(others))
          .hint("name every axis, with named(x, NAMES)");
    const auto place = static_cast<int>(found - others.begin());
    shape[place] = data->shape()[map.size()];
    map.push_back(AxisMap::along(place, shape[place]));
  }
  return view(data, std::move(shape), std::move(map));
}

Value Variable::value(const std::function<Coordinates(const std::string&)>& coordinates_of) const {
  NamedAxes axes;
  for (const std::string& dim : dims)
    axes.push_back({dim, coordinates_of ? coordinates_of(dim) : Coordinates()});
  return with_metadata(with_axes(data, std::move(axes)), [own = metadata] { return own; });
}

}  // namespace ndc::interpreter
