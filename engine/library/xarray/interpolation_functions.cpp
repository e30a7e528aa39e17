#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/gather/gather_along.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/members.h"
#include "engine/library/table.h"
#include "engine/library/xarray/frequency.h"
#include "engine/library/xarray/label_lookup.h"

namespace ndc::library {
namespace {

/// Whether `fill_value` asks for that. Nothing else may be asked for.
bool asks_to_extrapolate(const Value& fill) {
  if (fill.is<None>()) return false;
  if (fill.is<std::string>() && to_string(fill) == "extrapolate") return true;
  throw Error("fill_value can only be 'extrapolate'").hint("fill what is left with fillna");
}

/// Where new labels lie among those of a dimension.
struct Brackets {
  std::string dim;
  Variable labels;  ///< The new ones. The arrays below have their dimensions.
  NodePtr low;      ///< The positions on either side.
  NodePtr high;
  NodePtr fraction;  ///< From 0 at `low` to 1 at `high`.
  NodePtr is_inside;

  Brackets(const Dataset& dataset, const std::string& name, const Value& given) : dim(name) {
    dataset.length(dim);
    const Variable index = dataset.coordinate(dim);
    const Value opened = with_groups_opened(given);
    NodePtr wanted = as_labels_for(index, opened);
    if (is_text(wanted->dtype()))
      throw Error("the labels of '{}' are text, with nothing between them", dim);
    if (index.data->size() < 2)
      throw Error("interpolation along '{}' needs at least two labels", dim);
    if (is_datetime(wanted->dtype()))
      wanted = cast(wanted, promote(wanted->dtype(), index.data->dtype()));
    labels = relabelled(index, is_time(wanted->dtype()) ? wanted : to_array(opened));
    if (kind_as<Named>(opened) != nullptr || wanted->ndim() != 1) labels.dims = dims_of(opened);
    if (has_name(labels.dims, ""))
      throw Error("the labels for '{}' have several axes, which need names", dim);
    const NodePtr order = materialized(sorting_positions(index.data));
    const NodePtr known = materialized(gather_rows(as_distances(index.data, index.data), order));
    if (exec::holds_anywhere(~less(0, differences(known, 0))))
      throw Error("'{}' has a label twice, or a gap, so there is no one way to interpolate", dim);
    const NodePtr places = as_distances(wanted, index.data);
    const NodePtr above =
        materialized(clipped(insertion_points(known, places, Side::left), 1, known->size() - 1));
    low = materialized(gather_rows(order, above - 1));
    high = materialized(gather_rows(order, above));
    fraction = materialized((places - gather_rows(known, above - 1)) /
                            (gather_rows(known, above) - gather_rows(known, above - 1)));
    is_inside = less_equal(subscript_axis(known, 0, Index{0}), places) &
                less_equal(places, subscript_axis(known, 0, Index{-1}));
  }
};

/// Between the corners that the Brackets give, beyond those that `chosen` has fixed.
Variable between_corners(const Variable& variable, std::span<const Brackets> all,
                         bool takes_nearest, NamedValues chosen = {}) {
  if (all.empty()) return selected_part(variable, chosen);
  const Brackets& own = all.back();
  const auto corner = [&](const NodePtr& positions) {
    NamedValues more = chosen;
    more.emplace_back(own.dim, own.labels.computed(positions).value());
    return between_corners(variable, all.first(all.size() - 1), takes_nearest, more);
  };
  if (!variable.axis_of(own.dim))
    return between_corners(variable, all.first(all.size() - 1), takes_nearest, chosen);
  if (takes_nearest) return corner(where(less_equal(own.fraction, 0.5), own.low, own.high));
  const Variable first = corner(own.low);
  const NodePtr last = corner(own.high).data;
  const NodePtr fraction = own.labels.computed(own.fraction).lined_up(first.dims);
  const NodePtr start =
      is_time(last->dtype()) ? in_seconds_at_least(first.data) : in_double_precision(first.data);
  const NodePtr between = start + (last - start) * fraction;
  // As in SciPy, only a 1-D array keeps a value that is hit exactly beside a gap.
  return first.modified(variable.dims.size() > 1 ? between
                                                 : where(equal(fraction, 0), start,
                                                         where(equal(fraction, 1), last, between)));
}

Value interpolate_at(const Arguments& given, const NamedValues& targets) {
  Dataset dataset = array_or_dataset(given[{}]);
  const bool is_nearest = given.choice("method", "linear nearest") == 1;
  bool extrapolates = false;
  for (const std::string& name :
       given.has("kwargs") ? given.get("kwargs", to_strings) : Strings()) {
    if (name != "fill_value") throw given.error("kwargs", "kwargs can only have fill_value");
    extrapolates = asks_to_extrapolate(subscript_of(given["kwargs"], name));
  }
  // Labels that bring dimensions of their own name points, and so go together.
  std::vector<std::vector<Brackets>> steps(1);
  for (const auto& [dim, labels] : targets) {
    Brackets brackets(dataset, dim, labels);
    const bool is_pointwise = !brackets.labels.dims.empty() && brackets.labels.dims != Strings{dim};
    (is_pointwise ? steps.front() : steps.emplace_back()).push_back(std::move(brackets));
  }
  for (const std::vector<Brackets>& step : steps) {
    for (const Brackets& brackets : step) dataset.erase(brackets.dim);
    std::erase_if(dataset.variables, [&](const Variable& variable) {
      return variable.role == Variable::Role::bounds &&
             std::ranges::any_of(
                 step, [&](const Brackets& one) { return variable.axis_of(one.dim).has_value(); });
    });
    for (Variable& variable : dataset.variables) {
      const DType dtype = variable.data->dtype();
      const Variable before = variable;
      variable = between_corners(
          before, step,
          is_nearest || is_text(dtype) || (dtype == DType::boolean && !variable.name.empty()));
      for (const Brackets& brackets : step) {
        const bool has_gaps = before.axis_of(brackets.dim) && !extrapolates &&
                              (is_inexact(dtype) || exec::holds_anywhere(~brackets.is_inside));
        if (has_gaps)
          variable = variable.modified(with_gaps(
              variable.data, brackets.labels.computed(brackets.is_inside).lined_up(variable.dims)));
      }
    }
    for (const Brackets& brackets : step) dataset.set(brackets.labels);
  }
  for (const auto& target : targets) {
    if (kind_as<Named>(target.second) != nullptr)
      dataset.adopt_coordinates(Dataset::of(target.second));
  }
  return dataset.value();
}

/// With the value before each gap in it, or else the one after.
NodePtr filled_along(const NodePtr& array, int axis, bool looks_ahead) {
  if (looks_ahead)
    return reversed_along(filled_along(reversed_along(array, axis), axis, false), axis);
  if (is_text(array->dtype())) {
    const NodePtr positions = where(is_nan(array), 0, counting_along(axis, array->shape()));
    return gather_along(array, axis, accumulate(ufunc_named("maximum"), positions, axis, {}));
  }
  return cast(accumulate(ufunc_named("last_valid"), array, axis, {}), array->dtype());
}

/// For each element, the one of `labels` at which filled_along() finds its value, or NaN.
NodePtr label_of_fill(const NodePtr& array, const NodePtr& labels, int axis, bool looks_ahead) {
  return filled_along(with_gaps(labels, ~is_nan(array)), axis, looks_ahead);
}

NodePtr is_within_limit(const NodePtr& array, int axis, bool looks_ahead, Index limit) {
  const NodePtr positions = counting_along(axis, array->shape());
  return less_equal(
      each("absolute", label_of_fill(array, positions, axis, looks_ahead) - positions), limit);
}

/// Changes the data along the dimension that can have gaps.
Value with_gaps_filled(
    const Arguments& given,
    const std::function<NodePtr(const Dataset&, const Variable&, int axis)>& fill) {
  const Dataset dataset = array_or_dataset(given[{}]);
  const std::string dim = dim_argument(given, dataset);
  if (given.has("limit") && given.index("limit") < 1)
    throw given.error("limit", "limit must be at least 1");
  return dataset
      .with_data_along(
          {dim},
          [&](const Variable& variable) {
            if (!can_have_gaps(variable.data->dtype()) || variable.data->size() == 0)
              return variable;
            return variable.modified(fill(dataset, variable, variable.axis_of(dim).value()));
          })
      .value();
}

Value fill_from_neighbours(const Arguments& given) {
  return with_gaps_filled(
      given, [&](const Dataset& /*dataset*/, const Variable& variable, int axis) {
        const NodePtr& x = variable.data;
        const bool looks_ahead = given.function_name() == "bfill";
        const NodePtr filled = filled_along(x, axis, looks_ahead);
        return given.has("limit")
                   ? where(is_within_limit(x, axis, looks_ahead, given.index("limit")), filled, x)
                   : filled;
      });
}

Value interpolate_gaps(const Arguments& given) {
  const bool is_nearest = given.choice("method", "linear nearest") == 1;
  const bool extrapolates = given.get("fill_value", asks_to_extrapolate);
  return with_gaps_filled(given, [&](const Dataset& dataset, const Variable& variable, int axis) {
    const NodePtr& y = variable.data;
    if (is_text(y->dtype())) return y;
    const Index length = y->length(axis);
    const Value& by = given["use_coordinate"];
    const NodePtr labels = by.is<std::string>() ? dataset.coordinate(to_string(by)).data
                           : to_truth(by)       ? dataset.coordinate(variable.dims[axis]).data
                                                : counting(length);
    const NodePtr x = materialized(as_distances(labels, labels));
    if (x->shape() != Shape{length} || exec::holds_anywhere(~less(0, differences(x, 0))))
      throw Error("the labels along '{}' must rise", variable.dims[axis])
          .hint("sort by them, or go by position with use_coordinate=False");
    const NodePtr at = along_axis(x, axis, y->ndim());
    const NodePtr start = label_of_fill(y, at, axis, false);
    const NodePtr end = label_of_fill(y, at, axis, true);
    const NodePtr first = filled_along(y, axis, false);
    const NodePtr last = filled_along(y, axis, true);
    const NodePtr fraction = (at - start) / (end - start);
    NodePtr filled =
        is_nearest ? with_gaps(where(less_equal(fraction, 0.5), first, last), ~is_nan(fraction))
                   : first + (last - first) * fraction;
    if (extrapolates) {
      // Beyond the ends, the line goes through the two outermost values.
      const auto earlier = [&](const NodePtr& array) {
        return padded_with_gaps(slice_along(array, axis, 0, -1), axis, 1, 0);
      };
      const NodePtr slopes = (y - earlier(first)) / (at - earlier(start));
      const auto beyond = [&](const NodePtr& value, const NodePtr& label, bool looks_ahead) {
        return is_nearest ? value : value + filled_along(slopes, axis, looks_ahead) * (at - label);
      };
      filled = where(is_nan(start), beyond(last, end, true),
                     where(is_nan(end), beyond(first, start, false), filled));
    }
    NodePtr is_filled = is_nan(y);
    if (const std::optional<Index> limit = given.optional("limit", to_index))
      is_filled = is_filled & (is_within_limit(y, axis, false, *limit) |
                               less(counting_along(axis, y->shape()), *limit));
    if (given.has("max_gap")) {
      const NodePtr longest = is_time(labels->dtype())
                                  ? given.get("max_gap", to_duration) / Frequency("s").duration()
                                  : given.array("max_gap");
      is_filled =
          is_filled & less_equal(where(is_nan(end), subscript_axis(x, 0, Index{-1}), end) -
                                     where(is_nan(start), subscript_axis(x, 0, Index{0}), start),
                                 longest);
    }
    return where(is_filled, cast(filled, y->dtype()), y);
  });
}

}  // namespace

Builtins interpolation_functions() {
  Builtins functions{
      {"xr.interp", "x, coords=None, method='linear', kwargs=None, **labels",
       "The values at new labels, 'linear' or 'nearest'. Named arrays of labels pick points. "
       "Outside is a gap, unless `kwargs=dict(fill_value='extrapolate')`.",
       "named([1, 7, 4], 'lat', lat=[10, 20, 30]).interp(lat=[15, 40])",
       [](const Arguments& given) {
         return interpolate_at(given, mapping_argument(given, "coords"));
       }},
      {"interp_like", "x, other, method='linear', kwargs=None",
       "`interp`, at the coordinates of another.",
       "named([1, 7], 'lat', lat=[10, 20]).interp_like(named([0], 'lat', lat=[15]))",
       [](const Arguments& given) {
         return interpolate_at(given,
                               labels_shared_with(array_or_dataset(given[{}]), given["other"]));
       }},
      {"ffill bfill", "x, dim=None, limit=None",
       "Fills gaps with the value before them, or after, at most `limit` places away.",
       "named([1, nan, nan, 4], 't').ffill('t', limit=1)", fill_from_neighbours},
      {"interpolate_na",
       "x, dim=None, method='linear', limit=None, use_coordinate=True, max_gap=None, "
       "fill_value=None",
       "Fills gaps between values, if those are at most `max_gap` apart.",
       "named([1, nan, nan, 4], 't').interpolate_na('t')", interpolate_gaps},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
