#include <cmath>

#include "engine/algorithms/statistics/clipping.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/numpy/matrices.h"
#include "engine/library/scipy/stats/samples.h"
#include "engine/library/scipy/stats/special_functions.h"
#include "engine/library/table.h"

namespace ndc::library::stats {
namespace {

/// The standard deviation, but NaN where it is only the rounding error of a constant sample.
NodePtr true_deviation(const Samples& samples, const NodePtr& mean, const NodePtr& variance) {
  const NodePtr deviation = each("sqrt", variance);
  return where(less_equal(deviation, epsilon_of(samples.dtype()) * each("absolute", mean)),
               not_a_number, deviation);
}

Value zscore(const Arguments& given) {
  const Samples samples(given);
  const NodePtr x = samples.values();
  const NodePtr mean = samples.mean(x);
  const NodePtr deviation = true_deviation(samples, mean, samples.variance(x, given.real("ddof")));
  return reshape(cast((x - mean) / deviation, samples.dtype()), given.array()->shape());
}

/// The mean third or fourth power of the z-scores.
NodePtr standardized_moment(const Samples& samples, int order) {
  const NodePtr mean = samples.mean(samples.values());
  const NodePtr offsets = samples.values() - mean;
  const NodePtr squares = each("square", offsets);
  return samples.mean(squares * (order == 3 ? offsets : squares)) /
         each("power", true_deviation(samples, mean, samples.mean(squares)), order);
}

Value skew(const Arguments& given) {
  const Samples samples(given);
  const NodePtr biased = standardized_moment(samples, 3);
  if (given.flag("bias")) return samples.result(biased);
  const NodePtr n = samples.count();
  return samples.result(where(less(2, n), each("sqrt", (n - 1) * n) / (n - 2) * biased, biased));
}

Value kurtosis(const Arguments& given) {
  const Samples samples(given);
  NodePtr excess = standardized_moment(samples, 4) - 3;
  if (!given.flag("bias")) {
    const NodePtr n = samples.count();
    excess = where(less(3, n), ((n + 1) * excess + 6) * (n - 1) / ((n - 2) * (n - 3)), excess);
  }
  return samples.result(given.flag("fisher") ? excess : excess + 3);
}

Value sem(const Arguments& given) {
  const Samples samples(given);
  const NodePtr n = samples.count();
  const NodePtr variance = samples.variance(samples.values(), given.real("ddof"));
  return samples.result(where(less(1, n), each("sqrt", variance / n), not_a_number));
}

/// The argument `scale`, where 'normal' stands for that value.
NodePtr scale_argument(const Arguments& given, double normal) {
  if (!given["scale"].is<std::string>()) return in_double_precision(real_argument(given, "scale"));
  given.choice("scale", "normal Normal NORMAL");
  return constant(normal, DType::float64);
}

Value iqr(const Arguments& given) {
  const Samples samples(given);
  const NodePtr percents = in_double_precision(real_argument(given, "rng"));
  if (percents->shape() != Shape{2})
    throw given.error("rng", "rng must be two percentiles").as(ExceptionClass::type_error);
  const NodePtr scale = scale_argument(given, 2 * normal_mad);
  const NodePtr rows = cast(samples.rows(), samples.dtype());
  const NodePtr ends = to_array(call(
      *find_function(samples.omits() || rows->size() == 0 ? "nanpercentile" : "percentile"),
      {{{}, rows}, {{}, percents}, {"axis", integer(-1)}, {"method", given["interpolation"]}}));
  const NodePtr width = each("absolute", subscript_axis(ends, 0, 1) - subscript_axis(ends, 0, 0));
  return cast(samples.shaped(samples.from_rows(width)) / scale, samples.dtype());
}

Value median_abs_deviation(const Arguments& given) {
  const Samples samples(given);
  const NodePtr rows = cast(samples.rows(), samples.dtype());
  const auto of_rows = [&](Value function, const NodePtr& values) {
    if (samples.omits()) {
      const auto* const builtin = function.as<const Builtin*>();
      const Builtin* skipping =
          builtin ? find_function(formatted("nan{}", (*builtin)->name)) : nullptr;
      if (skipping != nullptr) {
        function = skipping;
      } else if (exec::holds_anywhere(is_nan(values))) {
        throw given.error("center", "NaNs cannot be omitted for this center")
            .hint("use median or mean")
            .uncatchable();
      }
    }
    return to_array(call_value(function, {{{}, values}, {"axis", integer(-1)}}));
  };
  const Value median = find_function("median");
  const NodePtr centre = of_rows(given.has("center") ? given["center"] : median, rows);
  const NodePtr middle = of_rows(median, each("absolute", rows - expand_dims(centre, -1)));
  return cast(samples.shaped(samples.from_rows(middle)) / scale_argument(given, normal_mad),
              samples.dtype());
}

Value trim_mean(const Arguments& given) {
  const Samples samples(given);
  const double fraction = given.real("proportiontocut");
  const auto length = static_cast<double>(samples.rows()->length(-1));
  if (!(fraction >= 0 && 2 * std::floor(fraction * length) <= length))
    throw given.error("proportiontocut", "a fraction of {} cannot be cut from each end", fraction);
  return samples.result(TrimmedSamples(samples, fraction).mean);
}

Value entropy(const Arguments& given) {
  const double base = given.optional("base", to_real).value_or(std::exp(1.0));
  if (base <= 0) throw given.error("base", "the base must be positive");
  std::vector<NodePtr> arrays{real_argument(given)};
  if (given.has("qk")) arrays.push_back(real_argument(given, "qk"));
  const Samples samples(given, arrays);
  const auto probabilities = [&](std::size_t number) {
    return samples.values(number) / samples.sum(samples.values(number));
  };
  const NodePtr terms = given.has("qk") ? relative_entropy_term(probabilities(0), probabilities(1))
                                        : entropy_term(probabilities(0));
  return samples.result(samples.sum(terms) / std::log(base));
}

}  // namespace

Builtins descriptive_functions() {
  return {
      {"stats.zscore", "a, axis=0, ddof=0, nan_policy='propagate'",
       "How many standard deviations each value is above the mean.", "stats.zscore([1, 2, 6])",
       zscore, Method::accumulate},
      {"stats.skew", "a, axis=0, bias=True, nan_policy='propagate', *, keepdims=False",
       "The skewness.", "stats.skew([1, 2, 6])", skew, Method::reduce},
      {"stats.kurtosis",
       "a, axis=0, fisher=True, bias=True, nan_policy='propagate', *, keepdims=False",
       "The kurtosis, less 3 if `fisher`.", "stats.kurtosis([1, 2, 3, 9])", kurtosis,
       Method::reduce},
      {"stats.sem", "a, axis=0, ddof=1, nan_policy='propagate', *, keepdims=False",
       "The standard error of the mean.", "stats.sem([1, 2, 6])", sem, Method::reduce},
      {"stats.iqr",
       "x, axis=None, rng=(25,75), scale=1.0, nan_policy='propagate', interpolation='linear', "
       "keepdims=False",
       "The interquartile range.", "stats.iqr([1, 2, 3, 9])", iqr, Method::reduce},
      {"stats.median_abs_deviation",
       "x, axis=0, center=None, scale=1.0, nan_policy='propagate', *, keepdims=False",
       "The median distance from the median. `scale='normal'` makes it estimate the standard "
       "deviation.",
       "stats.median_abs_deviation([1, 2, 4, 99])", median_abs_deviation, Method::reduce},
      {"stats.trim_mean", "a, proportiontocut, axis=0, *, nan_policy='propagate', keepdims=False",
       "The mean without that fraction of the values at each end.",
       "stats.trim_mean([1, 2, 4, 99], 0.25)", trim_mean, Method::reduce},
      {"stats.entropy",
       "pk, qk:aligned=None, base=None, axis=0, *, nan_policy='propagate', keepdims=False",
       "Shannon's entropy, or with `qk` the Kullback-Leibler divergence.",
       "stats.entropy([1, 1, 2], base=2)", entropy, Method::reduce},
  };
}

}  // namespace ndc::library::stats
