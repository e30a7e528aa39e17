#include <algorithm>
#include <cmath>

#include "engine/algorithms/gather/masks.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/sparse_rules.h"
#include "engine/interpreter/values/astype.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/python/python_calls.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

NodePtr converted_subject(const Arguments& given) {
  const std::optional<DType> dtype = given.dtype();
  return given.get({}, [&](const Value& value) { return as_type(value, dtype); });
}

Value array_function(const Arguments& given) {
  const Index ndim = given.has("ndmin") ? given.count("ndmin") : 0;
  const int least = given.get("ndmin", [&](const Value&) { return checked_ndim(ndim); });
  NodePtr array = with_ndim(converted_subject(given), least);
  if (!given[{}].is<NodePtr>()) array = as_new_array(std::move(array));
  return given.flag("copy") || given.has("order") ? copy_in_order(given, array, array) : array;
}

Value contiguous_array(const Arguments& given) {
  const NodePtr array = with_ndim(converted_subject(given), 1);
  if (given.function_name() == "ascontiguousarray")
    return is_contiguous(*array) ? array : as_new_array(array);
  return is_contiguous(*transpose(array)) ? array
                                          : as_new_array(array, fortran_order(array->ndim()));
}

Value filled(const Arguments& given, const Value& fill, const Shape& shape,
             std::optional<DType> dtype) {
  // The zeros of text are empty.
  const bool is_plain = fill.is<Number>() && std::holds_alternative<bool>(*fill.as<Number>());
  const NodePtr element = is_plain ? to_array(fill, dtype) : as_type(fill, dtype);
  ArrayType{element->dtype(), shape}.validate();
  return copy_in_order(given, fitted_to(element, shape));
}

Value filled(const Arguments& given, const Value& fill) {
  return filled(given, fill, given.get("shape", to_indices), given.dtype());
}

Value zeros_or_ones(const Arguments& given, bool is_one) {
  return filled(given, boolean(is_one), given.get("shape", to_indices),
                given.dtype().value_or(DType::float64));
}

Value filled_like(const Arguments& given, const Value& fill) {
  const NodePtr model = given.array();
  return filled(given, fill, given.optional("shape", to_indices).value_or(model->shape()),
                given.dtype().value_or(model->dtype()));
}

/// Each 1-D array along its own axis, and stretched along the others unless `sparse`.
std::vector<NodePtr> grid_of(std::vector<NodePtr> arrays, bool sparse) {
  const int ndim = static_cast<int>(arrays.size());
  for (int axis = 0; axis < ndim; ++axis) arrays[axis] = along_axis(arrays[axis], axis, ndim);
  return sparse ? arrays : broadcast_together(std::move(arrays));
}

Value meshgrid(const Arguments& given) {
  std::vector<NodePtr> arrays = grid_of(rest_as_arrays(given), given.flag("sparse"));
  if (given.choice("indexing", "xy ij") == 0 && arrays.size() > 1) {
    for (NodePtr& array : arrays) array = swap_axes(array, 0, 1);
  }
  return tuple_of_arrays(arrays);
}

std::vector<NodePtr> ranges_of(const Arguments& given, std::string_view shape) {
  std::vector<NodePtr> ranges;
  for (const Index length : given.get(shape, to_indices))
    ranges.push_back(cast(counting(length), given.get("dtype", to_dtype)));
  return ranges;
}

Value indices(const Arguments& given) {
  const std::vector<NodePtr> ranges = ranges_of(given, "dimensions");
  if (given.flag("sparse")) return tuple_of_arrays(grid_of(ranges, true));
  return ranges.empty() ? zeros({given.get("dtype", to_dtype), {0}})
                        : stack(grid_of(ranges, false), 0);
}

Value open_mesh(const Arguments& given) {
  std::vector<NodePtr> arrays;
  for (const Value& value : given.rest()) {
    const NodePtr array = to_index_array(value);
    if (array->ndim() != 1)
      throw Error("ix_ needs 1-D arrays, but one has shape {}", array->shape());
    arrays.push_back(array->dtype() == DType::boolean ? flat_nonzero(array) : array);
  }
  return tuple_of_arrays(grid_of(arrays, true));
}

