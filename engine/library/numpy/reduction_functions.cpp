#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/python/python_calls.h"
#include "engine/library/scipy/sparse_reduction.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/library/xarray/spellings.h"

namespace ndc::library {
namespace {

using Reduce = NodePtr (*)(const NodePtr&, const ReduceOptions&);
using Body = std::function<Value(const Arguments&)>;

ReduceOptions options_of(const Arguments& given) {
  ReduceOptions options = reduce_options(given);
  if (given.has("correction") && given.find("ddof") != nullptr)
    throw given.error("correction", "correction is another name for ddof; give only one");
  if (given.has("correction")) options.ddof = given.real("correction");
  options.centre = given.array_or_null("mean");
  return options;
}

Body plainly(Reduce reduce) {
  return [reduce](const Arguments& given) {
    return reduce(widened_for_out(given, given.array()), options_of(given));
  };
}

Body skipping_nan(Reduce reduce) {
  return [reduce](const Arguments& given) {
    const NodePtr array = widened_for_out(given, given.array());
    ReduceOptions options = options_of(given);
    options.is_nan_without_dof = has_nan(array->dtype());
    if (has_nan(array->dtype()))
      options.where = options.where ? options.where & ~each("isnan", array) : ~each("isnan", array);
    return reduce(array, options);
  };
}

/// Python's `max(a, b)` is NumPy's `max(a, axis=b)`, and `min(3, 0)` would quietly give 3.
Body extreme(std::string_view of_two) {
  return [of_two](const Arguments& given) {
    const NodePtr array = given.array();
    const Argument* axis = given.find("axis");
    if (axis != nullptr && axis->keyword.empty() && !axis->value.is<None>() &&
        (array->ndim() == 0 || axis->value.is<NodePtr>() ||
         std::get_if<double>(axis->value.as<Number>()) != nullptr)) {
      throw given
          .error("axis", "the second argument of {} is an axis, not a value to compare",
                 given.function_name())
          .hint("write {}(a, b), or name the axis with axis=", of_two);
    }
    return reduce_regrouped(ufunc_named(of_two), array, reduce_options(given));
  };
}

ReduceOptions along_one_axis(const Arguments& given) {
  given.optional("axis", to_index);  // Throws for a tuple.
  return reduce_options(given);
}

Value position_skipping_nan(const Arguments& given, std::string_view extreme) {
  const NodePtr array = given.array();
  const ReduceOptions options = along_one_axis(given);
  const NodePtr best =
      reduce_regrouped(ufunc_named(extreme), array, {.axes = options.axes, .keepdims = true});
  if (exec::holds_anywhere(is_nan(best)))
    throw Error("{} has no answer where every element is NaN", given.function_name());
  return reduce_argmax(equal(array, best), options);
}

// The same reductions of a sparse array.

NodePtr lane_sum(const SparseReduction& call) { return call.sum(); }
NodePtr lane_prod(const SparseReduction& call) { return call.combined("multiply"); }
NodePtr lane_min(const SparseReduction& call) { return call.combined("minimum"); }
NodePtr lane_max(const SparseReduction& call) { return call.combined("maximum"); }
NodePtr lane_fmin(const SparseReduction& call) { return call.combined("fmin"); }
NodePtr lane_fmax(const SparseReduction& call) { return call.combined("fmax"); }
NodePtr lane_ptp(const SparseReduction& call) { return lane_max(call) - lane_min(call); }
NodePtr lane_all(const SparseReduction& call) { return call.combined("logical_and"); }
NodePtr lane_any(const SparseReduction& call) { return call.combined("logical_or"); }
NodePtr lane_count(const SparseReduction& call) { return call.count_nonzero(); }
NodePtr lane_mean(const SparseReduction& call) { return call.lanes.mean(); }

NodePtr lane_var(const SparseReduction& call) {
  return call.lanes.variance(call.given.real(call.given.has("correction") ? "correction" : "ddof"));
}

NodePtr lane_std(const SparseReduction& call) { return each("sqrt", lane_var(call)); }

NodePtr lane_argmin(const SparseReduction& call) {
  return call.lanes.position_of(ufunc_named("minimum"));
}

NodePtr lane_argmax(const SparseReduction& call) {
  return call.lanes.position_of(ufunc_named("maximum"));
}

}  // namespace

Builtins reduction_functions() {
  constexpr std::string_view total =
      "a, axis=None, dtype=None, out=None, keepdims=False, initial=None, where:aligned=True";
  constexpr std::string_view bound =
      "a, axis=None, out=None, keepdims=False, initial=None, where:aligned=True";
  constexpr std::string_view truth =
      "a, axis=None, out=None, keepdims=False, *, where:aligned=True";
  constexpr std::string_view average =
      "a, axis=None, dtype=None, out=None, keepdims=False, *, where:aligned=True";
  constexpr std::string_view spread =
      "a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where:aligned=True, "
      "mean:aligned=None, "
      "correction=None";
  constexpr std::string_view position = "a, axis=None, out=None, *, keepdims=False";
  return {
      {"sum", total,
       "The sum. Bools and short integers add up in 64 bits. Of a generator, the sum of its items, "
       "as in Python.",
       "sum([[1, 2], [3, 4]], axis=0)", plainly(reduce_sum), Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_sum>,
              .as_python = python_sum,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"prod", total, "The product.", "prod([2, 3, 4])", plainly(reduce_prod), Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_prod>,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"min amin", bound,
       "The smallest element; NaN if there is one. Of several scalars or with `key`, as in Python.",
       "min([3, 1, 2])", extreme("minimum"), Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_min>,
              .keeps_quantity = always,
              .orders_elements = true,
              .as_python = python_extreme,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"max amax", bound,
       "The largest element; NaN if there is one. Of several scalars or with `key`, as in Python.",
       "max([[1, 5], [7, 2]], axis=1)", extreme("maximum"), Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_max>,
              .keeps_quantity = always,
              .orders_elements = true,
              .as_python = python_extreme,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"ptp", "a, axis=None, out=None, keepdims=False", "The largest element less the smallest.",
       "ptp([3, 1, 7])", plainly([](const NodePtr& array, const ReduceOptions& options) {
         return reduce_max(array, options) - reduce_min(array, options);
       }),
       Method::reduce, Traits{.sparse = reduce_sparse_by<lane_ptp>}},
      {"all", truth, "Whether no element is zero.", "all([1, 0])", plainly(reduce_all),
       Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_all>,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"any", truth, "Whether some element is not zero.", "any([1, 0])", plainly(reduce_any),
       Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_any>,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"count_nonzero", "a, axis=None, *, keepdims=False", "How many elements are not zero.",
       "count_nonzero([1, 0, 5])",
       [](const Arguments& given) {
         return reduce_sum(given.array({}, DType::boolean), reduce_options(given));
       },
       Method::reduce, Traits{.sparse = reduce_sparse_by<lane_count>}},
      {"mean", average, "The arithmetic mean.", "mean([1, 2, 6])", plainly(reduce_mean),
       Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_mean>,
              .keeps_quantity = always,
              .is_average = true,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"var", spread, "The variance: the squared deviations, over the count less `ddof`.",
       "var([1, 2, 6], ddof=1)", plainly(reduce_var), Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_var>,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"std", spread, "The standard deviation: the square root of `var`.", "std([1, 5])",
       plainly(reduce_std), Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_std>,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"argmin", position, "The position of the first smallest element, or of the first NaN.",
       "argmin([3, 1, 1])",
       [](const Arguments& given) { return reduce_argmin(given.array(), along_one_axis(given)); },
       Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_argmin>,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"argmax", position, "The position of the first largest element, or of the first NaN.",
       "argmax([[1, 5], [7, 2]], axis=1)",
       [](const Arguments& given) { return reduce_argmax(given.array(), along_one_axis(given)); },
       Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_argmax>,
              .is_xarray_call = names_dimensions,
              .keeps_names_in_python = true}},
      {"nansum", total, "`sum`, without NaNs.", "nansum([1, nan, 2])", skipping_nan(reduce_sum),
       Method::reduce, Traits{.sparse = reduce_sparse_by<lane_sum, true>}},
      {"nanprod", total, "`prod`, without NaNs.", "nanprod([3, nan, 2])", skipping_nan(reduce_prod),
       Method::reduce, Traits{.sparse = reduce_sparse_by<lane_prod, true>}},
      {"nanmin", bound, "`min`, without NaNs.", "nanmin([3, nan, 2])", extreme("fmin"),
       Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_fmin, true>, .keeps_quantity = always}},
      {"nanmax", bound, "`max`, without NaNs.", "nanmax([3, nan, 2])", extreme("fmax"),
       Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_fmax, true>, .keeps_quantity = always}},
      {"nanmean", average, "`mean`, without NaNs.", "nanmean([3, nan, 2])",
       skipping_nan(reduce_mean), Method::reduce,
       Traits{.sparse = reduce_sparse_by<lane_mean, true>,
              .keeps_quantity = always,
              .is_average = true}},
      {"nanvar", spread, "`var`, without NaNs.", "nanvar([1, nan, 5])", skipping_nan(reduce_var),
       Method::reduce, Traits{.sparse = reduce_sparse_by<lane_var, true>}},
      {"nanstd", spread, "`std`, without NaNs.", "nanstd([1, nan, 5])", skipping_nan(reduce_std),
       Method::reduce, Traits{.sparse = reduce_sparse_by<lane_std, true>}},
      {"nanargmin", position, "`argmin`, without NaNs. Only NaNs is an error.",
       "nanargmin([nan, 3, 2])",
       [](const Arguments& given) { return position_skipping_nan(given, "fmin"); }, Method::reduce},
      {"nanargmax", position, "`argmax`, without NaNs. Only NaNs is an error.",
       "nanargmax([nan, 3, 2])",
       [](const Arguments& given) { return position_skipping_nan(given, "fmax"); }, Method::reduce},
  };
}

}  // namespace ndc::library
