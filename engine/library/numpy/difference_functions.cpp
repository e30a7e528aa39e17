#include <cmath>
#include <numbers>

#include "engine/algorithms/scan/scan.h"
#include "engine/exec/configuration.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/library/xarray/spellings.h"

namespace ndc::library {
namespace {

Value running(const Arguments& given, bool multiplies, bool skips_nan = false) {
  if (given.has("include_initial") && !given.has("axis") && given.array()->ndim() > 1)
    throw Error("{} needs an axis for an array of shape {}", given.function_name(),
                given.array()->shape());
  auto [array, axis] =
      given.array()->ndim() == 0 ? std::pair(flattened(given.array()), 0) : given.array_and_axis();
  const Number identity = multiplies;
  if (skips_nan) array = where(each("isnan", array), identity, array);
  if (given.flag("include_initial"))
    array = concatenate(
        {full({array->dtype(), with_length(array->shape(), axis, 1)}, identity), array}, axis);
  return accumulate(ufunc_named(multiplies ? "multiply" : "add"), widened_for_out(given, array),
                    axis, given.dtype());
}

Value diff(const Arguments& given) {
  NodePtr array = given.array_of_ndim({}, 1);
  const int axis = given.axis(array);
  const Index times = given.count("n");
  if (times == 0) return array;
  for (const std::string_view end : {"prepend", "append"}) {
    NodePtr extra = given.array_or_null(end);
    if (!extra) continue;
    if (extra->ndim() == 0) extra = broadcast_to(extra, with_length(array->shape(), axis, 1));
    array = end == "append" ? concatenate({array, extra}, axis) : concatenate({extra, array}, axis);
  }
  for (Index done = 0; done < times && array->length(axis) > 0; ++done) {
    array = differences(array, axis);
    exec::limit_growth(array);
  }
  return array;
}

Value ediff1d(const Arguments& given) {
  const NodePtr steps = differences(flattened(given.array()), 0);
  const auto extra = [&](std::string_view name) {
    if (!given.has(name)) return zeros({steps->dtype(), {0}});
    require_cast(given.array(name)->dtype(), steps->dtype(), Casting::same_kind);
    return flattened(given.array(name, steps->dtype()));
  };
  return concatenate({extra("to_begin"), steps, extra("to_end")}, 0);
}

/// The slope at `at` of the parabola through three neighbours, which lie at 0, `near` and `near +
/// far`.
NodePtr parabola_slope(const std::array<NodePtr, 3>& values, const NodePtr& near,
                       const NodePtr& far, const Term& at) {
  const NodePtr first = (values[1] - values[0]) / near;
  return first + ((values[2] - values[1]) / far - first) * (2 * at - near) / (near + far);
}

NodePtr gradient_along(const NodePtr& f, int axis, const Value& spacing, bool has_curved_edges) {
  const Index length = f->length(axis);
  if (length < (has_curved_edges ? 3 : 2))
    throw Error("axis {} has length {}, which is too short for a gradient", axis, length);
  const NodePtr given =
      cast(to_array(spacing), spacing.is<Number>() ? real_part_of(f->dtype())
                                                   : inexact_dtype(to_array(spacing)->dtype()));
  if (given->ndim() > 0 && given->shape() != Shape{length})
    throw Error("coordinates of shape {} do not fit axis {}, which has length {}", given->shape(),
                axis, length);
  const NodePtr gaps =
      along_axis(given->ndim() == 0 ? broadcast_to(given, {length - 1}) : differences(given, 0),
                 axis, f->ndim());

  const auto part = [&](const NodePtr& array, Index first, Index count) {
    return slice_along(array, axis, first, first + count);
  };
  const auto curved = [&](Index first, Index count, int point) {
    const NodePtr near = part(gaps, first, count);
    const NodePtr far = part(gaps, first + 1, count);
    return parabola_slope(
        {part(f, first, count), part(f, first + 1, count), part(f, first + 2, count)}, near, far,
        point == 0 ? Term(0) : Term(point == 1 ? near : near + far));
  };
  const auto straight = [&](Index first) {
    return (part(f, first + 1, 1) - part(f, first, 1)) / part(gaps, first, 1);
  };
  // Between even gaps the middle value has no weight, so a NaN there must not count.
  const NodePtr gap = part(gaps, 0, 1);
  const bool is_even = given->ndim() == 0 || (!exec::settings().headers_only &&
                                              !exec::holds_anywhere(not_equal(gaps, gap)));
  const NodePtr inside = is_even ? (part(f, 2, length - 2) - part(f, 0, length - 2)) / (2 * gap)
                                 : curved(0, length - 2, 1);
  return cast(concatenate({has_curved_edges ? curved(0, 1, 0) : straight(0), inside,
                           has_curved_edges ? curved(length - 3, 1, 2) : straight(length - 2)},
                          axis),
              f->dtype());
}

Value gradient(const Arguments& given) {
  const NodePtr f = given.array({}, inexact_dtype(given.array()->dtype()));
  const Axes axes = given.axes(f);
  std::vector<Value> spacings = given.rest();
  if (spacings.empty() || (spacings.size() == 1 && !has_items(spacings[0])))
    spacings = std::vector(axes.size(), spacings.empty() ? Value(Number(1.0)) : spacings[0]);
  if (spacings.size() != axes.size())
    throw Error("gradient needs one spacing, or one for each of its {} axes", axes.size());
  const Index order = given.index("edge_order");
  if (order != 1 && order != 2) throw given.error("edge_order", "edge_order must be 1 or 2");
  std::vector<NodePtr> slopes;
  for (const int axis : axes)
    slopes.push_back(gradient_along(f, axis, spacings[slopes.size()], order == 2));
  return one_or_tuple(slopes);
}

Value trapezoid(const Arguments& given) {
  const NodePtr y = given.array();
  const Index axis = given.axis(y) - y->ndim();
  Operand widths = given.operand("dx");
  if (given.has("x")) {
    const NodePtr x = given.array_of_ndim("x", 1);
    widths = x->ndim() == 1 ? along_axis(differences(x, 0), given.axis(y), y->ndim())
                            : differences(x, axis);
  }
  return reduce_sum(Term(widths) * (slice_along(y, axis, 1) + slice_along(y, axis, 0, -1)) / 2.0,
                    along(axis));
}

Value unwrap(const Arguments& given) {
  const NodePtr phase = given.array_of_ndim({}, 1);
  const int axis = given.axis(phase);
  const Number period =
      given.has("period") ? given.get("period", to_number) : Number(2 * std::numbers::pi);
  const DType dtype = common_dtype({phase, period});
  const double whole = real_value(period);
  const double half = is_inexact(dtype) ? whole / 2 : std::floor(whole / 2);
  const NodePtr steps = cast(differences(phase, axis), inexact_dtype(dtype));
  NodePtr wrapped = (steps + half) % whole - half;
  if (2 * half == whole) wrapped = where(equal(wrapped, -half) & less(0, steps), half, wrapped);
  const NodePtr corrections =
      where(less(each("absolute", steps), given.optional("discont", to_real).value_or(whole / 2)),
            0, wrapped - steps);
  return cast(phase + accumulate(ufunc_named("add"),
                                 zero_padded(corrections, axis, phase->length(axis) > 0 ? 1 : 0, 0),
                                 axis, {}),
              dtype);
}

}  // namespace

Builtins difference_functions() {
  constexpr std::string_view classic = "a, axis=None, dtype=None, out=None";
  constexpr std::string_view standard =
      "x, *, axis=None, dtype=None, out=None, include_initial=False";
  return {
      {"cumsum", classic, "Running totals.", "cumsum([1, 2, 3])",
       [](const Arguments& given) { return running(given, false); }, Method::accumulate,
       Traits{.is_xarray_call = names_dimensions, .keeps_names_in_python = true}},
      {"cumprod", classic, "Running products.", "cumprod([1, 2, 3, 4])",
       [](const Arguments& given) { return running(given, true); }, Method::accumulate,
       Traits{.is_xarray_call = names_dimensions, .keeps_names_in_python = true}},
      {"nancumsum", classic, "`cumsum`, with 0 for NaN.", "nancumsum([1, nan, 3])",
       [](const Arguments& given) { return running(given, false, true); }, Method::accumulate},
      {"nancumprod", classic, "`cumprod`, with 1 for NaN.", "nancumprod([2, nan, 3])",
       [](const Arguments& given) { return running(given, true, true); }, Method::accumulate},
      {"cumulative_sum", standard, "`cumsum`, which may start with 0.",
       "cumulative_sum([1, 2], include_initial=True)",
       [](const Arguments& given) { return running(given, false); }, Method::accumulate},
      {"cumulative_prod", standard, "`cumprod`, which may start with 1.",
       "cumulative_prod([2, 3], include_initial=True)",
       [](const Arguments& given) { return running(given, true); }, Method::accumulate},
      {"diff", "a, n=1, axis=-1, prepend:slices=None, append:slices=None",
       "Each element less the one before it, `n` times over.", "diff([1, 4, 9, 16])", diff,
       Method::accumulate, Traits{.is_xarray_call = names_dimension_first}},
      {"ediff1d", "ary, to_end:array=None, to_begin:array=None",
       "`diff` of the flattened array, between other values.", "ediff1d([1, 4, 9], to_begin=0)",
       ediff1d},
      {"gradient", "f, *spacings:along, axis=None, edge_order=1",
       "Slopes by central differences, for each axis. A spacing is a step or coordinates.",
       "gradient([1, 4, 9, 16], 0.5)", gradient, Method::accumulate},
      {"trapezoid", "y, x:along=None, dx:array=1.0, axis=-1",
       "The integral, by the trapezoidal rule.", "trapezoid([1, 2, 3], dx=2)", trapezoid,
       Method::reduce},
      {"unwrap", "p, discont=None, axis=-1, *, period=None",
       "Removes jumps by adding whole periods, of 2 pi by default.",
       "unwrap([350, 10, 30], period=360)", unwrap, Method::accumulate},
  };
}

}  // namespace ndc::library
