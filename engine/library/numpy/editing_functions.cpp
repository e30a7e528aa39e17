#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/repeats.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/library/xarray/spellings.h"

namespace ndc::library {
namespace {

/// `copies` of the axis one after another if `whole`, and otherwise of each element.
NodePtr multiplied_along(const NodePtr& array, int axis, Index copies, bool whole) {
  if (copies < 0) throw Error("an array cannot be repeated {} times", copies);
  const int added = whole ? axis : axis + 1;
  const NodePtr expanded = expand_dims(array, added);
  const ArrayType stretched{array->dtype(), with_length(expanded->shape(), added, copies)};
  stretched.validate();
  return reshape(broadcast_to(expanded, stretched.shape),
                 with_length(array->shape(), axis, copies * array->length(axis)));
}

Value tile(const Arguments& given) {
  const Shape copies = given.get("reps", to_indices);
  NodePtr array = with_ndim(given.array(), static_cast<int>(copies.size()));
  int axis = array->ndim() - static_cast<int>(copies.size());
  for (const Index count : copies) array = multiplied_along(array, axis++, count, true);
  return array;
}

Value repeat(const Arguments& given) {
  const auto [array, axis] = given.array_and_axis();
  const NodePtr counts = given.get("repeats", to_index_array);
  if (is_inexact(counts->dtype()) || counts->ndim() > 1)
    throw given.error("repeats", "expected an integer or a 1-D array of them, but got {}",
                      describe(given["repeats"]));
  if (counts->size() == 1) return multiplied_along(array, axis, read_index(counts), false);
  if (counts->size() != array->length(axis))
    throw given.error("repeats", "there are {} for an axis of length {}",
                      counted(counts->size(), "count"), array->length(axis));
  if (exec::holds_anywhere(less(counts, 0)))
    throw given.error("repeats", "an element cannot be repeated a negative number of times");
  return gather_nearby(array, axis, repeated_positions(cast(counts, DType::int64)));
}

Value resize(const Arguments& given) {
  const NodePtr array = flattened(given.array());
  const ArrayType type{array->dtype(), given.get("new_shape", to_indices)};
  type.validate();
  return array->size() == 0 ? zeros(type) : reshape(cycled(array, type.size()), type.shape);
}

/// NumPy resizes the memory, so an array in Fortran order is read and filled by columns.
Value resize_method(const Arguments& given) {
  const NodePtr array = given.array();
  ArrayType type{array->dtype(),
                 to_indices(given.rest().size() == 1 ? given.rest()[0] : tuple_of(given.rest()))};
  type.validate();
  if (is_contiguous(*array) || !is_contiguous(*transpose(array)))
    return reshape(cut_or_padded(flattened(array), type.size()), type.shape);
  std::ranges::reverse(type.shape);
  return transpose(reshape(cut_or_padded(flattened(transpose(array)), type.size()), type.shape));
}

Value delete_function(const Arguments& given) {
  const auto [array, axis] = given.array_and_axis();
  const Value& which = given["obj"];
  const Selector dropped =
      which.is<Slice>() ? Selector(*which.as<Slice>()) : Selector(given.get("obj", to_index_array));
  if (const auto* positions = std::get_if<NodePtr>(&dropped);
      positions && (*positions)->dtype() != DType::boolean)
    checked_positions(*positions, axis, array->length(axis));
  const NodePtr stays = with_indexed(full({DType::boolean, {array->length(axis)}}, true), {dropped},
                                     constant(false, DType::boolean));
  return gather_nearby(array, axis, flat_nonzero(stays));
}

Value insert(const Arguments& given) {
  const auto [array, axis] = given.array_and_axis();
  const Index length = array->length(axis);
  const auto* slice = given["obj"].as<Slice>();
  NodePtr places =
      slice != nullptr ? subscript(counting(length), {*slice}) : given.get("obj", to_index_array);
  if (places->dtype() == DType::boolean) places = flat_nonzero(places);
  if (is_inexact(places->dtype()) || places->ndim() > 1)
    throw given.error("obj", "expected an integer, a slice or a 1-D array of integers, but got {}",
                      describe(given["obj"]));
  // Unlike an index, a place may be just past the end.
  checked_positions(selected(places, not_equal(places, length)), axis, length);
  places = cast(places, DType::int64);
  places = where(less(places, 0), places + length, places);

  NodePtr values = with_ndim(given.array("values", array->dtype()), array->ndim());
  if (places->ndim() == 0) values = move_axis(values, 0, axis);
  values =
      fitted_to(values, with_length(array->shape(), axis,
                                    places->size() == 1 ? values->length(axis) : places->size()));
  if (places->size() == 1) {
    const Index place = read_index(places);
    return concatenate(
        {slice_along(array, axis, 0, place), values, slice_along(array, axis, place)}, axis);
  }
  const NodePtr order = sorting_positions(concatenate({2 * counting(length) + 1, 2 * places}, 0));
  return gather_nearby(concatenate({array, values}, axis), axis, order);
}

Value trim_zeros(const Arguments& given) {
  const NodePtr whole = given.array();
  const std::size_t ends = given.choice("trim", "f b fb bf");
  NodePtr array = whole;
  for (const int axis : given.axes(whole)) {
    const Axes others = other_axes({axis}, whole->ndim());
    const NodePtr used = reduce_any(whole, {.axes = Shape(others.begin(), others.end())});
    const bool is_blank = !exec::holds_anywhere(used);
    const Index start = is_blank || ends == 1 ? 0 : read_index(reduce_argmax(used, {}));
    const Index stop =
        is_blank ? 0
                 : used->size() -
                       (ends == 0 ? 0 : read_index(reduce_argmax(reversed_along(used, 0), {})));
    array = slice_along(array, axis, start, stop);
  }
  return array;
}

std::optional<AxisOrder> flip(const Arguments& given) {
  const NodePtr array = given.array();
  return AxisOrder{c_order(array->ndim()), given.axes(array)};
}

template <int Axis>
std::optional<AxisOrder> flip_along(const Arguments& given) {
  return AxisOrder{c_order(given.array_of_ndim({}, Axis + 1)->ndim()), {Axis}};
}

Value roll(const Arguments& given) {
  const NodePtr whole = given.array();
  NodePtr array = given.has("axis") ? whole : flattened(whole);
  const Shape shifts = given.get("shift", to_indices);
  const Shape axes = given.optional("axis", to_indices).value_or(Shape{0});
  const Index count = broadcast_shapes({std::ssize(shifts)}, {std::ssize(axes)})[0];
  for (Index index = 0; index < count; ++index) {
    array = rolled(array, normalize_axis(axes[index % axes.size()], array->ndim()),
                   shifts[index % shifts.size()]);
    exec::limit_growth(array);
  }
  return reshape(array, whole->shape());
}

std::optional<AxisOrder> rot90(const Arguments& given) {
  const NodePtr array = given.array_of_ndim({}, 2);
  const Axes axes = given.axes(array, "axes");
  if (axes.size() != 2) throw given.error("axes", "a rotation needs two axes");
  const Index turns = given.index("k") & 3;
  AxisOrder order{c_order(array->ndim())};
  if (turns % 2 == 1) std::swap(order.sources[axes[0]], order.sources[axes[1]]);
  if (turns == 1 || turns == 2) order.reversed.push_back(axes[1]);
  if (turns >= 2) order.reversed.push_back(axes[0]);
  return order;
}

}  // namespace

Builtins editing_functions() {
  return {
      {"tile", "A, reps", "Repeats the whole array along each axis.", "tile([1, 2], (2, 2))", tile,
       Method::accumulate},
      {"repeat", "a, repeats:along, axis=None", "Repeats each element, by one count or by its own.",
       "repeat([1, 2, 3], [2, 0, 1])", repeat, Method::take, Traits{.keeps_names_in_python = true}},
      {"resize", "a, new_shape", "Fills a shape with the elements, again and again.",
       "resize([1, 2, 3], (2, 2))", resize, Method::opaque, Traits{.has_own_method = true}},
      {"ndarray.resize", "a, *new_shape, refcheck=True",
       "Fills a shape with the elements, and then zeros. As a whole statement it rebinds `a`.",
       "a = arange(1, 4); a.resize(2, 2); a", resize_method, Method::opaque,
       Traits{Form::changes_receiver}},
      {"delete", "arr, obj:array, axis=None",
       "Leaves out positions, a slice or a mask along an axis.", "delete([1, 2, 3, 4], [0, 2])",
       delete_function, Method::take},
      {"insert", "arr, obj:array, values:slices, axis=None",
       "Puts values before the given positions.", "insert([1, 2, 3], 1, 9)", insert,
       Method::accumulate},
      {"trim_zeros", "filt, trim='fb', axis=None", "Drops zeros from the front, the back or both.",
       "trim_zeros([0, 1, 0, 2, 0])", trim_zeros, Method::opaque, Traits{.is_view = always}},
      {"flip", "m, axis=None", "Reverses axes.", "flip([[1, 2], [3, 4]])", rearrange,
       Method::rearrange, Traits{.axis_order = flip, .keeps_names_in_python = true}},
      {"fliplr", "m", "Reverses the second axis.", "fliplr([[1, 2], [3, 4]])", rearrange,
       Method::rearrange, Traits{.axis_order = flip_along<1>}},
      {"flipud", "m", "Reverses the first axis.", "flipud([[1, 2], [3, 4]])", rearrange,
       Method::rearrange, Traits{.axis_order = flip_along<0>}},
      {"roll", "a, shift, axis=None",
       "Shifts elements, bringing those that fall off one end in at the other.",
       "roll([1, 2, 3, 4], 1)", roll, Method::accumulate,
       Traits{.is_xarray_call = has_dimension_keywords}},
      {"rot90", "m, k=1, axes:axis=(0,1)",
       "Turns by `k` right angles, from the first axis toward the second.",
       "rot90([[1, 2], [3, 4]])", rearrange, Method::rearrange, Traits{.axis_order = rot90}},
  };
}

}  // namespace ndc::library
