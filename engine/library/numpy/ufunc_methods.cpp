#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/scan/segments.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/members.h"
#include "engine/library/scipy/sparse_reduction.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

const Ufunc& ufunc_of_call(const Arguments& given) {
  return *(*given["ufunc"].as<const Builtin*>())->ufunc;
}

const Ufunc& folding_ufunc(const Arguments& given) {
  const Ufunc& ufunc = ufunc_of_call(given);
  if (ufunc.arity == 2 && ufunc.second == nullptr) return ufunc;
  throw given.error("ufunc", "{} needs a ufunc with two operands and one result, and {} is not one",
                    given.function_name(), ufunc.info.name);
}

NodePtr reduce_in_order(const Ufunc& ufunc, NodePtr array, const ReduceOptions& options) {
  const Axes axes = reduced_axes(array->ndim(), options);
  const DType dtype = folded_dtype(ufunc, array->dtype(), options.dtype);
  const Shape result = reduced_shape(array->shape(), options);
  if (axes.size() > 1)
    throw Error("the order matters to {}, so it can reduce only one axis", ufunc.info.name);
  array = cast(array, dtype);
  const NodePtr initial = options.initial ? as_array(*options.initial, dtype) : nullptr;
  if (options.where) {
    if (!initial) throw Error("{} has no identity, so where= needs initial= too", ufunc.info.name);
    const Shape kept_shape =
        reduced_shape(array->shape(), {.axes = options.axes, .keepdims = true});
    const NodePtr mask = broadcast_to(options.where, array->shape());
    const NodePtr owners =
        broadcast_to(reshape(counting(element_count(kept_shape)), kept_shape), array->shape());
    return reshape(scatter_combined(ufunc, broadcast_to(initial, {element_count(kept_shape)}),
                                    {{0}, {selected(owners, mask)}}, selected(array, mask)),
                   result);
  }
  if (axes.empty()) return initial ? apply_ufunc(ufunc, {initial, array}) : array;
  if (options.initial)
    array = concatenate({broadcast_to(initial, with_length(array->shape(), axes[0], 1)), array},
                        axes[0]);
  if (array->length(axes[0]) == 0)
    throw Error("{} of no elements: the array has shape {}", ufunc.info.name, array->shape());
  return reshape(fold_in_order(ufunc, array, axes[0], dtype), result);
}

Value reduce(const Arguments& given) {
  const Ufunc& ufunc = folding_ufunc(given);
  const NodePtr array = widened_for_out(given, given.array("array"));
  const ReduceOptions options = reduce_options(given);
  if (&ufunc == &ufunc_named("add")) return reduce_sum(array, options);
  if (&ufunc == &ufunc_named("multiply")) return reduce_prod(array, options);
  return ufunc.info.identity == Identity::ordered ? reduce_in_order(ufunc, array, options)
                                                  : reduce_regrouped(ufunc, array, options);
}

Value accumulate_method(const Arguments& given) {
  const NodePtr array = widened_for_out(given, given.array("array"));
  return accumulate(folding_ufunc(given), array, given.axis(array), given.dtype());
}

Value reduceat(const Arguments& given) {
  const Ufunc& ufunc = folding_ufunc(given);
  NodePtr array = widened_for_out(given, given.array("array"));
  const int axis = given.axis(array);
  const DType dtype = folded_dtype(ufunc, array->dtype(), given.dtype());
  array = cast(array, dtype);
  const NodePtr starts = given.get("indices", [&](const Value& value) {
    const NodePtr indices = to_index_array(value);
    if (indices->ndim() != 1 || exec::holds_anywhere(less(indices, 0)))
      throw Error("reduceat needs a 1-D array of indices, with none negative");
    return checked_positions(indices, axis, array->length(axis));
  });
  if (starts->size() == 0) return zeros({dtype, with_length(array->shape(), axis, 0)});
  const NodePtr nexts =
      concatenate({subscript(starts, {Slice{1}}), index_array({array->length(axis)})}, 0);
  return fold_segments(ufunc, array, axis, starts, each("maximum", nexts, starts + 1));
}