/// An imaginary step is a number of points, with the stop among them.
NodePtr range_from(const Value& slice) {
  if (!is_loose_slice(slice)) throw Error("expected a slice, but got {}", describe(slice));
  const std::vector<Value>& parts = slice.as<Sequence>()->items();
  const Number start = parts[0].is<None>() ? Int128{0} : to_number(parts[0]);
  const Number step = parts[2].is<None>() ? Int128{1} : to_number(parts[2]);
  const auto* points = std::get_if<ComplexNumber>(&step);
  if (points == nullptr) return arange(start, to_number(parts[1]), step, {});
  return spaced_evenly(constant(start, DType::float64), to_array(parts[1], DType::float64),
                       to_index(integer(integer_value(std::hypot(points->real, points->imag)))));
}

Value grid_from_slices(const Arguments& given, bool sparse) {
  std::vector<NodePtr> ranges;
  for (const Value& slice : given.rest()) ranges.push_back(range_from(slice));
  const DType dtype = common_dtype({ranges.begin(), ranges.end()});
  for (NodePtr& range : ranges) range = cast(range, dtype);
  if (ranges.size() == 1) return ranges[0];
  return sparse ? tuple_of_arrays(grid_of(ranges, true)) : stack(grid_of(ranges, false), 0);
}

Value joined_items(const Arguments& given, bool as_columns) {
  std::vector<Value> items = given.rest();
  for (Value& item : items)
    item = is_loose_slice(item) ? range_from(item) : item.is<Number>() ? item : to_array(item);
  const DType dtype = common_dtype(items);
  std::vector<NodePtr> parts;
  for (const Value& item : items) {
    const NodePtr part = with_ndim(to_array(item, dtype), 1);
    parts.push_back(as_columns && part->ndim() == 1 ? expand_dims(part, 1) : part);
  }
  return concatenate(std::move(parts), as_columns ? -1 : 0);
}

Value index_expression(const Arguments& given) {
  std::vector<Value> items = given.rest();
  for (Value& item : items) {
    if (!is_loose_slice(item)) continue;
    const std::vector<Value> parts = items_of(item);
    item = call(*find_function("slice"), {{{}, parts[0]}, {{}, parts[1]}, {{}, parts[2]}});
  }
  return items.size() == 1 ? items[0] : tuple_of(items);
}

bool is_same_dtype(const Builtin& /*function*/, const Node& array, const Node& result) {
  return array.dtype() == result.dtype();
}

bool is_contiguous_already(const Builtin& function, const Node& array, const Node& result) {
  return is_same_dtype(function, array, result) &&
         placement_of(array).strides == placement_of(result).strides;
}

std::optional<Value> sparse_like(const Request& request) {
  return request.given().has("shape") ? std::nullopt : sparse_elementwise(request);
}

}  // namespace

