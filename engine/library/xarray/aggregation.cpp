#include "engine/library/xarray/aggregation.h"

#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::library {
namespace {

using Reduced = Aggregation::Kind;

constexpr std::string_view aggregation_names =
    "count sum prod mean std var min max median quantile all any first last argmin argmax";

NodePtr both_masks(const NodePtr& mask, const NodePtr& other) {
  return mask ? mask & other : other;
}

/// The same for the options' mask, which the sorts behind these do not take.
NodePtr order_statistic(const Aggregation& how, const NodePtr& array,
                        const ReduceOptions& options) {
  const bool skips = how.skips_nan || options.where;
  std::vector<Argument> arguments{
      {{},
       options.where
           ? with_gaps(cast(array, can_have_gaps(array->dtype()) ? array->dtype() : DType::float64),
                       options.where)
           : array},
      {"axis", tuple_of_indices(options.axes.value())},
      {"keepdims", boolean(options.keepdims)}};
  if (how.q) arguments.insert(arguments.end(), {{"q", how.q}, {"method", how.method}});
  NodePtr result = to_array(
      call(*find_function(formatted("{}{}", skips ? "nan" : "", how.q ? "quantile" : "median")),
           arguments));
  // xarray's median is a quantile, and has its dtype, when it skips gaps.
  if (how.skips_nan) return is_time(result->dtype()) ? result : in_double_precision(result);
  if (!options.where) return result;
  return with_gaps(result, ~reduce_any(is_nan(array), options));
}

NodePtr outermost(const NodePtr& array, const ReduceOptions& options, bool is_last) {
  const NodePtr rows = merge_last(array, reduced_axes(array->ndim(), options));
  const NodePtr is_wanted = merge_last(
      broadcast_to(options.where ? options.where : constant(true, DType::boolean), array->shape()),
      reduced_axes(array->ndim(), options));
  const NodePtr places =
      reduce_argmax(is_last ? reversed_along(is_wanted, -1) : is_wanted, along(-1, true));
  return reshape(
      to_array(call("take_along_axis", {rows, is_last ? rows->length(-1) - 1 - places : places})),
      reduced_shape(array->shape(), options));
}

/// NumPy has none. It is exact to a second, or to the dates' own unit if that is shorter.
NodePtr mean_date(const NodePtr& given, const ReduceOptions& options) {
  const NodePtr dates = in_seconds_at_least(given);
  const NodePtr first =
      reduce_regrouped(ufunc_named("fmin"), dates, {.axes = options.axes, .keepdims = true});
  const NodePtr offset = reduce_mean(dates - first, options);
  return reshape(first, offset->shape()) + offset;
}

}  // namespace

Aggregation Aggregation::named(std::string_view name) {
  const std::vector<std::string_view> names = split_text(aggregation_names);
  const auto found =
      std::ranges::find(names, name == "amin" || name == "amax" ? name.substr(1) : name);
  if (found == names.end())
    throw Error("'{}' is no reduction", name).suggest(name, {names.begin(), names.end()});
  return {static_cast<Kind>(found - names.begin())};
}

Aggregation Aggregation::from(const Arguments& given) {
  const std::string_view name = unqualified_name(given.function_name());
  Aggregation how = named(name);
  how.skips_nan = given.optional("skipna", to_flag).value_or(true) || how.kind == Kind::count;
  how.keeps_attributes = given.optional("keep_attrs", to_truth);
  how.ddof = given.optional(given.has("correction") ? "correction" : "ddof", to_real).value_or(0);
  const bool has_identity = how.kind == Kind::sum || how.kind == Kind::prod;
  if (given.has("min_count") && !has_identity)
    throw given.error("min_count", "{} takes no min_count", name);
  if (in_python() && has_identity) how.min_count = 0;
  if (given.has("min_count")) how.min_count = given.count("min_count");
  if (how.kind == Kind::quantile) how.q = cast(given.array_of_ndim("q", 0, 1), DType::float64);
  how.method = given["method"];
  return how;
}

bool Aggregation::applies_to(const Variable& variable) const {
  const DType dtype = variable.data->dtype();
  if (variable.name.empty() || is_number(dtype)) return true;
  switch (kind) {
    case Kind::count:
    case Kind::min:
    case Kind::max:
    case Kind::first:
    case Kind::last: return true;
    case Kind::mean:
    case Kind::median:
    case Kind::quantile: return is_time(dtype);
    default: return kind == Kind::sum && is_timedelta(dtype);
  }
}

