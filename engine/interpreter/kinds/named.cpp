#include "engine/interpreter/kinds/named.h"

#include <algorithm>

#include "engine/graph/views.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::interpreter {

std::string Named::summary() const { return "dimensions " + names_text(axes_); }

StructurePtr Named::structure() const {
  std::vector<Dimension> dimensions;
  for (const NamedAxis& axis : axes_)
    dimensions.push_back({axis.name, [own = axis.coordinates] { return own.stored(); }});
  return named_structure(std::move(dimensions));
}

Value with_axes(const Value& array, NamedAxes axes) {
  const auto* elements = array.as<NodePtr>();
  if (elements == nullptr || array.kind() || (*elements)->ndim() != std::ssize(axes)) return array;
  const Strings names = names_of(axes);
  bool has_name = false;
  for (NamedAxis& axis : axes) {
    if (axis.name.empty() || std::count(names.begin(), names.end(), axis.name) > 1) axis = {};
    has_name = has_name || !axis.name.empty();
  }
  return has_name ? Value(*elements, std::make_shared<Named>(std::move(axes))) : array;
}

Value named_value(const SourcePtr& source, const std::vector<Dimension>& dimensions) {
  NamedAxes axes;
  for (const Dimension& dimension : dimensions)
    axes.push_back(
        {dimension.name, {dimension, source->type().shape.at(axes.size()), source->describe()}});
  return with_labels(with_axes(make_leaf(source), std::move(axes)), {.is_unread = true});
}

NamedAxes axes_in(const Value& array) {
  const auto* named = kind_as<Named>(array);
  return named != nullptr ? named->axes() : NamedAxes(shape_in(array).size());
}

Strings names_of(const NamedAxes& axes) {
  Strings names(axes.size());
  std::transform(axes.begin(), axes.end(), names.begin(), std::mem_fn(&NamedAxis::name));
  return names;
}

std::string names_text(const NamedAxes& axes) {
  Strings names = names_of(axes);
  for (std::string& name : names) name = name.empty() ? "_" : one_line(name);
  return "(" + joined(names) + ")";
}

std::optional<int> find_axis(const NamedAxes& axes, const std::string& name) {
  for (int axis = 0; axis < std::ssize(axes) && !name.empty(); ++axis) {
    if (axes[axis].name == name) return axis;
  }
  return std::nullopt;
}

int axis_named(const NamedAxes& axes, const std::string& name) {
  if (const std::optional<int> axis = find_axis(axes, name)) return *axis;
  throw no_such_dimension(name, names_of(axes));
}

Value with_axis_numbers(const Value& value, const NamedAxes& axes) {
  return with_each(value, [&](const Value& item) {
    return item.is<std::string>() ? integer(axis_named(axes, to_string(item)))
                                  : without_kind<Named>(item);
  });
}

NamedAxes selected_axes(const NamedAxes& axes, const Selection& selection) {
  NamedAxes result(selection.shape.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const Interval& range = selection.parts[axis].positions;
    if (selection.parts[axis].axis == AxisMap::fixed) continue;
    result[selection.parts[axis].axis] = {
        axes[axis].name, axes[axis].coordinates.selected([&](const NodePtr& all) {
          return view(all, {range.count},
                      {AxisMap::along(0, range.count, range.start, range.step)});
        })};
  }
  return result;
}

}  // namespace ndc::interpreter
