#include <algorithm>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/sparse/sparse_views.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "engine/graph/windows.h"
#include "engine/interpreter/kinds/sparse_rules.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/library/xarray/spellings.h"

namespace ndc::library {
namespace {

/// Lengths or axes, given in one sequence or one by one: `reshape(x, (2, 3))`, `x.reshape(2, 3)`.
std::vector<Index> gathered(const Arguments& given, std::string_view first,
                            std::span<const Value> more) {
  if (more.empty()) return given.get(first, to_indices);
  std::vector<Index> indices{given.index(first)};
  for (const Value& value : more) indices.push_back(to_index(value));
  return indices;
}

NodePtr reshaped_in(bool fortran, const NodePtr& array, Shape shape) {
  if (!fortran) return reshape(array, std::move(shape));
  std::reverse(shape.begin(), shape.end());
  return transpose(reshape(transpose(array), std::move(shape)));
}

/// 'A' and 'K' would follow the layout in memory, which an array here does not have.
bool is_fortran_order(const Arguments& given) { return given.choice("order", "C F") == 1; }

/// As in `reshape(a, shape, 'F')`.
bool has_positional_order(const Arguments& given) {
  return given.rest().size() == 1 && given.rest()[0].is<std::string>();
}

Value reshape_function(const Arguments& given) {
  const std::span<const Value> more = given.rest();
  if (has_positional_order(given))
    return call(*find_function("reshape"),
                {*given.find(), *given.find("shape"), {"order", more[0]}});
  return reshaped_in(is_fortran_order(given), given.array(), gathered(given, "shape", more));
}

Value ravel(const Arguments& given) {
  NodePtr row = reshaped_in(is_fortran_order(given), given.array(), {given.array()->size()});
  const bool is_view = given.function_name() == "ravel" && is_contiguous(*row);
  return is_view ? row : as_new_array(std::move(row));
}

/// A sparse subject in another shape, which has as many elements.
Value sparse_reshaped(const Request& request, bool fortran, const Shape& shape) {
  const Value& subject = request.subject().value;
  const Shape before = shape_in(subject);
  if (shape.empty())
    return sparse_selected(subject,
                           selection_of(before, std::vector<Subscript>(before.size(), Index{0})));
  if (!fortran) return sparse_value(reshape(to_sparse(subject), shape));
  const auto reversed = [](const SparseArray& array) {
    return transpose(array, fortran_order(array.ndim()));
  };
  return sparse_value(
      reversed(reshape(reversed(to_sparse(subject)), {shape.rbegin(), shape.rend()})));
}

std::optional<Value> sparse_reshape(const Request& request) {
  const Arguments& given = request.given();
  if (has_positional_order(given)) return reshape_function(given);
  const bool fortran = is_fortran_order(given);
  return sparse_reshaped(
      request, fortran,
      resolved_shape(given.array()->shape(), gathered(given, "shape", given.rest())));
}

std::optional<Value> sparse_ravel(const Request& request) {
  const Arguments& given = request.given();
  const Shape shape = given.array()->shape();
  ArrayType{DType::boolean, shape}.validate();
  return sparse_reshaped(request, given.has("order") && is_fortran_order(given),
                         {element_count(shape)});
}

bool is_ravel_a_view(const Builtin& function, const Node& array, const Node& /*result*/) {
  return function.name == "ravel" && is_contiguous(array);
}

NodePtr with_flat(const NodePtr& array, const Value& value) {
  const NodePtr values = to_array(value, array->dtype());
  return reshape(values->size() == 0 ? flattened(array) : cycled(flattened(values), array->size()),
                 array->shape());
}

NodePtr with_transpose(const NodePtr& array, const Value& value) {
  return transpose(
      fitted_to(to_array(value, array->dtype()), {array->shape().rbegin(), array->shape().rend()}));
}

std::optional<AxisOrder> transpose_order(const Arguments& given) {
  const NodePtr array = given.array();
  if (!given.has("axes")) return AxisOrder{fortran_order(array->ndim())};
  const std::vector<Index> axes = gathered(given, "axes", given.rest());
  if (std::ssize(axes) != array->ndim())
    throw Error("axes {} do not match an array of shape {}", axes, array->shape());
  return AxisOrder{normalize_axes(axes, array->ndim())};
}

AxisOrder swapping(int ndim, int first, int second) {
  AxisOrder order{c_order(ndim)};
  std::swap(order.sources[first], order.sources[second]);
  return order;
}

std::optional<AxisOrder> matrix_transpose(const Arguments& given) {
  const int ndim = given.array_of_ndim({}, 2)->ndim();
  return swapping(ndim, ndim - 2, ndim - 1);
}

std::optional<AxisOrder> swapaxes(const Arguments& given) {
  const NodePtr array = given.array();
  const int second = given.axis(array, "axis2");
  return swapping(array->ndim(), given.axis(array, "axis1"), second);
}

/// The other axes fill the places that are left, in their order.
AxisOrder moving(int ndim, const Axes& from, const Axes& to) {
  AxisOrder order{Axes(ndim)};
  for (std::size_t index = 0; index < from.size(); ++index) order.sources[to[index]] = from[index];
  const Axes staying = other_axes(from, ndim);
  auto next = staying.begin();
  for (const int axis : other_axes(to, ndim)) order.sources[axis] = *next++;
  return order;
}

std::optional<AxisOrder> moveaxis(const Arguments& given) {
  const NodePtr array = given.array();
  const Axes from = given.axes(array, "source");
  const Axes to = given.axes(array, "destination");
  if (from.size() != to.size()) throw Error("moveaxis needs a destination for each source");
  return moving(array->ndim(), from, to);
}

std::optional<AxisOrder> rollaxis(const Arguments& given) {
  const NodePtr array = given.array();
  const int axis = given.axis(array);
  const int start =
      given.index("start") == array->ndim() ? array->ndim() : given.axis(array, "start");
  return moving(array->ndim(), {axis}, {axis < start ? start - 1 : start});
}

std::optional<AxisOrder> squeeze(const Arguments& given) {
  const NodePtr array = given.array();
  Axes dropped = given.axes(array);
  const auto is_long = [&](int axis) { return array->length(axis) != 1; };
  if (const auto axis = std::find_if(dropped.begin(), dropped.end(), is_long);
      given.has("axis") && axis != dropped.end()) {
    throw given.error("axis", "axis {} has length {}, so it cannot be squeezed out", *axis,
                      array->length(*axis));
  }
  std::erase_if(dropped, is_long);
  return AxisOrder{other_axes(dropped, array->ndim())};
}

std::optional<AxisOrder> expand_dims_order(const Arguments& given) {
  const int ndim = given.array()->ndim();
  const Axes added = given.get("axis", [&](const Value& value) {
    const std::vector<Index> axes = to_indices(value);
    return normalize_axes(axes, ndim + static_cast<int>(axes.size()));
  });
  AxisOrder order{Axes(ndim + added.size(), AxisOrder::new_axis)};
  int next = 0;
  for (const int axis : other_axes(added, static_cast<int>(order.sources.size())))
    order.sources[axis] = next++;
  return order;
}

template <int Least>
Value at_least(const Arguments& given) {
  std::vector<NodePtr> arrays = rest_as_arrays(given);
  for (NodePtr& array : arrays)
    array = with_axis_order(array, {axes_for_at_least(Least, array->ndim())});
  return one_or_tuple(arrays);
}

template <int Least>
std::optional<AxisOrder> at_least_order(const Arguments& given) {
  if (given.rest().size() != 1) return std::nullopt;
  return AxisOrder{axes_for_at_least(Least, to_array(given.rest()[0])->ndim())};
}

Value broadcast_to_function(const Arguments& given) {
  const ArrayType type{given.array()->dtype(), given.get("shape", to_indices)};
  type.validate();
  return broadcast_to(given.array(), type.shape);
}

std::optional<Value> sparse_broadcast_to(const Request& request) {
  const Value& subject = request.subject().value;
  const Shape shape = request.given().get("shape", to_indices);
  ArrayType{DType::boolean, shape}.validate();
  broadcast_to(zeros({DType::boolean, shape_in(subject)}), shape);  // Throws unless the shapes fit.
  return sparse_value(broadcast_to(to_sparse(subject), shape));
}

Value broadcast_shapes_function(const Arguments& given) {
  Shape shape;
  for (const Value& other : given.rest()) shape = broadcast_shapes(shape, to_indices(other));
  return tuple_of_indices(shape);
}

Value sliding_window_view(const Arguments& given) {
  NodePtr array = given.array();
  const int ndim = array->ndim();
  const Shape window = given.get("window_shape", to_indices);
  const Axes all = c_order(ndim);
  const std::vector<Index> axes =
      given.optional("axis", to_indices).value_or(Shape(all.begin(), all.end()));
  if (window.size() != axes.size())
    throw given
        .error("window_shape", "a window of shape {} cannot slide along {} axes", window,
               axes.size())
        .hint("give a length for each axis, or name the axes with axis=");
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const int axis = normalize_axis(axes[index], ndim);
    const Index places = array->length(axis) - window[index] + 1;
    if (window[index] < 0 || places < 1)
      throw given.error("window_shape", "a window of {} does not fit axis {}, which has length {}",
                        window[index], axis, array->length(axis));
    array = sliding_windows(array, axis, window[index]);
  }
  return array;
}

Value size(const Arguments& given) {
  const Shape shape = given.get({}, shape_in);
  return integer(element_count(permuted(shape, given.axes(zeros({DType::boolean, shape})))));
}

/// SciPy counts only the stored values.
std::optional<Value> sparse_size(const Request& request) {
  return in_python() && !request.given().has("axis") ? call("nnz", {request.subject().value})
                                                     : on_empty_subject(request);
}

}  // namespace

