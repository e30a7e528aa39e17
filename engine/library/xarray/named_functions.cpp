#include <algorithm>

#include "engine/interpreter/calls/member_wise.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/kinds/named.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/interpreter/values/untrusted_text.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Strings to_names(const Value& value) {
  Strings names;
  for (const Value& item : value.is<std::string>() ? std::vector{value} : items_of(value)) {
    const std::string name = item.is<None>() ? "" : to_string(item);
    if (!name.empty() && std::count(names.begin(), names.end(), name) > 0)
      throw Error("the name '{}' comes twice", name);
    if (name.find('\0') != std::string::npos) throw Error("a name cannot hold a zero byte");
    names.push_back(name);
  }
  return names;
}

Value named(const Arguments& given) {
  const Value subject = subject_of(given);
  if (subject.kind() && kind_as<Named>(subject) == nullptr)
    throw given.error({}, "{} cannot have names too", describe(subject))
        .hint("asarray(x) gives a plain array");
  const Shape shape = shape_in(subject);
  const Strings names = given.get("names", to_names);
  if (names.size() != shape.size())
    throw given.error("names", "shape {} needs {}, but got {}", shape,
                      counted(std::ssize(shape), "name"), names.size());
  NamedAxes axes = axes_in(subject);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) axes[axis].name = names[axis];
  for (const Argument* argument : given.other_keywords()) {
    with_span(argument->span, [&] {
      const int axis = axis_named(axes, std::string(argument->keyword));
      axes[axis].coordinates = {};
      if (argument->value.is<None>()) return;
      const Value values = with_metadata_of(
          to_array(argument->value), with_groups_opened(argument->value), Derivation::identical);
      if (shape_in(values) != Shape{shape[axis]})
        throw Error("'{}' has length {}, but its coordinates have shape {}", argument->keyword,
                    shape[axis], shape_in(values));
      axes[axis].coordinates = Coordinates(values);
    });
  }
  return with_metadata_of(with_axes(without_kind<Named>(subject), std::move(axes)), subject,
                          Derivation::identical);
}

Value dim_names(const Arguments& given) {
  if (has_several_arrays(given[{}]) && is_dataset(given[{}]))
    return call("ndarray.sizes", {given[{}]});
  const Value subject = subject_of(given);
  const Strings names = kind_as<Named>(subject) != nullptr ? names_of(axes_in(subject)) : Strings();
  std::for_each(names.begin(), names.end(), untrusted_name);
  return tuple_of({names.begin(), names.end()});
}

int axis_argument(const Arguments& given, const NamedAxes& axes) {
  return given.get("dimension", [&](const Value& value) {
    return normalize_axis(to_index(with_axis_numbers(value, axes)), static_cast<int>(axes.size()));
  });
}

Value coord(const Arguments& given) {
  const NamedAxes axes = axes_in(subject_of(given));
  const NamedAxis& axis = axes[axis_argument(given, axes)];
  if (const std::optional<Value> values = axis.coordinates.values())
    return with_metadata(with_axes(*values, {axis}), axis.coordinates.metadata());
  throw given
      .error("dimension", "{} has no coordinates",
             axis.name.empty() ? "this axis" : "the dimension '" + axis.name + "'")
      .hint("set them with named(x, NAMES, {}=VALUES)", axis.name.empty() ? "NAME" : axis.name);
}

}  // namespace

Builtins named_functions() {
  return {
      {"named", "array, names, **coordinates",
       "The array with a name, or None, for each axis. A keyword sets a dimension's coordinates.",
       "named([[1, 2], [3, 4]], ('y', 'x')).sum('y')", named, Method::passthrough},
      {"dim_names ndarray.dims", "x",
       "The names of the axes, with '' for one that has none. A plain array gives ().",
       "named(eye(2), ('y', 'x')).T.dim_names", dim_names, Method::passthrough,
       Traits{Form::attribute}},
      {"dim_name", "x, dimension", "The name of one axis, or ''.",
       "named(eye(2), ('y', 'x')).dim_name(-1)",
       [](const Arguments& given) {
         const NamedAxes axes = axes_in(subject_of(given));
         return axes[axis_argument(given, axes)].name;
       },
       Method::passthrough},
      {"coord", "x, dimension",
       "The coordinate values along a dimension, as an array with its name, or as text.",
       "named([5, 6, 7], 'lat', lat=[-30, 0, 30])[1:].coord('lat')", coord, Method::passthrough},
  };
}

}  // namespace ndc::library
