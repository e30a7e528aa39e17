#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/named.h"
#include "engine/interpreter/kinds/sparse.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/foreign_text.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/provenance.h"
#include "engine/interpreter/values/texts.h"
#include "engine/library/table.h"

namespace ndc {
namespace {

/// The first argument, with its kind.
Value subject_of(const Arguments& given) {
  const Value subject = with_groups_opened(given[{}]);
  return subject.is<NodePtr>() ? subject : given.array();
}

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
      const TextPtr text = find_text(argument->value);
      const Value values =
          text ? Value(text)
               : with_metadata_of(to_array(argument->value), with_groups_opened(argument->value),
                                  Likeness::whole);
      if (shape_in(values) != Shape{shape[axis]})
        throw Error("'{}' has length {}, but its coordinates have shape {}", argument->keyword,
                    shape[axis], shape_in(values));
      axes[axis].coordinates = Coordinates(values);
    });
  }
  return with_metadata_of(with_axes(without_kind<Named>(subject), std::move(axes)), subject,
                          Likeness::whole);
}

Value dim_names(const Arguments& given) {
  const Value subject = subject_of(given);
  const Strings names = kind_as<Named>(subject) != nullptr ? names_of(axes_in(subject)) : Strings();
  std::for_each(names.begin(), names.end(), foreign_name);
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

Value sparse(const Arguments& given) {
  if (!given.has("coords")) {
    if (given.has("shape"))
      throw given.error("shape", "a shape needs coords too")
          .hint("write sparse(data, stack((rows, columns), axis=1), shape)");
    const Value subject = subject_of(given);
    return kind_as<Sparse>(subject) != nullptr ? subject : sparse_value(to_sparse(subject));
  }
  if (!given.has("shape")) throw Error("sparse needs a shape along with coords");
  const Shape shape = given.get("shape", to_indices);
  NodePtr coords = given.get("coords", to_index_array);
  if (coords->ndim() == 1 && (shape.size() == 1 || coords->size() == 0))
    coords = reshape(coords, {coords->size(), std::ssize(shape)});
  const NodePtr data = given.array_of_ndim({}, 0, 1);
  if (coords->ndim() != 2 || coords->length(1) != std::ssize(shape) ||
      (data->ndim() == 1 && data->size() != coords->length(0))) {
    throw given
        .error("coords", "for {} and shape {}, coords must have shape {}, but have {}",
               counted(data->size(), "value"), shape, Shape{data->size(), std::ssize(shape)},
               coords->shape())
        .hint("each row is one position; stack((rows, columns), axis=1) makes them");
  }
  if (is_tuple(given["coords"]) && coords->length(0) == coords->length(1) && shape.size() > 1 &&
      !is_tuple(items_of(given["coords"])[0])) {
    warn(given.find("coords")->span, [] {
      return Error(
                 "each item of this tuple is taken as one position, not as the indices along one "
                 "axis")
          .hint(
              "for SciPy's (rows, columns), write stack((rows, columns), axis=1); for positions, "
              "use a list");
    });
  }
  Positions positions;
  for (Index axis = 0; axis < coords->length(1); ++axis)
    positions.push_back(subscript_axis(coords, 1, axis));
  return sparse_value(
      sparse_from_entries(shape, std::move(positions), broadcast_to(data, {coords->length(0)})));
}

SparseArray entries_in(const Arguments& given) {
  const Value subject = subject_of(given);
  if (const auto* own = kind_as<Sparse>(subject)) return in_c_order(own->array());
  throw given.error({}, "{} is not sparse", describe(subject))
      .hint("{}", subject.kind() ? "its coordinates are x.coord(NAME), and its elements asarray(x)"
                                 : "sparse(x) makes it so");
}

Value equals(const Arguments& given) {
  const NodePtr a = given.array("a");
  const NodePtr b = given.array("b");
  if (a->dtype() != b->dtype() || a->shape() != b->shape()) return boolean(false);
  return reduce_all(given.flag("equal_nan") ? equal_or_both_nan(a, b) : equal(a, b), {});
}

Value is_mutable(const Arguments& given) {
  const Value subject = subject_of(given);
  return boolean(!placement_of(*to_array(subject)).is_in_file &&
                 !(subject.kind() && subject.kind()->file()));
}

}  // namespace

Builtins kind_functions() {
  return {
      {"named", "array, names, **coordinates",
       "The array with a name, or None, for each axis. A keyword sets a dimension's coordinates.",
       "named([[1, 2], [3, 4]], ('y', 'x')).sum('y')", named, Method::carry},
      {"dim_names ndarray.dims", "x",
       "The names of the axes, with '' for one that has none. A plain array gives ().",
       "named(eye(2), ('y', 'x')).T.dim_names", dim_names, Method::carry, Form::attribute},
      {"dim_name", "x, dimension", "The name of one axis, or ''.",
       "named(eye(2), ('y', 'x')).dim_name(-1)",
       [](const Arguments& given) {
         const NamedAxes axes = axes_in(subject_of(given));
         return axes[axis_argument(given, axes)].name;
       },
       Method::carry},
      {"coord", "x, dimension",
       "The coordinate values along a dimension, as an array with its name, or as text.",
       "named([5, 6, 7], 'lat', lat=[-30, 0, 30])[1:].coord('lat')", coord, Method::carry},
      {"sparse", "data, coords=None, shape=None",
       "A sparse array: of a dense one, or of values and a row of `coords` for each. Values at one "
       "position are summed.",
       "sparse([1, 2, 3], [[0, 1], [1, 0], [0, 1]], (2, 2))", sparse, Method::carry},
      {"nnz", "x", "How many values a sparse array stores.", "sparse([0, 5, 0, 7]).nnz",
       [](const Arguments& given) { return integer(entries_in(given).count()); }, Method::carry,
       Form::attribute},
      {"ndarray.coords", "x", "A row for the position of each stored value, in C order.",
       "sparse([[0, 5], [7, 0]]).coords",
       [](const Arguments& given) { return as_new_array(stack(entries_in(given).positions, 1)); },
       Method::carry, Form::attribute},
      {"ndarray.data", "x", "The stored values, in the order of `coords`.",
       "sparse([[0, 5], [7, 0]]).data",
       [](const Arguments& given) { return entries_in(given).values; }, Method::carry,
       Form::attribute},
      {"ndarray.toarray ndarray.todense", "x", "SciPy's names for `asarray`.",
       "sparse([0, 5]).toarray() + 1", [](const Arguments& given) { return given.array(); },
       Method::convert},
      {"equals", "a, b, equal_nan=True",
       "Whether dtype, shape and values are the same. Names and kinds do not count.",
       "equals([1, 2], [1.0, 2.0])", equals, Method::compare_whole},
      {"strides", "x",
       "The bytes between neighbours along each axis, in the stored array or its view.",
       "zeros((3, 4))[::-1, ::2].strides",
       [](const Arguments& given) {
         return tuple_of_indices(placement_of(*given.array()).strides);
       },
       Method::opaque, Form::attribute},
      {"is_contiguous", "x", "Whether the elements lie in C order, without gaps.",
       "zeros((3, 4)).T.is_contiguous",
       [](const Arguments& given) { return boolean(is_contiguous(*given.array())); },
       Method::opaque, Form::attribute},
      {"is_mutable", "x",
       "False for a file's array, or a view of one. Assigning to it changes only the variable.",
       "zeros(3).is_mutable", is_mutable, Method::carry, Form::attribute},
  };
}

}  // namespace ndc