Builtins shape_functions() {
  return {
      {"shape", "a", "The length of each axis.", "zeros((2, 3)).shape",
       [](const Arguments& given) { return tuple_of_indices(given.get({}, shape_in)); },
       Method::inspect, Traits{Form::attribute}},
      {"ndim", "a", "The number of axes.", "zeros((2, 3)).ndim",
       [](const Arguments& given) { return integer(std::ssize(given.get({}, shape_in))); },
       Method::inspect, Traits{Form::attribute}},
      {"size", "a, axis=None", "The number of elements.", "zeros((2, 3)).size", size,
       Method::inspect, Traits{.form = Form::attribute, .sparse = sparse_size}},
      {"nbytes", "a", "The bytes that the elements take.", "zeros((2, 3)).nbytes",
       [](const Arguments& given) {
         return integer(Int128{given.array()->size()} * itemsize(given.array()->dtype()));
       },
       Method::inspect, Traits{Form::attribute}},
      {"T", "a", "The array with its axes reversed.", "array([[1, 2]]).T", rearrange,
       Method::rearrange,
       Traits{.form = Form::attribute, .axis_order = transpose_order, .assign = with_transpose}},
      {"ndarray.mT", "a", "The array with its last two axes swapped.", "zeros((1, 2, 3)).mT.shape",
       rearrange, Method::rearrange,
       Traits{.form = Form::attribute, .axis_order = matrix_transpose}},
      {"ndarray.flat", "a",
       "The elements in one row. Assigning to it, or to a part of it, rebinds `a`.",
       "eye(2).flat[3]", [](const Arguments& given) { return flattened(given.array()); },
       Method::reshape,
       Traits{.form = Form::attribute, .sparse = sparse_ravel, .assign = with_flat}},
      {"reshape", "a, shape, *more, order='C', copy=None",
       "The same elements in another shape. One length may be -1.", "arange(6).reshape(2, -1)",
       reshape_function, Method::reshape, Traits{.sparse = sparse_reshape}},
      {"ravel flatten", "a, order='C'", "The elements in one row, in C or Fortran order.",
       "ravel([[1, 2], [3, 4]], 'F')", ravel, Method::reshape,
       Traits{.sparse = sparse_ravel, .is_view = is_ravel_a_view}},
      {"transpose permute_dims", "a, axes:axis=None, *more:axis",
       "Puts the axes in the given order, or reverses them.",
       "transpose(zeros((1, 2, 3)), (2, 0, 1)).shape", rearrange, Method::rearrange,
       Traits{.axis_order = transpose_order,
              .is_xarray_call = is_on_named,
              .keeps_names_in_python = true}},
      {"matrix_transpose linalg.matrix_transpose", "x", "Swaps the last two axes.",
       "matrix_transpose([[1, 2]])", rearrange, Method::rearrange,
       Traits{.axis_order = matrix_transpose}},
      {"swapaxes", "a, axis1:axis, axis2:axis", "Swaps two axes.",
       "swapaxes(zeros((1, 2, 3)), 0, 2).shape", rearrange, Method::rearrange,
       Traits{.axis_order = swapaxes, .keeps_names_in_python = true}},
      {"moveaxis", "a, source:axis, destination:axis", "Moves axes; the others keep their order.",
       "moveaxis(zeros((1, 2, 3)), 0, -1).shape", rearrange, Method::rearrange,
       Traits{.axis_order = moveaxis}},
      {"rollaxis", "a, axis, start:axis=0", "Moves an axis to just before another.",
       "rollaxis(zeros((1, 2, 3)), 2).shape", rearrange, Method::rearrange,
       Traits{.axis_order = rollaxis}},
      {"squeeze", "a, axis=None", "Drops axes of length 1.", "squeeze([[1], [2]])", rearrange,
       Method::rearrange,
       Traits{.axis_order = squeeze, .is_xarray_call = is_on_named, .keeps_names_in_python = true}},
      {"expand_dims", "a, axis", "Inserts axes of length 1.", "expand_dims([1, 2], 1)", rearrange,
       Method::rearrange,
       Traits{.axis_order = expand_dims_order, .is_xarray_call = has_dimension_keywords}},
      {"atleast_1d", "*arrays:array", "Makes a scalar 1-D.", "atleast_1d(5)", at_least<1>,
       Method::rearrange, Traits{.axis_order = at_least_order<1>}},
      {"atleast_2d", "*arrays:array", "Makes a scalar or a vector one row.", "atleast_2d([1, 2])",
       at_least<2>, Method::rearrange, Traits{.axis_order = at_least_order<2>}},
      {"atleast_3d", "*arrays:array", "As `atleast_2d`, and then adds a last axis to a matrix.",
       "atleast_3d([1, 2]).shape", at_least<3>, Method::rearrange,
       Traits{.axis_order = at_least_order<3>}},
      {"broadcast_to", "array, shape", "Stretches an array to a shape.",
       "broadcast_to([1, 2], (2, 2))", broadcast_to_function, Method::broadcast,
       Traits{.sparse = sparse_broadcast_to}},
      {"broadcast_arrays", "*arrays", "Stretches arrays to their common shape.",
       "broadcast_arrays([1, 2], 0)",
       [](const Arguments& given) {
         return tuple_of_arrays(broadcast_together(rest_as_arrays(given)));
       },
       Method::call},
      {"broadcast_shapes", "*shapes", "The shape that shapes broadcast to.",
       "broadcast_shapes((2, 1), 3)", broadcast_shapes_function},
      {"sliding_window_view lib.stride_tricks.sliding_window_view", "x, window_shape, axis=None",
       "Every window of a shape, along new last axes.", "sliding_window_view(arange(4), 2)",
       sliding_window_view, Method::opaque, Traits{.is_view = always}},
  };
}

}  // namespace ndc::library
