#include "engine/library/scipy/stats/special_functions.h"

#include <cmath>
#include <numbers>

#include "engine/algorithms/statistics/softmax.h"
#include "engine/graph/views.h"
#include "engine/library/scipy/stats/samples.h"
#include "engine/library/table.h"

namespace ndc::library::stats {
namespace {

using Arrays = std::vector<NodePtr>;
using Formula = std::function<NodePtr(const Arrays&)>;

/// What the operands promote to. They are the parameters before `out`.
DType operand_dtype(const Arguments& given, const std::vector<std::string_view>& names) {
  std::vector<Value> values;
  for (const std::string_view name : names) {
    real_argument(given, name);
    values.push_back(given[name]);
  }
  return common_dtype(values);
}

// SciPy's ufuncs have a loop for float32 and one for float64, and most try them in that order.
DType narrowest_loop(DType dtype) {
  return can_cast(dtype, DType::float32) ? DType::float32 : DType::float64;
}
DType exact_loop(DType dtype) { return dtype == DType::float32 ? dtype : DType::float64; }

struct Precision {
  DType (*result)(DType) = narrowest_loop;
  bool needs_float64 = true;  ///< If not, the formula is as accurate in the result's dtype.
};
constexpr Precision native{.needs_float64 = false};

Builtin element_wise(Builtin row, const Formula& formula, Precision precision = {}) {
  row.method = Method::call;
  row.traits.keeps_names_in_python = true;
  row.run = [=](const Arguments& given) -> Value {
    std::vector<std::string_view> names = split_text(given.function().parameters, ", ");
    for (std::string_view& name : names) name = name.substr(0, name.find('='));
    std::erase(names, "out");
    const DType dtype = precision.result(operand_dtype(given, names));
    Arrays operands;
    for (const std::string_view name : names) {
      const NodePtr operand = cast(given.array(name), dtype);
      operands.push_back(precision.needs_float64 ? in_double_precision(operand) : operand);
    }
    return cast(formula(operands), dtype);
  };
  return row;
}

Formula ufunc(std::string_view name) {
  return [=](const Arrays& x) { return apply_ufunc(name, {x.begin(), x.end()}); };
}

Formula of_order(std::string_view name, double order) {
  return [=](const Arrays& x) { return each(name, order, x[0]); };
}

/// `x` times a function of `y`, but 0 wherever `x` is.
Formula scaled_by_first(std::string_view name) {
  return [=](const Arrays& x) {
    return where(equal(x[0], 0) & ~is_nan(x[1]), 0, x[0] * each(name, x[1]));
  };
}

NodePtr logit(const Arrays& x) {
  // Near a half the quotient is near 1, and its logarithm would lose digits.
  const NodePtr& p = x[0];
  return where(less(0.25, p), 2 * each("arctanh", 2 * p - 1), each("log", p / (1 - p)));
}

NodePtr normal_cdf(const NodePtr& z) { return each("erfc", z * (-std::numbers::sqrt2 / 2)) / 2; }

NodePtr normal_quantile(const NodePtr& p) {
  return 0 - std::numbers::sqrt2 * each("erfcinv", 2 * p);
}

NodePtr normal_log_density(const NodePtr& z) {
  return each("square", z) / -2 - std::log(2 * std::numbers::pi) / 2;
}

/// A method of `stats.norm`, whose formula gets the first argument, the location and the scale.
Builtin normal_method(Builtin row, NodePtr (*formula)(const Arrays&)) {
  row.method = Method::call;
  row.run = [=](const Arguments& given) -> Value {
    Arrays x;
    for (const std::string_view name : {"", "loc", "scale"})
      x.push_back(in_double_precision(real_argument(given, name)));
    return where(less(0, x[2]), formula(x), not_a_number);
  };
  return row;
}

NodePtr standardized(const Arrays& x) { return (x[0] - x[1]) / x[2]; }

/// An infinite maximum would turn every difference from it into NaN.
NodePtr finite_or_zero(const NodePtr& x) { return where(each("isfinite", x), x, 0); }

Value softmax(const Arguments& given, bool is_log) {
  const NodePtr array = real_argument(given);
  const NodePtr x = cast(array, each("exp", array)->dtype());
  ReduceOptions options = reduce_options(given);
  options.keepdims = true;
  // Shorter rows would not repay the calls for each, and longer ones would leave the cache.
  constexpr Index shortest_row = 128;
  constexpr Index longest_row = 16 * kibibyte;
  if (!is_log && computed_as(x->dtype()) == x->dtype() && x->ndim() > 0 &&
      reduced_axes(x->ndim(), options) == Axes{x->ndim() - 1} && x->length(-1) >= shortest_row &&
      x->length(-1) <= longest_row)
    return softmax_of_rows(x);
  const NodePtr top = reduce_max(x, options);
  const NodePtr shifted = x - (is_log ? finite_or_zero(top) : top);
  const NodePtr powers = each("exp", shifted);
  const NodePtr total = reduce_sum(powers, options);
  return is_log ? shifted - each("log", total) : powers / total;
}

Value logsumexp(const Arguments& given) {
  std::vector<std::string_view> names{"a"};
  if (given.has("b")) names.emplace_back("b");
  const DType dtype = inexact_dtype(operand_dtype(given, names));
  NodePtr x = with_ndim(cast(given.array(), dtype), 1);
  const NodePtr weights = given.has("b") ? cast(given.array("b"), dtype) : nullptr;
  if (weights) x = where(equal(weights, 0), -infinite, x);

  ReduceOptions options = reduce_options(given);
  const Shape shape = reduced_shape(x->shape(), options);
  options.keepdims = true;
  const NodePtr top =
      reduce_max(x, {.axes = options.axes, .keepdims = true, .initial = Number(-infinite)});
  const NodePtr shift = finite_or_zero(top);
  const NodePtr terms = weights ? weights * each("exp", x - shift) : each("exp", x - shift);
  // The largest terms are summed apart, so that a result near 0 keeps the digits of the others.
  const NodePtr largest = reduce_sum(where(equal(x, top), terms, 0), options);
  const NodePtr others = reduce_sum(where(equal(x, top), 0, terms), options);
  const NodePtr total = largest + others;
  const auto size = [](const NodePtr& value) { return each("absolute", value); };
  const NodePtr result = shift + where(less(size(others), size(largest)),
                                       each("log1p", others / largest) + each("log", size(largest)),
                                       each("log", size(total)));
  if (given.flag("return_sign"))
    return tuple_of({reshape(result, shape), reshape(each("sign", total), shape)});
  return reshape(where(less(total, 0), not_a_number, result), shape);
}

}  // namespace

NodePtr entropy_term(const NodePtr& x) {
  return where(less(x, 0), -infinite, where(equal(x, 0), 0, -x * each("log", x)));
}

NodePtr relative_entropy_term(const NodePtr& x, const NodePtr& y) {
  const NodePtr ratio = x / y;
  const NodePtr logarithm = where(less(0.5, ratio) & less(ratio, 2), each("log1p", (x - y) / y),
                                  where(less(1e-300, ratio) & less(ratio, infinite),
                                        each("log", ratio), each("log", x) - each("log", y)));
  const NodePtr at_edge = where(equal(x, 0) & less_equal(0, y), 0, infinite);
  return where((less(0, x) & less(0, y)) | is_nan(x) | is_nan(y), x * logarithm, at_edge);
}

Builtins special_functions() {
  constexpr std::string_view unary = "x, out=None";
  constexpr std::string_view binary = "x, y, out=None";
  constexpr std::string_view value = "x, loc=0, scale=1";
  constexpr std::string_view chance = "q, loc=0, scale=1";
  return {
      {"special.softmax", "x, axis=None", "`exp(x)` over its sum, without overflow.",
       "special.softmax([1000, 1001])",
       [](const Arguments& given) { return softmax(given, false); }, Method::accumulate},
      {"special.log_softmax", "x, axis=None", "The logarithm of `softmax`, without underflow.",
       "special.log_softmax([0, 1000])",
       [](const Arguments& given) { return softmax(given, true); }, Method::accumulate},
      {"special.logsumexp", "a, axis=None, b:aligned=None, keepdims=False, return_sign=False",
       "`log(sum(b * exp(a)))`, without overflow.", "special.logsumexp([1000, 1000])", logsumexp,
       Method::reduce},
      element_wise(
          {"special.expit",
           unary,
           "The logistic function, `1 / (1 + exp(-x))`.",
           "special.expit([0, 2])",
           {}},
          [](const Arrays& x) { return 1 / (1 + each("exp", -x[0])); }, native),
      element_wise(
          {"special.log_expit",
           unary,
           "`log(expit(x))`, without underflow.",
           "special.log_expit(-1000)",
           {}},
          [](const Arrays& x) { return -each("logaddexp", 0, -x[0]); }, native),
      element_wise({"special.logit", unary, "The inverse of `expit`.", "special.logit(0.75)", {}},
                   logit, {exact_loop, false}),
      element_wise({"special.xlogy",
                    binary,
                    "`x * log(y)`, and 0 where x is.",
                    "special.xlogy([0, 2], [0, 3])",
                    {}},
                   scaled_by_first("log"), native),
      element_wise({"special.xlog1py",
                    binary,
                    "`x * log1p(y)`, and 0 where x is.",
                    "special.xlog1py([0, 2], [-1, 3])",
                    {}},
                   scaled_by_first("log1p"), native),
      element_wise(
          {"special.entr", unary, "`-x * log(x)`, and 0 at 0.", "special.entr([0, 0.5])", {}},
          [](const Arrays& x) { return entropy_term(x[0]); }, native),
      element_wise({"special.rel_entr",
                    binary,
                    "`x * log(x / y)`, and 0 where x is.",
                    "special.rel_entr(0.5, 0.25)",
                    {}},
                   [](const Arrays& x) { return relative_entropy_term(x[0], x[1]); }),
      element_wise({"special.erf", unary, "`erf`, in float32 or float64.", "special.erf(1)", {}},
                   ufunc("erf"), native),
      element_wise({"special.erfc", unary, "`erfc`, in float32 or float64.", "special.erfc(1)", {}},
                   ufunc("erfc"), native),
      element_wise({"special.erfinv", unary, "The inverse of `erf`.", "special.erfinv(0.5)", {}},
                   ufunc("erfinv")),
      element_wise(
          {"special.erfcinv", unary, "The inverse of `erfc`.", "special.erfcinv(1e-20)", {}},
          ufunc("erfcinv")),
      element_wise(
          {"special.gamma", unary, "`gamma`, in float32 or float64.", "special.gamma(6)", {}},
          ufunc("gamma"), native),
      element_wise(
          {"special.gammaln", unary, "`lgamma`, in float32 or float64.", "special.gammaln(3)", {}},
          [](const Arrays& x) { return where(each("isinf", x[0]), x[0], each("lgamma", x[0])); },
          native),
      element_wise({"special.digamma special.psi",
                    unary,
                    "The derivative of `gammaln`.",
                    "special.digamma(1)",
                    {}},
                   ufunc("digamma")),
      element_wise({"special.gammainc",
                    "a, x, out=None",
                    "The regularised lower incomplete gamma function.",
                    "special.gammainc(2, 1)",
                    {}},
                   ufunc("gammainc")),
      element_wise({"special.gammaincc",
                    "a, x, out=None",
                    "`1 - gammainc(a, x)`, accurate for large x.",
                    "special.gammaincc(2, 50)",
                    {}},
                   ufunc("gammaincc")),
      element_wise({"special.betainc",
                    "a, b, x, out=None",
                    "The regularised incomplete beta function.",
                    "special.betainc(2, 3, 0.5)",
                    {}},
                   ufunc("betainc")),
      element_wise({"special.betaincc",
                    "a, b, x, out=None",
                    "`1 - betainc(a, b, x)`, accurate near 0.",
                    "special.betaincc(2, 3, 0.5)",
                    {}},
                   ufunc("betaincc")),
      element_wise({"special.jv special.jn",
                    "v, x, out=None",
                    "The Bessel function of the first kind and order v.",
                    "special.jv(2, 1.5)",
                    {}},
                   ufunc("jv")),
      element_wise({"special.j0", unary, "`jv(0, x)`.", "special.j0(1)", {}}, of_order("jv", 0)),
      element_wise({"special.j1", unary, "`jv(1, x)`.", "special.j1(1)", {}}, of_order("jv", 1)),
      element_wise({"special.yv",
                    "v, x, out=None",
                    "The Bessel function of the second kind and order v.",
                    "special.yv(2, 1.5)",
                    {}},
                   ufunc("yv")),
      element_wise({"special.y0", unary, "`yv(0, x)`.", "special.y0(1)", {}}, of_order("yv", 0)),
      element_wise({"special.y1", unary, "`yv(1, x)`.", "special.y1(1)", {}}, of_order("yv", 1)),
      element_wise({"special.stdtr",
                    "df, t, out=None",
                    "The distribution function of Student's t.",
                    "special.stdtr(5, 2)",
                    {}},
                   ufunc("stdtr")),
      element_wise({"special.ndtr",
                    unary,
                    "The standard normal distribution function.",
                    "special.ndtr(1.96)",
                    {}},
                   [](const Arrays& x) { return normal_cdf(x[0]); }),
      element_wise({"special.ndtri", unary, "The inverse of `ndtr`.", "special.ndtri(0.975)", {}},
                   [](const Arrays& x) { return normal_quantile(x[0]); }),
      normal_method(
          {"stats.norm.pdf",
           value,
           "The density of the normal distribution.",
           "stats.norm.pdf(0)",
           {}},
          [](const Arrays& x) { return each("exp", normal_log_density(standardized(x))) / x[2]; }),
      normal_method(
          {"stats.norm.logpdf",
           value,
           "The logarithm of the normal density.",
           "stats.norm.logpdf(100)",
           {}},
          [](const Arrays& x) { return normal_log_density(standardized(x)) - each("log", x[2]); }),
      normal_method({"stats.norm.cdf",
                     value,
                     "The chance that a normal value is below x.",
                     "stats.norm.cdf(12, 10, 2)",
                     {}},
                    [](const Arrays& x) { return normal_cdf(standardized(x)); }),
      normal_method({"stats.norm.sf",
                     value,
                     "The chance that a normal value is above x.",
                     "stats.norm.sf(5)",
                     {}},
                    [](const Arrays& x) { return normal_cdf(-standardized(x)); }),
      normal_method({"stats.norm.ppf",
                     chance,
                     "The inverse of `stats.norm.cdf`.",
                     "stats.norm.ppf(0.975)",
                     {}},
                    [](const Arrays& x) { return x[1] + normal_quantile(x[0]) * x[2]; }),
      normal_method({"stats.norm.isf",
                     chance,
                     "The inverse of `stats.norm.sf`.",
                     "stats.norm.isf(0.025)",
                     {}},
                    [](const Arrays& x) { return x[1] - normal_quantile(x[0]) * x[2]; }),
  };
}

}  // namespace ndc::library::stats
