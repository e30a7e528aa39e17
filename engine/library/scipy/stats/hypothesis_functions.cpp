#include "engine/graph/views.h"
#include "engine/interpreter/kinds/named.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/scipy/stats/results.h"
#include "engine/library/scipy/stats/samples.h"
#include "engine/library/table.h"

namespace ndc::library::stats {
namespace {

/// For a statistic with Student's t distribution, under the call's `alternative`.
NodePtr p_value(const Arguments& given, const NodePtr& t, const NodePtr& freedom) {
  if (given.has("method"))
    throw given.error("method", "resampling methods are not supported").uncatchable();
  switch (given.choice("alternative", "two-sided less greater")) {
    case 0: return 2 * each("stdtr", freedom, -each("absolute", t));
    case 1: return each("stdtr", freedom, t);
    default: return each("stdtr", freedom, -t);
  }
}

NodePtr p_value_of_correlation(const Arguments& given, const NodePtr& r, const NodePtr& count) {
  return p_value(given, r * each("sqrt", (count - 2) / ((1 - r) * (1 + r))), count - 2);
}

Value results(const Samples& samples, DType dtype, Fields fields, std::vector<NodePtr> statistics) {
  std::vector<Value> items;
  for (const NodePtr& statistic : broadcast_together(std::move(statistics)))
    items.emplace_back(samples.shaped(cast(statistic, dtype)));
  return named_tuple(fields, std::move(items));
}

Samples paired_samples(const Arguments& given, std::string_view second) {
  const NodePtr x = real_argument(given);
  NodePtr y = real_argument(given, second);
  if (!given.has("axis") && x->size() == y->size()) y = reshape(y, x->shape());
  Samples samples(given, {x, y});
  const Shape lengths = permuted(samples.array()->shape(), samples.axes());
  for (const NodePtr& array : {x, y}) {
    if (permuted(with_ndim(array, samples.array()->ndim())->shape(), samples.axes()) != lengths)
      throw given.error(second, "samples of shapes {} and {} do not pair up along the axis",
                        x->shape(), y->shape());
  }
  return samples;
}

/// NaN if either sample is constant.
NodePtr correlation(const Samples& samples) {
  // Scaled by the range, no square overflows, and a constant sample gives 0 / 0.
  const auto scaled = [&](const NodePtr& x) { return (x - samples.mean(x)) / samples.range(x); };
  const NodePtr x = scaled(samples.values(0));
  const NodePtr y = scaled(samples.values(1));
  return clipped(samples.sum(x * y) / each("sqrt", samples.sum(x * x) * samples.sum(y * y)), -1, 1);
}

Value pearsonr(const Arguments& given) {
  const Samples samples = paired_samples(given, "y");
  const Index length = samples.rows()->length(-1);
  if (length < 2) throw Error("a correlation needs at least 2 pairs of values");
  const NodePtr r = length == 2 ? each("rint", correlation(samples)) : correlation(samples);
  return results(
      samples, samples.dtype(), {"statistic pvalue", "PearsonRResult"},
      {r, length == 2 ? each("absolute", r) : p_value_of_correlation(given, r, samples.count())});
}

/// A row for each of the variables of `spearmanr`.
NodePtr variables_in(const Arguments& given) {
  std::vector<NodePtr> parts;
  for (const std::string_view name : {"a", "b"}) {
    if (!given.has(name)) continue;
    const NodePtr part = in_double_precision(real_argument(given, name));
    if (!given.has("axis") || given.array_of_ndim(name, 0, 2)->ndim() < 2) {
      if (given.has("axis")) normalize_axis(given.index("axis"), 2);
      parts.push_back(with_ndim(flattened(part), 2));
    } else {
      parts.push_back(move_axis(part, given.axis(part), 1));
    }
  }
  if (parts.empty() || parts.front()->length(1) != parts.back()->length(1))
    throw given.error("b", "a and b must have the same number of observations");
  NodePtr variables = concatenate(std::move(parts), 0);
  if (variables->length(0) < 2) throw Error("a correlation needs at least 2 variables");
  return variables;
}

Value spearmanr(const Arguments& given) {
  const NodePtr variables = variables_in(given);
  const bool is_one_pair = variables->length(0) == 2;
  NodePtr x = is_one_pair ? subscript_axis(variables, 0, 0) : expand_dims(variables, 1);
  NodePtr y = is_one_pair ? subscript_axis(variables, 0, 1) : expand_dims(variables, 0);
  NodePtr count = constant(Int128{variables->length(1)}, DType::float64);
  const bool omits = omits_nan(given, variables);
  if (omits) {
    // Each pair of variables is ranked on the observations that both have.
    const NodePtr is_gap = is_nan(x) | is_nan(y);
    x = where(is_gap, not_a_number, x);
    y = where(is_gap, not_a_number, y);
    count = in_double_precision(reduce_sum(~is_gap, along(-1)));
  }
  const auto centred_ranks = [&](const NodePtr& rows) {
    const NodePtr ranks =
        ranks_in_rows(rows, Ties::average, omits) - expand_dims(count + 1, -1) / 2;
    return omits ? where(is_nan(ranks), 0, ranks) : ranks;
  };
  x = centred_ranks(x);
  y = omits || is_one_pair ? centred_ranks(y) : swap_axes(x, 0, 1);
  const auto dot = [](const NodePtr& u, const NodePtr& v) { return reduce_sum(u * v, along(-1)); };
  const NodePtr r = clipped(dot(x, y) / each("sqrt", dot(x, x) * dot(y, y)), -1, 1);
  return named_tuple({"statistic pvalue", "SignificanceResult"},
                     {r, p_value_of_correlation(given, r, count)});
}

Axes free_among_variables(const Arguments& given, std::size_t operand, int ndim) {
  if (ndim != 2 || !given.has("axis")) return {};
  const Value axis = with_axis_numbers(given["axis"], axes_in(given[operand == 0 ? "a" : "b"]));
  return {1 - normalize_axis(to_index(axis), 2)};
}

Value linregress(const Arguments& given) {
  const Samples samples = paired_samples(given, "y");
  const NodePtr x_mean = samples.mean(samples.values(0));
  const NodePtr y_mean = samples.mean(samples.values(1));
  const NodePtr x = samples.values(0) - x_mean;
  const NodePtr y = samples.values(1) - y_mean;
  const NodePtr xx = samples.mean(x * x);
  const NodePtr yy = samples.mean(y * y);
  const NodePtr xy = samples.mean(x * y);
  const NodePtr r = clipped(xy / each("sqrt", xx * yy), -1, 1);
  const NodePtr slope = xy / xx;
  const NodePtr error = each("sqrt", (1 - r) * (1 + r) * yy / xx / (samples.count() - 2));
  return results(
      samples, samples.dtype(),
      {"slope intercept rvalue pvalue stderr intercept_stderr", "LinregressResult"},
      {slope, y_mean - slope * x_mean, r, p_value_of_correlation(given, r, samples.count()), error,
       error * each("sqrt", xx + x_mean * x_mean)});
}

/// What a t-test needs of a sample.
struct Moments {
  NodePtr count;
  NodePtr mean;
  NodePtr squares;  ///< The sum of the squared deviations.

