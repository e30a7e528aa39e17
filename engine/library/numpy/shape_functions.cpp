#include <algorithm>

#include "engine/algorithms/gather/gather.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc {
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

Value reshape_function(const Arguments& given) {
  const std::span<const Value> more = given.rest();
  if (more.size() == 1 && more[0].is<std::string>())
    return call(*find_function("reshape"),
                {*given.find(), *given.find("shape"), {"order", more[0]}});
  return reshaped_in(is_fortran_order(given), given.array(), gathered(given, "shape", more));
}

Value ravel(const Arguments& given) {
  NodePtr row = reshaped_in(is_fortran_order(given), given.array(), {given.array()->size()});
  const bool is_view = given.function_name() == "ravel" && is_contiguous(*row);
  return is_view ? row : as_new_array(std::move(row));
}

Value transpose_function(const Arguments& given) {
  return given.has("axes") ? transpose(given.array(), gathered(given, "axes", given.rest()))
                           : transpose(given.array());
}

Value matrix_transpose(const Arguments& given) {
  return swap_axes(given.array_of_ndim({}, 2), -1, -2);
}

Value moveaxis(const Arguments& given) {
  const NodePtr array = given.array();
  const Axes from = given.axes(array, "source");
  const Axes to = given.axes(array, "destination");
  if (from.size() != to.size()) throw Error("moveaxis needs a destination for each source");
  std::vector<Index> order(array->ndim());
  for (std::size_t index = 0; index < from.size(); ++index) order[to[index]] = from[index];
  const Axes staying = other_axes(from, array->ndim());
  auto next = staying.begin();
  for (const int axis : other_axes(to, array->ndim())) order[axis] = *next++;
  return transpose(array, order);
}

Value rollaxis(const Arguments& given) {
  const NodePtr array = given.array();
  const int axis = given.axis(array);
  const int start =
      given.index("start") == array->ndim() ? array->ndim() : given.axis(array, "start");
  return move_axis(array, axis, axis < start ? start - 1 : start);
}

Value squeeze(const Arguments& given) {
  const NodePtr array = given.array();
  Axes dropped = given.axes(array);
  const auto is_long = [&](int axis) { return array->length(axis) != 1; };
  if (const auto axis = std::find_if(dropped.begin(), dropped.end(), is_long);
      given.has("axis") && axis != dropped.end()) {
    throw given.error("axis", "axis {} has length {}, so it cannot be squeezed out", *axis,
                      array->length(*axis));
  }
  std::erase_if(dropped, is_long);
  return reshape(array, permuted(array->shape(), other_axes(dropped, array->ndim())));
}

Value expand_dims_function(const Arguments& given) {
  NodePtr array = given.array();
  Axes added = given.get("axis", [&](const Value& value) {
    const std::vector<Index> axes = to_indices(value);
    return normalize_axes(axes, array->ndim() + static_cast<int>(axes.size()));
  });
  std::sort(added.begin(), added.end());
  for (const int axis : added) array = expand_dims(array, axis);
  return array;
}

Value at_least(const Arguments& given, int ndim) {
  std::vector<NodePtr> arrays = rest_as_arrays(given);
  for (NodePtr& array : arrays) array = at_least_ndim(array, ndim);
  return one_or_tuple(arrays);
}

Value broadcast_to_function(const Arguments& given) {
  const ArrayType type{given.array()->dtype(), given.get("shape", to_indices)};
  type.validate();
  return broadcast_to(given.array(), type.shape);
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
    array = move_axis(
        gather_nearby(array, axis, expand_dims(counting(places), 1) + counting(window[index])),
        axis + 1, -1);
  }
  return array;
}

Value size(const Arguments& given) {
  const Shape shape = given.get({}, shape_in);
  return integer(element_count(permuted(shape, given.axes(zeros({DType::boolean, shape})))));
}

}  // namespace