Builtins creation_functions() {
  constexpr std::string_view sized = "shape, dtype=None, order='C'";
  constexpr Traits from_shape{.sparse = sparse_like, .reads_only_shape = true};
  constexpr std::string_view like = "a, dtype=None, order='K', *, shape=None";
  return {
      {"array", "object, dtype=None, *, copy=True, order='K', ndmin=0",
       "An array from numbers, nested sequences or another array.", "array([[1, 2], [3, 4.5]])",
       array_function, Method::convert},
      {"asarray asanyarray", "a, dtype=None, order=None, *, copy=None",
       "A plain array: without names, or with all the zeros of a sparse one.",
       "asarray([1, 2], float32)", array_function, Method::convert,
       Traits{.is_view = is_same_dtype}},
      {"copy", "a, order='K'",
       "The same elements as a new array. Values never alias, so it copies nothing.",
       "copy([1, 2])",
       [](const Arguments& given) { return copy_in_order(given, given.array(), given.array()); },
       Method::call, Traits{.keeps_metadata = Derivation::subset, .has_own_method = true}},
      {"ndarray.copy", "a, order='C', *, deep=True", "The same, as a method.",
       "eye(2).T.copy().is_contiguous",
       [](const Arguments& given) { return copy_in_order(given, given.array(), given.array()); },
       Method::call, Traits{.keeps_metadata = Derivation::subset, .as_python = python_copy}},
      {"ascontiguousarray asfortranarray", "a, dtype=None",
       "A plain array with at least one dimension, whose `strides` are in C or Fortran order.",
       "ascontiguousarray(3)", contiguous_array, Method::convert,
       Traits{.is_view = is_contiguous_already}},
      {"asarray_chkfinite", "a, dtype=None", "`asarray`, but a NaN or an infinity is an error.",
       "asarray_chkfinite([1, 2])",
       [](const Arguments& given) {
         NodePtr array = given.array({}, given.dtype());
         if (exec::holds_anywhere(~each("isfinite", array)))
           throw given.error({}, "this has a NaN or an infinity");
         return array;
       },
       Method::convert, Traits{.is_view = is_same_dtype}},
      {"fromiter", "iter, dtype, count=-1", "A 1-D array of the first `count` items, or of all.",
       "fromiter((i * i for i in range(4)), float)",
       [](const Arguments& given) {
         const NodePtr array = given.array({}, given.get("dtype", to_dtype));
         const Index count = given.index("count");
         if (array->ndim() != 1 || count > array->size())
           throw given.error({}, "expected at least {}, but this has shape {}",
                             counted(std::max<Index>(count, 0), "number"), array->shape());
         return count < 0 ? array : slice_along(array, 0, 0, count);
       },
       Method::convert},
      {"fromfunction", "function, shape, *, dtype=float",
       "Calls a function with each element's position along each axis.",
       "fromfunction(add, (2, 3))",
       [](const Arguments& given) {
         std::vector<Argument> arguments;
         for (const NodePtr& positions : grid_of(ranges_of(given, "shape"), false))
           arguments.push_back({{}, positions});
         return call_value(given["function"], arguments);
       }},
      {"zeros empty", sized, "An array of zeros, float64 by default.", "zeros((2, 3), int)",
       [](const Arguments& given) { return zeros_or_ones(given, false); }},
      {"ones", sized, "An array of ones, float64 by default.", "ones(3)",
       [](const Arguments& given) { return zeros_or_ones(given, true); }},
      {"full", "shape, fill_value, dtype=None, order='C'", "An array of one value.",
       "full((2, 2), 7)",
       [](const Arguments& given) { return filled(given, given["fill_value"]); }},
      {"zeros_like empty_like", like, "Zeros, in the shape and dtype of an array.",
       "zeros_like([1, 2])",
       [](const Arguments& given) { return filled_like(given, boolean(false)); },
       Method::call_on_first, from_shape},
      {"ones_like", like, "Ones, in the shape and dtype of an array.", "ones_like([0.5, 2])",
       [](const Arguments& given) { return filled_like(given, integer(1)); }, Method::call_on_first,
       from_shape},
      {"full_like", "a, fill_value:aligned, dtype=None, order='K', *, shape=None",
       "One value, in the shape and dtype of an array.", "full_like([1, 2], 7.5)",
       [](const Arguments& given) { return filled_like(given, given["fill_value"]); },
       Method::call_on_first, from_shape},
      {"meshgrid", "*arrays:array, copy=True, sparse=False, indexing='xy'",
       "The coordinates of a grid. With `'xy'` the first array runs across.",
       "meshgrid([1, 2, 3], [10, 20])", meshgrid},
      {"indices", "dimensions, dtype=int, sparse=False",
       "For each axis, every element's position along it.", "indices((2, 2))", indices},
      {"ix_", "*sequences:array", "Indices that pick every combination of the given positions.",
       "arange(9).reshape(3, 3)[ix_([0, 2], [0, 1])]", open_mesh},
      {"mgrid", "*slices",
       "A dense grid from slices. A step of `5j` means 5 points, with the stop.", "mgrid[0:1:3j]",
       [](const Arguments& given) { return grid_from_slices(given, false); }, Method::opaque,
       Traits{Form::subscripted}},
      {"ogrid", "*slices", "As `mgrid`, but each array has length 1 along the other axes.",
       "ogrid[:2, :3]", [](const Arguments& given) { return grid_from_slices(given, true); },
       Method::opaque, Traits{Form::subscripted}},
      {"r_", "*items:array", "Joins numbers, arrays and slices along the first axis.",
       "r_[0:3, 9, [7, 7]]", [](const Arguments& given) { return joined_items(given, false); },
       Method::opaque, Traits{Form::subscripted}},
      {"c_", "*items:paired", "Joins arrays and slices side by side, as columns.",
       "c_[[1, 2], [3, 4]]", [](const Arguments& given) { return joined_items(given, true); },
       Method::opaque, Traits{Form::subscripted}},
      {"s_", "*items:array", "An index, as a value.", "arange(6)[s_[1::2]]", index_expression,
       Method::opaque, Traits{Form::subscripted}},
  };
}

}  // namespace ndc::library
