#include <algorithm>

#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/gather/gather_along.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/sparse.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/numpy/positions.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Value take(const Arguments& given) {
  const auto [array, axis] = given.array_and_axis();
  return gather(array,
                {{axis}, {positions_argument(given, "indices", axis, array->length(axis))}, axis});
}

Value take_along_axis(const Arguments& given) {
  const auto [array, axis] = given.array_and_axis();
  return gather_along(array, axis, picks_argument(given, array, axis).positions[axis]);
}

Value choose(const Arguments& given) {
  const std::vector<Value> choices = given.get("choices", items_of);
  if (choices.empty()) throw given.error("choices", "there is nothing to choose from");
  const DType dtype = common_dtype(choices);
  const NodePtr positions = positions_argument(given, "a", 0, std::ssize(choices));
  if (given.choice("mode", "raise wrap clip") == 0 && exec::holds_anywhere(less(given.array(), 0)))
    throw given.error("a", "a choice cannot be negative");
  NodePtr result = zeros({dtype, {}});
  for (Index index = 0; index < std::ssize(choices); ++index) {
    result = where(equal(positions, index), to_array(choices[index], dtype), result);
    exec::limit_growth(result);
  }
  return result;
}

Value select(const Arguments& given) {
  const std::vector<NodePtr> conditions = given.get("condlist", to_arrays);
  std::vector<Value> choices = given.get("choicelist", items_of);
  if (conditions.empty() || conditions.size() != choices.size())
    throw Error("select needs a choice for each condition, but got {} and {}",
                counted(std::ssize(conditions), "condition"),
                counted(std::ssize(choices), "choice"));
  choices.push_back(given["default"]);
  const DType dtype = common_dtype(choices);
  NodePtr result = given.array("default", dtype);
  for (std::size_t index = conditions.size(); index-- > 0;) {
    if (conditions[index]->dtype() != DType::boolean)
      throw given.error("condlist", "a condition must be of bools, but one is of {}",
                        conditions[index]->dtype());
    result = where(conditions[index], to_array(choices[index], dtype), result);
    exec::limit_growth(result);
  }
  return result;
}

Value piecewise(const Arguments& given) {
  const NodePtr x = given.array();
  std::vector<NodePtr> conditions = given.get("condlist", to_arrays);
  if (x->ndim() > 0 && !conditions.empty() && conditions[0]->ndim() == 0)
    conditions = {given.array("condlist")};
  const std::vector<Value> pieces = given.get("funclist", items_of);
  if (pieces.size() != conditions.size() && pieces.size() != conditions.size() + 1)
    throw given.error("funclist",
                      "piecewise needs a piece for each condition, and perhaps one for the rest");
  const auto piece = [&](std::size_t index) {
    return to_array(
        is_numeric(pieces[index]) ? pieces[index] : call_value(pieces[index], {{{}, x}}),
        x->dtype());
  };
  NodePtr result = pieces.size() > conditions.size()
                       ? broadcast_to(piece(conditions.size()), x->shape())
                       : zeros(x->type());
  for (std::size_t index = 0; index < conditions.size(); ++index) {
    result = where(conditions[index], piece(index), result);
    exec::limit_growth(result);
  }
  return result;
}

Value compress(const Arguments& given) {
  const NodePtr array = given.has("axis") ? given.array("a") : flattened(given.array("a"));
  const int axis = given.has("axis") ? given.axis(array) : 0;
  return gather_nearby(array, axis,
                       checked_positions(flat_nonzero(given.array_of_ndim("condition", 1, 1)), axis,
                                         array->length(axis)));
}

Value extract(const Arguments& given) {
  const NodePtr array = flattened(given.array("arr"));
  return gather_nearby(array, 0, checked_positions(flat_nonzero(given.array()), 0, array->size()));
}

Value argwhere(const Arguments& given) {
  const NodePtr array = given.array();
  return array->ndim() == 0 ? zeros({DType::int64, {flat_nonzero(array)->size(), 0}})
                            : stack(nonzero(array), 1);
}

