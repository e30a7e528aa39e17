#include <cmath>
#include <limits>

#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/statistics/clipping.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/scipy/stats/samples.h"
#include "engine/library/table.h"

namespace ndc::library::stats {
namespace {

constexpr Index unlimited_rounds = std::numeric_limits<Index>::max();

struct Bounds {
  NodePtr low;
  NodePtr high;

  NodePtr contain(const NodePtr& x) const { return less_equal(low, x) & less_equal(x, high); }

  /// A NaN bound, from a function that met a NaN, then clips nothing.
  Bounds without_nan() const {
    return {each("fmax", low, -infinite), each("fmin", high, infinite)};
  }
};

struct Clipped {
  Bounds last;   ///< Those of the last round.
  NodePtr kept;  ///< Whether an element was within those of every round.
};

/// Clips by whole passes over `x`, so that a sample need not fit in memory. `bounds_of` gets the
/// mask of what is still kept.
Clipped clip_by_passes(const NodePtr& x, const NodePtr& candidates, Index most_rounds,
                       const std::function<Bounds(const NodePtr& kept)>& bounds_of,
                       bool ignores_nan = false) {
  Clipped result{{}, candidates};
  Bounds narrowest;
  for (Index round = 0, count = -1; round < most_rounds; ++round) {
    const Index left = read_index(reduce_sum(result.kept, {}));
    if (std::exchange(count, left) == left) break;
    result.last = bounds_of(result.kept);
    exec::compute(std::array{result.last.low, result.last.high});
    const Bounds next = ignores_nan ? result.last.without_nan() : result.last;
    narrowest = round == 0 ? next
                           : Bounds{each("maximum", narrowest.low, next.low),
                                    each("minimum", narrowest.high, next.high)};
    exec::compute(std::array{narrowest.low, narrowest.high});
    result.kept = candidates & narrowest.contain(x);
  }
  return result;
}

Value sigmaclip(const Arguments& given) {
  const NodePtr x = flattened(real_argument(given));
  const DType dtype = inexact_dtype(x->dtype());
  const double low = given.real("low");
  const double high = given.real("high");
  const NodePtr candidates =
      omits_nan(given, x) ? ~is_nan(x) : full({DType::boolean, x->shape()}, true);
  const Clipped clipped = clip_by_passes(x, candidates, unlimited_rounds, [&](const NodePtr& kept) {
    const NodePtr mean = reduce_mean(in_double_precision(x), {.where = kept});
    const NodePtr deviation = reduce_std(in_double_precision(x), {.where = kept});
    return Bounds{cast(mean - low * deviation, dtype), cast(mean + high * deviation, dtype)};
  });
  return named_tuple({"clipped lower upper", "SigmaclipResult"},
                     {selected(x, clipped.kept), clipped.last.low, clipped.last.high});
}

Clipping clipping_options(const Arguments& given) {
  const auto width = [&](std::string_view side) {
    const double own = given.optional(side, to_real).value_or(0);
    return own != 0 ? own : given.real("sigma");
  };
  const auto is_second = [&](std::string_view parameter, std::string_view choices) {
    return given[parameter].is<std::string>() && given.choice(parameter, choices) == 1;
  };
  const double rounds = given.optional("maxiters", to_real).value_or(0);
  if (!(rounds >= 0)) throw given.error("maxiters", "maxiters cannot be negative");
  const Clipping clipping{
      width("sigma_lower"), width("sigma_upper"),
      rounds == 0 || rounds > 1e18 ? unlimited_rounds : static_cast<Index>(std::ceil(rounds)),
      is_second("cenfunc", "median mean"), is_second("stdfunc", "std mad_std")};
  if (!(clipping.below >= 0 && clipping.above >= 0))
    throw given.error("sigma", "the number of standard deviations cannot be negative or NaN");
  return clipping;
}

/// One round's bounds for rows of float64, with length 1 on the last axis.
Bounds bounds_of_round(const Arguments& given, const Clipping& clipping, const NodePtr& rows,
                       const NodePtr& kept) {
  const NodePtr masked = where(kept, rows, not_a_number);
  const auto of_rows = [](std::string_view name, const NodePtr& values) {
    return expand_dims(to_array(call(name, {values, integer(-1)})), -1);
  };
  // As in astropy, a function of the program's meets NaNs only if there is an axis.
  const auto by_function = [&](std::string_view parameter) {
    const Value result =
        given.has("axis")
            ? call_value(given[parameter], {{{}, masked}, {"axis", integer(-1)}})
            : call_value(given[parameter], {{{}, selected(rows, kept)}, {"axis", None{}}});
    return expand_dims(broadcast_to(to_array(result, DType::float64), without_last(rows->shape())),
                       -1);
  };
  const NodePtr median = of_rows("nanmedian", masked);
  const NodePtr centre = !given["cenfunc"].is<std::string>() ? by_function("cenfunc")
                         : clipping.centres_on_mean          ? of_rows("nanmean", masked)
                                                             : median;
  const NodePtr spread = !given["stdfunc"].is<std::string>() ? by_function("stdfunc")
                         : clipping.spreads_by_mad
                             ? of_rows("nanmedian", each("absolute", masked - median)) / normal_mad
                             : of_rows("nanstd", masked);
  return {centre - clipping.below * spread, centre + clipping.above * spread};
}

Value sigma_clip(const Arguments& given) {
  // Longer samples are not sorted. This is a constant, so that the budget cannot change a bit.
  constexpr Index longest_sorted_sample = Index{1} << 17;
  const NodePtr array = real_argument(given);
  const Clipping clipping = clipping_options(given);
  if (given.flag("grow"))
    throw given.error("grow", "grow is not supported")
        .hint("widen isnan of the result with ndimage.binary_dilation")
        .uncatchable();
  if (!given.flag("copy"))
    throw given.error("copy", "sigma_clip cannot change its argument").uncatchable();

  const NodePtr x = cast(array, promote(array->dtype(), DType::float32));
  Axes axes = given.axes(x);
  std::ranges::sort(axes);
  const NodePtr rows = merge_last(x, axes);
  const bool has_function =
      !given["cenfunc"].is<std::string>() || !given["stdfunc"].is<std::string>();
  const bool gives_survivors = !given.has("axis") && !given.flag("masked");
  Clipped clipped;
  if (has_function || gives_survivors || rows->length(-1) > longest_sorted_sample ||
      rows->size() == 0) {
    clipped = clip_by_passes(
        rows, each("isfinite", rows), clipping.most_rounds,
        [&](const NodePtr& kept) {
          return bounds_of_round(given, clipping, in_double_precision(rows), kept);
        },
        given.has("axis"));
  } else {
    const NodePtr both = clipping_bounds(rows, clipping);
    clipped.last = {slice_along(both, -1, 0, 1), slice_along(both, -1, 1, 2)};
  }

  Shape shape = x->shape();
  for (const int axis : axes) shape[axis] = 1;
  const Bounds bounds{reshape(clipped.last.low, shape), reshape(clipped.last.high, shape)};
  NodePtr is_clipped = ~each("isfinite", x) | less(x, bounds.low) | less(bounds.high, x);
  // In this one case astropy never takes a value back, though a later round's bounds contain it.
  const bool accumulates = has_function && given.has("axis");
  if (accumulates) {
    Axes order = other_axes(axes, x->ndim());
    order.insert(order.end(), axes.begin(), axes.end());
    std::vector<Index> inverse(order.size());
    for (Index place = 0; place < x->ndim(); ++place) inverse[order[place]] = place;
    is_clipped = transpose(reshape(~clipped.kept, permuted(x->shape(), order)), inverse);
  }
  const NodePtr result = gives_survivors
                             ? selected(array, clipped.kept)
                             : cast(where(is_clipped, not_a_number, x),
                                    is_inexact(array->dtype()) ? array->dtype() : x->dtype());
  if (!given.flag("return_bounds")) return result;
  if (!accumulates) shape = without_last(rows->shape());
  return tuple_of({result, reshape(bounds.low, shape), reshape(bounds.high, shape)});
}

}  // namespace

Builtins clipping_functions() {
  return {
      {"sigma_clip stats.sigma_clip",
       "data, sigma=3.0, sigma_lower=None, sigma_upper=None, maxiters=5, cenfunc='median', "
       "stdfunc='std', axis=None, masked=True, return_bounds=False, copy=True, grow=False",
       "astropy's: NaN for values more than `sigma` standard deviations from the median of the "
       "values that are left.",
       "sigma_clip([1, 2, 3, 2, 1, 50], 2)", sigma_clip, Method::accumulate,
       Traits{.keeps_quantity = always}},
      {"stats.sigmaclip", "a, low=4.0, high=4.0, *, nan_policy='propagate'",
       "The values that stay within so many standard deviations of their mean, and the two bounds.",
       "stats.sigmaclip([1, 2, 3, 2, 1, 50], 2, 2)", sigmaclip},
  };
}

}  // namespace ndc::library::stats
