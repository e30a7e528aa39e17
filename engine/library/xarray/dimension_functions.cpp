#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/table.h"
#include "engine/library/xarray/aggregation.h"
#include "engine/types/time.h"

namespace ndc::library {
namespace {

/// `axis` is NumPy's name for `dim`.
std::string_view dim_parameter(const Arguments& given) {
  if (given.has("dim") && given.has("axis"))
    throw given.error("axis", "give dim or axis, not both");
  return given.has("axis") ? "axis" : "dim";
}

/// An array's may be numbers too, or have no names.
Axes axes_to_reduce(const Arguments& given, const Dataset& dataset, const Variable& variable) {
  const Value& chosen = given[dim_parameter(given)];
  if (chosen.is<None>() || chosen.is<Ellipsis>()) return c_order(variable.data->ndim());
  if (given.has("axis") ? !holds_text(chosen) : chosen.is<Number>())
    return given.axes(variable.data, dim_parameter(given));
  return variable.axes_of(dims_argument(given, dataset, dim_parameter(given)));
}

/// `argmin` and `argmax` over several dimensions give a dict, which `isel` takes.
Value positions_of_extreme(const Dataset& array, const Strings& dims, const Aggregation& how) {
  const Variable& data = array.array_data();
  const Axes axes = data.axes_of(dims);
  const std::vector<NodePtr> positions = unraveled(
      how.reduce(merge_last(data.data, axes), along(-1)), permuted(data.data->shape(), axes));
  const Dataset rest = array.without_coordinates_along(dims);
  NamedValues by_name;
  for (const std::string& dim : dims)
    by_name.emplace_back(dim,
                         rest.array(data.computed(positions[by_name.size()]).without_axes(axes)));
  return dictionary_of(by_name);
}

Value reduce_dimensions(const Arguments& given) {
  const Dataset dataset = array_or_dataset(given[{}]);
  const Aggregation how = Aggregation::from(given);
  if (how.kind >= Aggregation::Kind::argmin && dataset.form == Dataset::Form::array &&
      (given["dim"].is<Sequence>() || given["dim"].is<Ellipsis>()))
    return positions_of_extreme(dataset, dims_argument(given, dataset), how);
  if (holds_text(given[dim_parameter(given)]))
    dims_argument(given, dataset, dim_parameter(given));  // Throws for no variable in particular.
  Strings gone;
  const Dataset reduced =
      dataset.with_data([&](const Variable& variable) -> std::optional<Variable> {
        const Axes axes = axes_to_reduce(given, dataset, variable);
        if (axes.empty() && !variable.name.empty()) return variable;
        for (const int axis : axes) gone.push_back(variable.dims[axis]);
        if (!how.applies_to(variable)) return std::nullopt;
        ReduceOptions options = over_axes(axes, given.flag("keepdims"));
        options.dtype = given.dtype();
        options.initial = given.optional("initial", to_operand);
        if (given.has("where"))
          options.where =
              cast(to_array(lined_up_with(dataset, variable, given["where"])), DType::boolean);
        if (given.has("mean"))
          options.centre = to_array(lined_up_with(dataset, variable, given["mean"]));
        return how.result_for(
            variable, how.reduce(widened_for_out(given, variable.data), options),
            Variable(variable).without_axes(options.keepdims ? Axes() : axes).dims);
      });
  return how.finished(reduced.without_coordinates_along(gone));
}

Value label_of_extreme(const Arguments& given) {
  const Dataset dataset = array_or_dataset(given[{}]);
  const std::string dim = dim_argument(given, dataset);
  const Variable* const key = dataset.only_key_column();
  const Variable labels = key != nullptr ? *key : dataset.coordinate(dim);
  Aggregation extreme = Aggregation::named(given.function_name().substr(3));
  extreme.skips_nan = given.optional("skipna", to_flag).value_or(true);
  Dataset result = dataset.with_data_along({dim}, [&](const Variable& variable) {
    const int axis = variable.axis_of(dim).value();
    const NodePtr best = extreme.reduce(variable.data, along(axis, true));
    const NodePtr places = reduce_argmax(equal_or_both_nan(variable.data, best), along(axis));
    NodePtr found = gather_rows(labels.data, places);
    const NodePtr is_found = ~is_nan(reshape(best, places->shape()));
    if (extreme.skips_nan && has_nan(best->dtype()) &&
        (has_nan(found->dtype()) || exec::holds_anywhere(~is_found)))
      found = with_gaps(found, is_found, given["fill_value"]);
    Variable own = variable.computed(found).without_axes({axis});
    own.metadata = relabelled(labels, slice_along(labels.data, 0, 0, 0)).metadata;
    return own;
  });
  if (!is_plain_group(given[{}])) result.array_name = dim;
  return result.without_coordinates_along({dim}).value();
}

Value accumulate_dimensions(const Arguments& given) {
  const Dataset dataset = array_or_dataset(given[{}]);
  const bool is_sum = given.function_name() == "xr.cumsum";
  const Aggregation how = Aggregation::named(is_sum ? "sum" : "prod");
  return dataset
      .with_data([&](const Variable& variable) -> std::optional<Variable> {
        const Axes axes = axes_to_reduce(given, dataset, variable);
        if (axes.empty()) return variable;
        if (!how.applies_to(variable)) return std::nullopt;
        const bool skips =
            given.optional("skipna", to_flag).value_or(true) && is_inexact(variable.data->dtype());
        NodePtr result = variable.data;
        for (const int axis : axes)
          result = to_array(
              call(formatted("{}{}", skips ? "nan" : "", unqualified_name(given.function_name())),
                   {result, integer(axis), given["dtype"]}));
        return how.result_for(variable, result, variable.dims);
      })
      .value();
}

Value difference_along(const Arguments& given) {
  const Dataset dataset = array_or_dataset(given[{}]);
  const std::string dim = dim_argument(given, dataset);
  const Index length = dataset.length(dim);
  const Index times = std::min(given.count("n"), length);
  Dataset result = dataset.selected(
      {{dim, given.choice("label", "upper lower") == 0 ? Slice{times} : Slice{0, length - times}}});
  return result
      .with_data_along({dim},
                       [&](const Variable& part) {
                         const NodePtr steps =
                             to_array(call("diff", {dataset.find(part.name)->data, integer(times),
                                                    integer(part.axis_of(dim).value())}));
                         return is_time(steps->dtype()) ? part.computed(steps)
                                                        : part.modified(steps);
                       })
      .value();
}

/// The coordinate of `differentiate` and `integrate`, as numbers.
Variable spacing_argument(const Arguments& given, const Dataset& dataset, const std::string& name) {
  const Variable labels = dataset.coordinate(name);
  if (labels.dims.size() != 1)
    throw given.error("coord", "'{}' does not lie along one dimension", name);
  TimeUnit unit = has_cf_calendar(labels.data->dtype()) ? TimeUnit::second : TimeUnit::nanosecond;
  if (given.has("datetime_unit")) {
    unit = to_dtype(formatted("timedelta64[{}]", given.get("datetime_unit", to_string))).unit();
  } else if (is_time(labels.data->dtype())) {
    warn(CurrentSpan::get(), [&] {
      return Error("time is counted in {} here, as xarray does for dates from a file",
                   plural_of(unit))
          .hint("name the unit, as in datetime_unit='D'");
    });
  }
  return labels.computed(as_distances(labels.data, labels.data, unit));
}

bool is_coordinate_column(const Dataset& dataset, const Variable& variable, const Value& name) {
  return dataset.form == Dataset::Form::table && variable.name == to_string(name);
}

Value differentiate(const Arguments& given) {
  const Dataset dataset = array_or_dataset(given[{}]);
  const Variable x = spacing_argument(given, dataset, given.get("coord", to_string));
  return dataset
      .with_data_along(
          x.dims,
          [&](const Variable& variable) {
            if (is_coordinate_column(dataset, variable, given["coord"])) return variable;
            return variable.computed(to_array(
                call(*find_function("gradient"), {{{}, variable.data},
                                                  {{}, x.data},
                                                  {"axis", integer(variable.axes_of(x.dims)[0])},
                                                  {"edge_order", given["edge_order"]}})));
          })
      .value();
}

Value integrate(const Arguments& given) {
  Dataset dataset = array_or_dataset(given[{}]);
  for (const std::string& name : given.get("coord", to_strings)) {
    const Variable x = spacing_argument(given, dataset, name);
    dataset = dataset
                  .with_data_along(
                      x.dims,
                      [&](const Variable& variable) -> std::optional<Variable> {
                        if (is_coordinate_column(dataset, variable, name)) return std::nullopt;
                        const Axes axes = variable.axes_of(x.dims);
                        return variable
                            .computed(to_array(call("trapezoid", {variable.data, x.data,
                                                                  Number(1.0), integer(axes[0])})))
                            .without_axes(axes);
                      })
                  .without_coordinates_along(x.dims);
  }
  return dataset.value();
}

/// `xr.cov` and `corr`.
Value covariance_along(const Arguments& given) {
  const Dataset frame = Dataset::of(
      call("multiply", {with_groups_opened(given["a"]), with_groups_opened(given["b"])}));
  const auto has_columns = [&](const Value& value) {
    return table_value(value) && frame.array_data().dims.size() > 1;
  };
  if (frame.form != Dataset::Form::array || has_columns(given["a"]) || has_columns(given["b"]))
    throw Error("{} takes two arrays, such as two columns", given.function_name());
  const Variable& product = frame.array_data();
  const Axes axes = axes_to_reduce(given, frame, product);
  const auto operand = [&](std::string_view parameter) {
    return broadcast_to(
        in_double_precision(to_array(lined_up_with(frame, product, given[parameter]))),
        product.data->shape());
  };
  const NodePtr a = operand("a");
  const NodePtr b = operand("b");
  const NodePtr is_pair = ~is_nan(a) & ~is_nan(b);
  const NodePtr weights = given.has("weights") ? operand("weights") : nullptr;
  const auto total = [&](const NodePtr& terms) {
    return reduce_sum(where(is_pair, weights ? weights * terms : terms, 0), over_axes(axes, true));
  };
  const NodePtr weight = total(cast(is_pair, DType::float64));
  const NodePtr from_a = a - total(a) / weight;
  const NodePtr from_b = b - total(b) / weight;
  NodePtr result = total(conjugated(from_a) * from_b);
  if (given.has("ddof")) {
    const NodePtr count = reduce_sum(is_pair, over_axes(axes, true));
    result = result / weight * count / (count - given.real("ddof"));
  } else {
    result =
        result / each("sqrt", total(squared_magnitude(from_a)) * total(squared_magnitude(from_b)));
  }
  if (!given.has("ddof") && !weights) result = cast(result, inexact_dtype(product.data->dtype()));
  const Variable reduced =
      product.computed(reshape(result, reduced_shape(a->shape(), over_axes(axes))))
          .without_axes(axes);
  Dataset dataset = frame.without_coordinates_along(dims_without(product.dims, reduced.dims));
  dataset.set(reduced);
  return dataset.value();
}

}  // namespace

Builtins dimension_functions() {
  Builtins functions{
      {"xr.sum xr.prod xr.mean xr.min xr.amin xr.max xr.amax xr.all xr.any count",
       "x, dim=None, *, skipna=True, min_count=None, keep_attrs=None, axis=None, dtype=None, "
       "out=None, keepdims=False, initial=None, where=None",
       "Reduces along dimensions, without the gaps. A sum of fewer than `min_count` values, by "
       "default 1, is a gap. `count` counts what is no gap.",
       "named([1, nan, 4], 'lat').mean('lat')", reduce_dimensions},
      {"xr.std xr.var",
       "x, dim=None, *, skipna=True, ddof=0, keep_attrs=None, axis=None, dtype=None, out=None, "
       "keepdims=False, where=None, mean=None, correction=None",
       "The same, for the spread.", "named([1, nan, 4], 'lat').std('lat')", reduce_dimensions},
      {"xr.median xr.argmin xr.argmax",
       "x, dim=None, *, skipna=True, keep_attrs=None, axis=None, out=None, keepdims=False",
       "The same, for the middle value and the positions of extremes.",
       "named([1, nan, 4], 'lat').argmax('lat')", reduce_dimensions},
      {"xr.quantile",
       "x, q, dim=None, *, method='linear', skipna=True, keep_attrs=None, axis=None, out=None, "
       "keepdims=False",
       "The same, with the coordinate `quantile`.",
       "named([1, nan, 4], 'lat').quantile([0, 0.5], 'lat')", reduce_dimensions},
      {"idxmin idxmax", "x, dim=None, *, skipna=True, fill_value=None",
       "The label of the first extreme, or a gap if there are only gaps.",
       "named([1, 7, 4], 'lat', lat=[10, 20, 30]).idxmax('lat')", label_of_extreme},
      {"xr.cumsum xr.cumprod", "x, dim=None, *, skipna=True, axis=None, dtype=None, out=None",
       "Running totals and products, which pass over gaps.",
       "named([1, nan, 4], 'lat').cumsum('lat')", accumulate_dimensions},
      {"xr.diff", "x, dim, n=1, *, label='upper'",
       "Differences, each with the label of the later element, or with 'lower' of the earlier.",
       "named([1, 7, 4], 'lat', lat=[10, 20, 30]).diff('lat').lat", difference_along},
      {"differentiate", "x, coord, edge_order=1, datetime_unit=None",
       "`gradient`, along a coordinate.",
       "named([1, 7, 4], 'lat', lat=[10, 20, 30]).differentiate('lat')", differentiate},
      {"integrate", "x, coord, datetime_unit=None", "`trapezoid`, along coordinates.",
       "named([1, 7, 4], 'lat', lat=[10, 20, 30]).integrate('lat')", integrate},
      {"xr.cov", "a, b, dim=None, ddof=1, weights=None",
       "The covariance along dimensions, where neither has a gap.",
       "x = named([1, 7, 4], 't'); xr.cov(x, 2 * x, 't')", covariance_along},
      {"corr", "a, b, dim=None, weights=None", "The same for Pearson's correlation.",
       "x = named([1, 7, 4], 't'); corr(x, -x, 't')", covariance_along},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