template <class Items>
Items in_order(const Arguments& given, Items items) {
  if (given.choice("order", "C F") == 1) std::reverse(items.begin(), items.end());
  return items;
}

NodePtr not_negative(const NodePtr& positions) {
  if (exec::holds_anywhere(less(positions, 0))) throw Error("an index here cannot be negative");
  return positions;
}

Value unravel_index(const Arguments& given) {
  const Shape shape = in_order(given, given.get("shape", to_indices));
  ArrayType{DType::boolean, shape}.validate();
  const NodePtr positions = given.get({}, [&](const Value& value) {
    return checked_positions(not_negative(to_index_array(value)), 0, element_count(shape));
  });
  return tuple_of_arrays(in_order(given, unraveled(positions, shape)));
}

Value ravel_multi_index(const Arguments& given) {
  const Shape shape = given.get("dims", to_indices);
  ArrayType{DType::boolean, shape}.validate();
  const std::vector<NodePtr> indices = given.get({}, to_arrays);
  if (indices.size() != shape.size())
    throw given.error({}, "shape {} needs {} indices, but there are {}", shape, shape.size(),
                      indices.size());
  const std::vector<Value> modes = given["mode"].is<std::string>()
                                       ? std::vector(shape.size(), given["mode"])
                                       : given.get("mode", items_of);
  if (modes.size() != shape.size())
    throw given.error("mode", "there must be one mode, or one for each axis");
  NodePtr flat = zeros({DType::int64, {}});
  for (const int axis : in_order(given, c_order(static_cast<int>(shape.size())))) {
    const std::string& mode = to_string(modes[axis]);
    flat = flat * shape[axis] +
           positions_within(mode == "raise" ? not_negative(indices[axis]) : indices[axis], axis,
                            shape[axis], mode);
  }
  return flat;
}

Value apply_along_axis(const Arguments& given) {
  const NodePtr array = given.array("arr");
  const int axis = given.axis(array);
  const Shape others = permuted(array->shape(), other_axes({axis}, array->ndim()));
  if (element_count(others) == 0)
    throw given.error("arr", "shape {} has no rows to apply a function to", array->shape());
  std::vector<NodePtr> results;
  std::vector<NodePtr> batches;
  const auto store_batch = [&] {
    batches.push_back(stack(std::exchange(results, {}), 0));
    exec::compute(std::span(batches).last(1));
  };
  const Items rows =
      items_in(reshape(move_axis(array, axis, -1), {element_count(others), array->length(axis)}));
  for (Index row = 0; row < rows.count; ++row) {
    // A graph for every row would take far more memory than the results.
    constexpr std::size_t batch_size = 256;
    if (results.size() == batch_size) store_batch();
    std::vector<Argument> arguments{{{}, rows.at(row)}};
    for (const Value& extra : given.rest()) arguments.push_back({{}, extra});
    results.push_back(to_array(call_value(given["func1d"], arguments)));
  }
  const Shape one_result = results[0]->shape();
  store_batch();
  NodePtr result = reshape(concatenate(batches, 0), followed_by(others, one_result));
  for (std::size_t moved = 0; moved < one_result.size(); ++moved)
    result = move_axis(result, -1, axis);
  return result;
}

Value apply_over_axes(const Arguments& given) {
  NodePtr array = given.array("a");
  for (const int axis : given.axes(array, "axes")) {
    const NodePtr result = to_array(call_value(given["func"], {{{}, array}, {{}, integer(axis)}}));
    array = result->ndim() == array->ndim() ? result : expand_dims(result, axis);
  }
  return array;
}

/// The entries of a sparse subject that are not zero, in C order.
SparseArray nonzero_entries(const Request& request) {
  const SparseArray all = in_c_order(to_sparse(request.subject().value));
  return entries_where(all, all.values);
}

