#include <algorithm>
#include <cmath>
#include <random>

#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/products.h"
#include "engine/algorithms/random.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/parallel/scheduler.h"

namespace ndc::library {
namespace {

RandomSeed fresh_seed() {
  std::random_device device;
  return {parallel::broadcast_value("a random seed", std::uint64_t{device()} << 32 | device())};
}

RandomSeed seed_from(const Value& value) {
  if (value.is<None>()) return fresh_seed();
  const Index key = to_index(value);
  if (key < 0) throw Error("a seed cannot be negative, but is {}", key);
  return {static_cast<std::uint64_t>(key)};
}

/// For calls that name no seed.
RandomSeed& shared_seeds() {
  static RandomSeed seeds = fresh_seed();
  return seeds;
}

RandomSeed next_seed(const Arguments& given) {
  const auto* generator = given["seed"].as<BuiltinNamespace>();
  if (given.has("seed") && (generator == nullptr || !generator->seeds))
    return given.get("seed", seed_from);
  RandomSeed& seeds = generator != nullptr ? *generator->seeds : shared_seeds();
  return {seeds.key, seeds.draw++};
}

/// `size`, or else what the parameters broadcast to.
Shape shape_of_draw(const Arguments& given, const std::vector<NodePtr>& parameters = {}) {
  if (!given.has("size"))
    return parameters.empty()
               ? given.get("size", [&](const Value&) { return to_indices(tuple_of(given.rest())); })
               : broadcast_together(parameters)[0]->shape();
  const ArrayType type{DType::float64, given.get("size", to_indices)};
  type.validate();
  for (const NodePtr& parameter : parameters) broadcast_to(parameter, type.shape);
  return type.shape;
}

DType float_dtype(const Arguments& given) {
  const DType dtype = given.dtype().value_or(DType::float64);
  if (dtype != DType::float32 && dtype != DType::float64)
    throw given.error("dtype", "{} gives float32 or float64, not {}", given.function_name(), dtype);
  return dtype;
}

Value fractions(const Arguments& given) {
  const NodePtr values = random_fractions(shape_of_draw(given), next_seed(given));
  // Rounding to nearest could give 1.
  return float_dtype(given) == DType::float32
             ? cast(each("floor", values * 0x1p24) * 0x1p-24, DType::float32)
             : values;
}

Value standard_normals(const Arguments& given) {
  return cast(random_normals(shape_of_draw(given), next_seed(given)), float_dtype(given));
}

/// A parameter of a distribution, as float64.
NodePtr bounded(const Arguments& given, std::string_view name, double most = infinite) {
  NodePtr values = given.array(name, DType::float64);
  if (!exec::holds_anywhere(~(less_equal(0, values) & less_equal(values, most)))) return values;
  throw given.error(name, "{} must be from 0 to {}", name, most);
}

/// Counts beyond this would not be exact in float64.
constexpr double largest_count = 0x1p53;

Value poisson(const Arguments& given) {
  const NodePtr mean = bounded(given, "lam", largest_count);
  return random_poisson_counts(shape_of_draw(given, {mean}), mean, next_seed(given));
}

Value binomial(const Arguments& given) {
  const NodePtr trials = bounded(given, "n", largest_count);
  const NodePtr chance = bounded(given, "p", 1);
  return random_binomial_counts(shape_of_draw(given, {trials, chance}), trials, chance,
                                next_seed(given));
}

Value gamma_function(const Arguments& given) {
  const NodePtr order = bounded(given, "shape", largest_count);
  const NodePtr scale = bounded(given, "scale");
  return random_gammas(shape_of_draw(given, {order, scale}), order, scale, next_seed(given));
}

Value multivariate_normal(const Arguments& given) {
  const NodePtr mean = given.array_of_ndim("mean", 1, 1);
  const NodePtr covariance = given.array("cov", DType::float64);
  if (covariance->shape() != Shape(2, mean->size()))
    throw given.error("cov", "cov has shape {}, but the mean has {}", covariance->shape(),
                      counted(mean->size(), "element"));
  const std::vector<NodePtr> system = hermitian_eigensystem(covariance, true);
  const NodePtr factor = system[1] * each("sqrt", each("maximum", system[0], 0));
  if (exec::holds_anywhere(less(1e-8 * reduce_sum(each("absolute", system[0]), {}),
                                each("absolute", matmul(factor, transpose(factor)) - covariance))))
    throw given.error("cov", "cov is not symmetric and positive semidefinite");
  return mean +
         matmul(random_normals(followed_by(shape_of_draw(given), mean->shape()), next_seed(given)),
                transpose(factor));
}

Value uniform(const Arguments& given) {
  const NodePtr low = given.array("low", DType::float64);
  const NodePtr high = given.array("high", DType::float64);
  if (exec::holds_anywhere(~each("isfinite", high - low)))
    throw Error("the range from low to high is not finite");
  return low + (high - low) * random_fractions(shape_of_draw(given, {low, high}), next_seed(given));
}

NodePtr normal(const Arguments& given, std::string_view spread) {
  const NodePtr centre = given.array({}, DType::float64);
  const NodePtr scale = bounded(given, spread);
  return centre + scale * random_normals(shape_of_draw(given, {centre, scale}), next_seed(given));
}

Value exponential(const Arguments& given) {
  const NodePtr scale = bounded(given, "scale");
  return scale * random_exponentials(shape_of_draw(given, {scale}), next_seed(given));
}

/// A bound for `integers`, less `less_by`, as the dtype, in which it must fit.
NodePtr integer_bound(const Value& value, Int128 less_by, DType dtype) {
  const NodePtr array = to_array(value.is<Number>() ? Value(integer(0)) : value);
  if (is_inexact(common_dtype({value})))
    throw Error("the bounds of random integers must be integers");
  const auto fitting = [&](const Number& number) {
    const Int128 bound = integer_value(number) - less_by;
    if (dtype == DType::boolean && bound != 0 && bound != 1)
      throw Error("{} does not fit in bool", integer_text(bound));
    return constant(bound, dtype);
  };
  if (value.is<Number>()) return fitting(to_number(value));
  if (array->size() > 0) {
    const auto [low, high] = extremes_of(array);
    fitting(low);
    fitting(high);
  }
  return cast(cast(array, DType::uint64) - Number(less_by), dtype);
}

Value integers(const Arguments& given) {
  const DType dtype = given.dtype().value_or(DType::int64);
  if (is_inexact(dtype))
    throw given.error("dtype", "{} cannot give {}", given.function_name(), dtype);
  const CurrentSpan wraps_on_purpose({});
  const NodePtr low = integer_bound(given.has("high") ? given["low"] : integer(0), 0, dtype);
  const NodePtr last = integer_bound(given[given.has("high") ? "high" : "low"],
                                     given.flag("endpoint") ? 0 : 1, dtype);
  if (exec::holds_anywhere(less(last, low)))
    throw Error("there are no integers from low up to high");
  const NodePtr start = cast(low, DType::uint64);
  return cast(start + random_offsets(shape_of_draw(given, {low, last}),
                                     cast(last, DType::uint64) - start, next_seed(given)),
              dtype);
}

/// The first parameter, where a number n stands for `arange(n)`.
NodePtr population(const Arguments& given) {
  return has_items(given[{}]) ? given.array() : counting(given.count({}));
}

NodePtr permutation(const Arguments& given) {
  const NodePtr array = population(given);
  const int axis = given.axis(array);
  const NodePtr order = random_permutation(array->length(axis), next_seed(given));
  return has_items(given[{}]) ? gather(array, {{axis}, {order}, axis}) : order;
}

NodePtr weighted_positions(const Arguments& given, Index length, const Shape& shape) {
  const NodePtr chances = given.array("p", DType::float64);
  if (chances->shape() != Shape{length})
    throw given.error("p", "there are {} to choose from, but p has shape {}",
                      counted(length, "item"), chances->shape());
  if (exec::holds_anywhere(less(chances, 0)) ||
      !(std::fabs(to_real(reduce_sum(chances, {})) - 1) < 1e-6))
    throw given.error("p", "probabilities must add up to 1, with none negative");
  if (given.flag("replace")) {
    const NodePtr totals = accumulate(ufunc_named("add"), chances, 0, {});
    return insertion_points(totals / subscript(totals, {Index{-1}}),
                            random_fractions(shape, next_seed(given)), Side::right);
  }
  if (read_index(reduce_sum(less(0, chances), {})) < element_count(shape))
    throw given.error("p", "too few items have any chance of being chosen");
  // The first to arrive in a race with exponential waiting times.
  return reshape(
      largest(chances / random_exponentials({length}, next_seed(given)), element_count(shape))[1],
      shape);
}

Value choice(const Arguments& given) {
  const NodePtr array = population(given);
  const int axis = given.axis(array);
  const Index length = array->length(axis);
  const Shape shape = shape_of_draw(given);
  const Index count = element_count(shape);
  if (count > length && (length == 0 || !given.flag("replace")))
    throw Error("cannot choose {} from {}", counted(count, "different item"), length);
  const NodePtr positions =
      given.has("p") ? weighted_positions(given, length, shape)
      : given.flag("replace")
          ? cast(random_offsets(shape,
                                constant(Int128{std::max<Index>(length - 1, 0)}, DType::uint64),
                                next_seed(given)),
                 DType::int64)
          : reshape(slice_along(random_permutation(length, next_seed(given)), 0, 0, count), shape);
  return has_items(given[{}]) ? gather(array, {{axis}, {positions}, axis}) : positions;
}

Value without_seed(const Arguments& given) {
  const std::string_view own = given.function_name().substr(std::string_view("numpy.").size());
  if (!given.has("seed")) return call(own, {});
  throw Error("ndc has its own random numbers, so this seed would not give NumPy's")
      .hint(
          "for numbers that are as random and as repeatable, write {}({}), with no module before "
          "it",
          own, given.find("seed")->span.text())
      .uncatchable();
}

}  // namespace

Builtins random_functions() {
  return {
      {"random.uniform", "low=0.0, high:array=1.0, size=None, *, seed=None",
       "Floats from low up to high. One seed always gives the same ones, though not NumPy's.",
       "random.uniform(0, 10, 3, seed=1)", uniform},
      {"random.normal", "loc=0.0, scale:array=1.0, size=None, *, seed=None",
       "Normally distributed floats, with that mean and standard deviation.",
       "random.normal(size=3, seed=1)",
       [](const Arguments& given) { return normal(given, "scale"); }},
      {"random.lognormal", "mean=0.0, sigma:array=1.0, size=None, *, seed=None",
       "Floats whose logarithms are normally distributed.", "random.lognormal(size=2, seed=1)",
       [](const Arguments& given) { return each("exp", normal(given, "sigma")); }},
      {"random.multivariate_normal", "mean, cov:array, size=None, *, seed=None",
       "Normally distributed vectors, with that covariance.",
       "random.multivariate_normal([0, 0], eye(2), 5).shape", multivariate_normal},
      {"random.poisson", "lam=1.0, size=None, *, seed=None",
       "Counts of independent events, with that mean.", "random.poisson(4, 5, seed=1)", poisson},
      {"random.binomial", "n, p:array, size=None, *, seed=None",
       "Successes in n trials, each with the chance p.", "random.binomial(10, 0.5, 5, seed=1)",
       binomial},
      {"random.gamma", "shape, scale:array=1.0, size=None, *, seed=None",
       "Floats from a gamma distribution.", "random.gamma(2, size=2, seed=1)", gamma_function},
      {"random.exponential", "scale=1.0, size=None, *, seed=None",
       "Exponentially distributed floats, with that mean.", "random.exponential(size=2, seed=1)",
       exponential},
      {"random.integers random.randint",
       "low, high:array=None, size=None, dtype=int64, endpoint=False, *, seed=None",
       "Integers from low up to high, or from 0 up to a lone bound.",
       "random.integers(1, 7, 5, seed=1)", integers},
      {"random.random random.random_sample", "size=None, dtype=float64, *, seed=None",
       "Floats from 0 up to 1.", "random.random(2, seed=1)", fractions},
      {"random.rand", "*shape, seed=None", "`random.random`, with the lengths one by one.",
       "random.rand(2, 3).shape", fractions},
      {"random.standard_normal", "size=None, dtype=float64, *, seed=None",
       "Normally distributed floats, with mean 0 and standard deviation 1.",
       "random.standard_normal(2, seed=1)", standard_normals},
      {"random.randn", "*shape, seed=None",
       "`random.standard_normal`, with the lengths one by one.", "random.randn(2, 3).shape",
       standard_normals},
      {"random.permutation", "x, axis=0, *, size=None, seed=None",
       "An array's slices, or `arange(x)`, in a random order. `size` keeps only that many.",
       "random.permutation(5, seed=1)",
       [](const Arguments& given) {
         const NodePtr all = permutation(given);
         if (given.has("size") && given.count("size") > all->length(given.axis(all)))
           throw given.error("size", "size is {}, but there are only {}", given.count("size"),
                             counted(all->length(given.axis(all)), "item"));
         return slice_along(all, given.axis(all), 0, given.optional("size", to_index));
       },
       Method::transform},
      {"random.shuffle", "x, axis=0, *, seed=None",
       "Puts an array's slices in a random order, and rebinds it.",
       "a = arange(5); random.shuffle(a, seed=1); a",
       [](const Arguments& given) {
         given.array_of_ndim({}, 1);
         return given.change_first(permutation(given));
       }},
      {"random.choice", "a, size=None, replace=True, p:array=None, axis=0, *, seed=None",
       "Slices drawn from an array or from `arange(a)`, with probabilities `p`.",
       "random.choice([10, 20, 30], 4, seed=1)", choice},
      {"random.default_rng random.RandomState", "seed=None",
       "A generator: its methods are these functions, and each call takes its next seed.",
       "rng = random.default_rng(1); rng.integers(10, size=3), rng.integers(10, size=3)",
       [](const Arguments& given) {
         return BuiltinNamespace{"random.",
                                 std::make_shared<RandomSeed>(given.get("seed", seed_from))};
       }},
      {"random.seed", "seed=None", "Fixes what later calls give when they name no seed.",
       "random.seed(1); random.integers(10, size=3)",
       [](const Arguments& given) {
         shared_seeds() = given.get("seed", seed_from);
         return None{};
       }},
      {"numpy.random.default_rng numpy.random.RandomState numpy.random.seed", "seed=None",
       "Those after an import of NumPy. A seed is an error there, since it would promise NumPy's "
       "numbers.",
       "import numpy as np; np.random.default_rng().random(2).shape", without_seed},
  };
}

}  // namespace ndc::library