std::optional<Statistic> Aggregation::statistic() const {
  const auto as = [&](Statistic::Kind own) {
    return Statistic{own, skips_nan, static_cast<double>(min_count), ddof};
  };
  switch (kind) {
    case Kind::count: return Statistic{Statistic::Kind::count, skips_nan, 0};
    case Kind::sum: return as(Statistic::Kind::sum);
    case Kind::mean: return as(Statistic::Kind::mean);
    case Kind::std:
    case Kind::var: return as(Statistic::Kind::variance);
    case Kind::min: return as(Statistic::Kind::minimum);
    case Kind::max: return as(Statistic::Kind::maximum);
    default: return std::nullopt;
  }
}

NodePtr Aggregation::from_statistic(const NodePtr& result) const {
  return kind == Kind::std ? each("sqrt", result) : result;
}

NodePtr Aggregation::reduce(const NodePtr& array, ReduceOptions options) const {
  if (kind == Kind::median || kind == Kind::quantile) return order_statistic(*this, array, options);
  const bool skips = skips_nan && has_nan(array->dtype());
  if (kind == Kind::min || kind == Kind::max) {
    const bool is_min = kind == Kind::min;
    const Ufunc& ufunc =
        ufunc_named(skips ? (is_min ? "fmin" : "fmax") : (is_min ? "minimum" : "maximum"));
    return reduce_regrouped(ufunc, array, options);
  }
  if (kind == Kind::all) return reduce_all(array, options);
  if (kind == Kind::any) return reduce_any(array, options);
  if (kind == Kind::argmin || kind == Kind::argmax) {
    if (options.axes.value().size() != 1) throw Error("a position is along one dimension");
    const std::string name =
        formatted("{}{}", skips ? "nan" : "", kind == Kind::argmin ? "argmin" : "argmax");
    return to_array(call(*find_function(name), {{{}, array},
                                                {"axis", integer(options.axes.value()[0])},
                                                {"keepdims", boolean(options.keepdims)}}));
  }
  if (skips || (skips_nan && is_text(array->dtype())))
    options.where = both_masks(options.where, ~is_nan(array));
  options.ddof = ddof;
  options.is_nan_without_dof = skips;
  const auto count = [&] {
    return reduce_sum(broadcast_to(options.where ? options.where : constant(true, DType::boolean),
                                   array->shape()),
                      {options.axes, options.keepdims});
  };
  switch (kind) {
    case Kind::count: return count();
    case Kind::mean:
      return is_datetime(array->dtype()) ? mean_date(array, options) : reduce_mean(array, options);
    case Kind::std: return reduce_std(array, options);
    case Kind::var: return reduce_var(array, options);
    case Kind::first:
    case Kind::last: return outermost(array, options, kind == Kind::last);
    default: break;
  }
  NodePtr total = kind == Kind::sum ? reduce_sum(array, options) : reduce_prod(array, options);
  const bool may_lack_values = options.where || array->size() < min_count * total->size();
  const bool may_be_gap =
      (min_count > 1 && may_lack_values) ||
      (skips && min_count > 0 && array->size() > 0 && !options.initial && has_nan(total->dtype()));
  return may_be_gap ? with_gaps(total, less_equal(min_count, count())) : total;
}

Variable Aggregation::result_for(const Variable& variable, NodePtr result, Strings dims) const {
  const bool is_same_quantity = kind != Kind::count && kind != Kind::prod && kind != Kind::var &&
                                kind != Kind::all && kind != Kind::any && kind < Kind::argmin;
  Variable reduced = keeps_attributes.value_or(is_same_quantity)
                         ? variable.modified(std::move(result))
                         : variable.computed(std::move(result));
  if (q && q->ndim() > 0) dims.insert(dims.begin(), "quantile");
  reduced.dims = std::move(dims);
  return reduced;
}

Value Aggregation::finished(Dataset dataset) const {
  if (q && q->ndim() > 0 && dataset.form == Dataset::Form::table)
    throw Error("a table takes one quantile at a time");
  if (q && dataset.form != Dataset::Form::table)
    dataset.set({.name = "quantile",
                 .dims = Strings(q->ndim(), "quantile"),
                 .data = q,
                 .role = Variable::Role::coordinate,
                 .was_index = q->ndim() == 0});
  return dataset.value();
}

ReduceOptions over_axes(const Axes& axes, bool keepdims) {
  return {.axes = Shape(axes.begin(), axes.end()), .keepdims = keepdims};
}

Value aggregated_along(const Dataset& dataset, const Strings& dims, const Aggregation& how) {
  const auto reduce = [&](const Variable& variable) -> std::optional<Variable> {
    if (!how.applies_to(variable)) return std::nullopt;
    const Axes axes = variable.axes_of(dims);
    return how.result_for(variable, how.reduce(variable.data, over_axes(axes)),
                          dims_without(variable.dims, dims));
  };
  return how.finished(dataset.with_data_along(dims, reduce).without_coordinates_along(dims));
}

}  // namespace ndc::library