std::optional<Value> sparse_nonzero(const Request& request) {
  return tuple_of_arrays(nonzero_entries(request).positions);
}

std::optional<Value> sparse_flatnonzero(const Request& request) {
  return nonzero_entries(request).flat_positions();
}

std::optional<Value> sparse_argwhere(const Request& request) {
  return stack(nonzero_entries(request).positions, 1);
}

}  // namespace

Builtins indexing_functions() {
  return {
      {"take", "a, indices:indices, axis=None, out=None, mode='raise'",
       "The elements at positions along an axis. The modes are raise, wrap and clip.",
       "take([10, 20, 30], [2, 0])", take, Method::take, Traits{.keeps_names_in_python = true}},
      {"take_along_axis", "arr, indices:slices, axis=-1",
       "As `take`, with each row's own positions, such as `argsort` gives.",
       "take_along_axis(array([[1, 2], [3, 4]]), array([[1], [0]]), 1)", take_along_axis,
       Method::transform},
      {"choose", "a:paired, choices:paired, out=None, mode='raise'",
       "For each element, the one from the array that `a` names.",
       "choose([1, 0], [[1, 2], [10, 20]])", choose},
      {"select", "condlist:paired, choicelist:paired, default:paired=0",
       "For each element, the choice of the first condition that holds.",
       "a = arange(4); select([a < 1, a > 2], [-1, a * 10], 5)", select},
      {"piecewise", "x:paired, condlist:paired, funclist:paired",
       "For each element, the value or function of the last condition that holds.",
       "a = arange(-1.0, 2); piecewise(a, [a < 0], [9, exp])", piecewise, Method::call_on_first},
      {"compress", "condition:along, a:subject, axis=None, out=None",
       "The slices along an axis for which a condition holds.",
       "compress([False, True], [[1, 2], [3, 4]], axis=1)", compress, Method::take,
       Traits{.has_own_method = true}},
      {"ndarray.compress", "a, condition:along, axis=None, out=None",
       "The same, as a method of the array.", "arange(3).compress([True, False, True])", compress,
       Method::take},
      {"extract", "condition:paired, arr:paired", "The elements for which a condition holds.",
       "extract([1, 0, 1], [7, 8, 9])", extract},
      {"nonzero", "a", "For each axis, the positions of the elements that are not zero.",
       "nonzero([[0, 5], [7, 0]])",
       [](const Arguments& given) { return tuple_of_arrays(nonzero(given.array_of_ndim({}, 1))); },
       Method::opaque, Traits{.sparse = sparse_nonzero}},
      {"flatnonzero", "a", "The flat positions of the elements that are not zero.",
       "flatnonzero([[0, 5], [7, 0]])",
       [](const Arguments& given) { return flat_nonzero(given.array()); }, Method::opaque,
       Traits{.sparse = sparse_flatnonzero}},
      {"argwhere", "a", "A row of indices for each element that is not zero.",
       "argwhere([[0, 5], [7, 0]])", argwhere, Method::opaque, Traits{.sparse = sparse_argwhere}},
      {"unravel_index", "indices, shape, order='C'", "Flat positions as an index for each axis.",
       "unravel_index(5, (2, 3))", unravel_index},
      {"ravel_multi_index", "multi_index:paired, dims, mode='raise', order='C'",
       "An index for each axis as flat positions.", "ravel_multi_index((1, 2), (2, 3))",
       ravel_multi_index},
      {"apply_along_axis", "func1d, axis, arr:subject, *args:array",
       "Calls a function on each row along an axis. A function's own `axis` is far faster.",
       "apply_along_axis(sum, 0, [[1, 2], [3, 4]])", apply_along_axis},
      {"apply_over_axes", "func, a:subject, axes:axis",
       "Calls `func(a, axis)` for one axis after another, keeping the axes.",
       "apply_over_axes(sum, ones((2, 3)), [0, 1])", apply_over_axes},
  };
}

}  // namespace ndc::library