  NodePtr variance_of_mean() const { return squares / ((count - 1) * count); }
};

Moments moments_of(const Samples& samples, const NodePtr& values) {
  return {samples.count(), samples.mean(values), samples.variance(values, 0) * samples.count()};
}

Value t_test(const Arguments& given, const Samples& samples, DType dtype, const NodePtr& difference,
             const NodePtr& variance, const NodePtr& freedom) {
  const NodePtr t = difference / each("sqrt", variance);
  return results(samples, dtype, {"statistic pvalue df", "TtestResult"},
                 {t, p_value(given, t, freedom), where(is_nan(difference), not_a_number, freedom)});
}

Value ttest_ind(const Arguments& given) {
  const double trim = given.real("trim");
  if (!(trim >= 0 && trim < 0.5)) throw given.error("trim", "trim must be from 0 to below 0.5");
  const NodePtr first = real_argument(given);
  const NodePtr second = real_argument(given, "b");
  const auto samples_of = [&](const NodePtr& array) {
    return Samples(given, {with_ndim(array, std::max(first->ndim(), second->ndim()))});
  };
  const auto moments = [&](const Samples& samples) -> Moments {
    if (trim == 0) return moments_of(samples, samples.values());
    const TrimmedSamples trimmed(samples, trim);
    return {trimmed.count, trimmed.mean, trimmed.winsorized_squares};
  };
  const Samples samples = samples_of(first);
  const Moments a = moments(samples);
  const Moments b = moments(samples_of(second));
  NodePtr freedom = a.count + b.count - 2;
  NodePtr variance = (a.squares + b.squares) / freedom * (1 / a.count + 1 / b.count);
  if (!given.flag("equal_var")) {
    variance = a.variance_of_mean() + b.variance_of_mean();
    const auto term = [&](const Moments& own) {
      return each("square", own.variance_of_mean() / variance) / (own.count - 1);
    };
    // Welch and Satterthwaite's estimate is 0 / 0 for constant samples, where any number will do.
    const NodePtr estimate = 1 / (term(a) + term(b));
    freedom = where(is_nan(estimate), 1, estimate);
  }
  return t_test(given, samples, inexact_dtype(promote(first->dtype(), second->dtype())),
                a.mean - b.mean, variance, freedom);
}

Value ttest_1samp(const Arguments& given) {
  const Samples samples(given);
  const Moments a = moments_of(samples, samples.values());
  const NodePtr expected = with_ndim(real_argument(given, "popmean"), a.mean->ndim());
  if (expected->ndim() > a.mean->ndim() ||
      element_count(permuted(expected->shape(), samples.axes())) != 1)
    throw given.error("popmean", "popmean must have length 1 along the axis");
  return t_test(given, samples, inexact_dtype(common_dtype({given["a"], given["popmean"]})),
                a.mean - expected, a.variance_of_mean(), a.count - 1);
}

Value ttest_rel(const Arguments& given) {
  const Samples samples = paired_samples(given, "b");
  const Moments change = moments_of(samples, samples.values(0) - samples.values(1));
  return t_test(given, samples, samples.dtype(), change.mean, change.variance_of_mean(),
                change.count - 1);
}

}  // namespace

Builtins hypothesis_functions() {
  return {
      with_extra_fields(
          {"stats.pearsonr", "x, y:aligned, *, alternative='two-sided', method=None, axis=0",
           "Pearson's correlation and its p-value.",
           "stats.pearsonr([1, 2, 3, 4], [2, 1, 5, 7]).statistic", pearsonr, Method::reduce},
          2),
      with_extra_fields(
          {"stats.spearmanr",
           "a:paired, b:paired=None, axis=0, nan_policy='propagate', alternative='two-sided'",
           "The correlation of ranks and its p-value. More than two variables give matrices.",
           "stats.spearmanr([1, 2, 3, 4], [2, 1, 5, 7]).statistic", spearmanr, Method::opaque,
           Traits{.free_axes = free_among_variables}},
          2),
      with_extra_fields(
          {"stats.linregress",
           "x, y:aligned, alternative='two-sided', *, axis=0, nan_policy='propagate', "
           "keepdims=False",
           "The line of least squares: slope, intercept, rvalue, pvalue, stderr and "
           "intercept_stderr.",
           "stats.linregress([1, 2, 3, 4], [2, 1, 5, 7]).slope", linregress, Method::reduce},
          5),
      with_extra_fields(
          {"stats.ttest_ind",
           "a, b:slices, *, axis=0, equal_var=True, nan_policy='propagate', "
           "alternative='two-sided', "
           "trim=0, method=None, keepdims=False",
           "Student's, Welch's or Yuen's test of whether two samples have the same mean.",
           "stats.ttest_ind([1, 2, 3], [3, 5, 6, 8]).pvalue", ttest_ind, Method::reduce},
          2),
      with_extra_fields({"stats.ttest_1samp",
                         "a, popmean:aligned, axis=0, nan_policy='propagate', "
                         "alternative='two-sided', *, keepdims=False",
                         "The t-test of whether a sample has that mean.",
                         "stats.ttest_1samp([3, 5, 6, 8], 2).pvalue", ttest_1samp, Method::reduce},
                        2),
      with_extra_fields({"stats.ttest_rel",
                         "a, b:aligned, axis=0, nan_policy='propagate', alternative='two-sided', "
                         "*, keepdims=False",
                         "The t-test of whether pairs differ on average.",
                         "stats.ttest_rel([1, 2, 3], [3, 5, 5]).pvalue", ttest_rel, Method::reduce},
                        2),
  };
}

}  // namespace ndc::library::stats