Value outer(const Arguments& given) {
  const Ufunc& ufunc = ufunc_of_call(given);
  if (ufunc.arity != 2) throw given.error("ufunc", "outer needs a ufunc with two operands");
  const NodePtr left = given.array("x");
  const NodePtr right = given.array("y");
  return call_value(given["ufunc"],
                    {{{}, reshape(left, followed_by(left->shape(), Shape(right->ndim(), 1)))},
                     {{}, right},
                     {"dtype", given["dtype"]},
                     {"where", given["where"]},
                     {"casting", given["casting"]},
                     {"out", given["out"]}});
}

Value at(const Arguments& given) {
  const Ufunc& ufunc = ufunc_of_call(given);
  if (ufunc.second != nullptr) throw given.error("ufunc", "at needs a ufunc with one result");
  if (given.has("b") != (ufunc.arity == 2))
    throw given.error(
        "b", ufunc.arity == 2 ? "{}.at needs the argument 'b'" : "{}.at takes no argument 'b'",
        ufunc.info.name);
  return given.change_first(with_applied_at(ufunc, given.array("a"),
                                            given.get("indices", to_selectors),
                                            given.optional("b", to_operand)));
}

NodePtr sparse_fold(const SparseReduction& call) {
  const Ufunc& ufunc = ufunc_of_call(call.given);
  if (&ufunc == &ufunc_named("add")) return call.sum();
  // Any number of zeros, anywhere in a lane, must count as one.
  const NodePtr zero = constant(false, call.dtype);
  const bool folds_zeros = ufunc.info.identity != Identity::ordered &&
                           !exec::holds_anywhere(apply_ufunc(ufunc, {zero, zero}));
  return folds_zeros ? call.combined(ufunc.info.name) : nullptr;
}

}  // namespace

Builtins ufunc_methods() {
  return {
      {"ufunc.reduce",
       "ufunc, array:subject, axis=0, dtype=None, out=None, keepdims=False, initial=None, "
       "where:aligned=True",
       "Combines the elements along axes.", "multiply.reduce([2, 3, 5])", reduce, Method::reduce,
       Traits{.sparse = reduce_sparse_by<sparse_fold>}},
      {"ufunc.accumulate", "ufunc, array:subject, axis=0, dtype=None, out=None",
       "Every step of `reduce`.", "maximum.accumulate([1, 3, 2, 5])", accumulate_method,
       Method::accumulate},
      {"ufunc.reduceat", "ufunc, array:subject, indices:slices, axis=0, dtype=None, out=None",
       "Reduces from each index up to the next, or takes one element where the next is not larger.",
       "add.reduceat(arange(6), [0, 2, 5])", reduceat, Method::transform},
      {"ufunc.outer",
       "ufunc, x:array, y:array, *, out=None, where:aligned=True, dtype=None, casting='same_kind'",
       "The ufunc on every pair of elements.", "subtract.outer([10, 20], [1, 2])", outer,
       Method::outer},
      {"ufunc.at", "ufunc, a:subject, indices:indices, b:paired=None",
       "Applies the ufunc to `a[indices]`, once for each time that an index appears, and rebinds "
       "`a`.",
       "a = zeros(3); add.at(a, [0, 0, 2], 1); a", at, Method::at},
      {"ufunc.nin", "ufunc", "The number of operands.", "add.nin",
       [](const Arguments& given) { return integer(ufunc_of_call(given).arity); }, Method::opaque,
       Traits{Form::attribute}},
      {"ufunc.nout", "ufunc", "The number of results.", "divmod.nout",
       [](const Arguments& given) {
         return integer(ufunc_of_call(given).second != nullptr ? 2 : 1);
       },
       Method::opaque, Traits{Form::attribute}},
      {"ufunc.identity", "ufunc", "What reducing no elements gives, or None.", "multiply.identity",
       [](const Arguments& given) -> Value {
         const Ufunc& ufunc = ufunc_of_call(given);
         if (ufunc.info.identity <= Identity::none) return None{};
         return exec::read_number(reduce_regrouped(ufunc, index_array({}), {}));
       },
       Method::opaque, Traits{Form::attribute}},
  };
}

}  // namespace ndc::library