Builtins shape_functions() {
  return {
      {"shape", "a", "The length of each axis.", "zeros((2, 3)).shape",
       [](const Arguments& given) { return tuple_of_indices(given.get({}, shape_in)); },
       Method::inspect, Form::attribute},
      {"ndim", "a", "The number of axes.", "zeros((2, 3)).ndim",
       [](const Arguments& given) { return integer(std::ssize(given.get({}, shape_in))); },
       Method::inspect, Form::attribute},
      {"size", "a, axis=None", "The number of elements.", "zeros((2, 3)).size", size,
       Method::inspect, Form::attribute},
      {"nbytes", "a", "The bytes that the elements take.", "zeros((2, 3)).nbytes",
       [](const Arguments& given) {
         return integer(Int128{given.array()->size()} * itemsize(given.array()->dtype()));
       },
       Method::inspect, Form::attribute},
      {"T", "a", "The array with its axes reversed.", "array([[1, 2]]).T", transpose_function,
       Method::permute, Form::attribute},
      {"ndarray.mT", "a", "The array with its last two axes swapped.", "zeros((1, 2, 3)).mT.shape",
       matrix_transpose, Method::permute, Form::attribute},
      {"ndarray.flat", "a",
       "The elements in one row. Assigning to it, or to a part of it, rebinds `a`.",
       "eye(2).flat[3]", [](const Arguments& given) { return flattened(given.array()); },
       Method::reshape, Form::attribute},
      {"reshape", "a, shape, *more, order='C', copy=None",
       "The same elements in another shape. One length may be -1.", "arange(6).reshape(2, -1)",
       reshape_function, Method::reshape},
      {"ravel flatten", "a, order='C'", "The elements in one row, in C or Fortran order.",
       "ravel([[1, 2], [3, 4]], 'F')", ravel, Method::reshape},
      {"transpose permute_dims", "a, axes=None, *more",
       "Puts the axes in the given order, or reverses them.",
       "transpose(zeros((1, 2, 3)), (2, 0, 1)).shape", transpose_function, Method::permute},
      {"matrix_transpose linalg.matrix_transpose", "x", "Swaps the last two axes.",
       "matrix_transpose([[1, 2]])", matrix_transpose, Method::permute},
      {"swapaxes", "a, axis1, axis2", "Swaps two axes.", "swapaxes(zeros((1, 2, 3)), 0, 2).shape",
       [](const Arguments& given) {
         const NodePtr array = given.array();
         return swap_axes(array, given.axis(array, "axis1"), given.axis(array, "axis2"));
       },
       Method::permute},
      {"moveaxis", "a, source, destination", "Moves axes; the others keep their order.",
       "moveaxis(zeros((1, 2, 3)), 0, -1).shape", moveaxis, Method::permute},
      {"rollaxis", "a, axis, start=0", "Moves an axis to just before another.",
       "rollaxis(zeros((1, 2, 3)), 2).shape", rollaxis, Method::permute},
      {"squeeze", "a, axis=None", "Drops axes of length 1.", "squeeze([[1], [2]])", squeeze,
       Method::squeeze},
      {"expand_dims", "a, axis", "Inserts axes of length 1.", "expand_dims([1, 2], 1)",
       expand_dims_function, Method::permute},
      {"atleast_1d", "*arrays", "Makes a scalar 1-D.", "atleast_1d(5)",
       [](const Arguments& given) { return at_least(given, 1); }, Method::permute},
      {"atleast_2d", "*arrays", "Makes a scalar or a vector one row.", "atleast_2d([1, 2])",
       [](const Arguments& given) { return at_least(given, 2); }, Method::permute},
      {"atleast_3d", "*arrays", "As `atleast_2d`, and then adds a last axis to a matrix.",
       "atleast_3d([1, 2]).shape", [](const Arguments& given) { return at_least(given, 3); },
       Method::permute},
      {"broadcast_to", "array, shape", "Stretches an array to a shape.",
       "broadcast_to([1, 2], (2, 2))", broadcast_to_function, Method::broadcast},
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
       sliding_window_view},
  };
}

}  // namespace ndc
