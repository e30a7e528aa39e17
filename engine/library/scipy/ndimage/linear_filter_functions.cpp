#include <cmath>
#include <numeric>

#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/scipy/ndimage/arguments.h"
#include "engine/library/table.h"

// As in SciPy, a filter that works axis by axis casts to the result's dtype after each.

namespace ndc::library::ndimage {
namespace {

using Weights = std::vector<double>;

Window with_fill(Window window, double fill) {
  window.fill = fill;
  return window;
}

template <bool Convolves>
Value correlation(const Arguments& given) {
  const NodePtr input = numbers_argument(given);
  const Axes axes = chosen_axes(given, input);
  const NodePtr weights = over_axes(given, "weights", given.array("weights"), axes, input->ndim());
  const bool is_along_one = given.has("axis");
  Window window = window_of(given, weights->shape(), axes);
  if (Convolves) window = reversed_window(window);
  const auto correlated = [&](const NodePtr& array, const NodePtr& real_weights) {
    Weights taps = read_window(real_weights);
    if (Convolves) std::ranges::reverse(taps);
    return filtered_by_parts(given, array, [&](const NodePtr& part, double fill, DType result) {
      return (is_along_one ? weighted_sums_along : weighted_sums)(part, with_fill(window, fill),
                                                                  taps, result);
    });
  };
  if (!is_complex(weights->dtype())) return written_to_output(given, correlated(input, weights));
  const NodePtr complex = cast(input, promote(input->dtype(), DType::complex64));
  return written_to_output(given, correlated(complex, each("real", weights)) +
                                      correlated(complex, each("imag", weights)) *
                                          Number(ComplexNumber{0, Convolves ? 1 : -1}));
}

/// NumPy's order of adding. With any other, a flat area of integers could come out one lower or
/// higher than SciPy's.
double pairwise_sum(std::span<const double> terms) {
  if (terms.size() > 128) {
    const std::size_t half = terms.size() / 16 * 8;
    return pairwise_sum(terms.first(half)) + pairwise_sum(terms.subspan(half));
  }
  std::array<double, 8> lane{};
  const std::span<const double> rest = terms.last(terms.size() % 8);
  for (std::size_t index = 0; index < terms.size() - rest.size(); ++index)
    lane[index % 8] += terms[index];
  return std::accumulate(
      rest.begin(), rest.end(),
      ((lane[0] + lane[1]) + (lane[2] + lane[3])) + ((lane[4] + lane[5]) + (lane[6] + lane[7])));
}

/// A derivative of the Gaussian, reversed for correlating.
Weights gaussian_weights(double sigma, Index order, Index radius) {
  Weights weights;
  const double variance = sigma * sigma;
  for (Index x = radius; x >= -radius; --x)
    weights.push_back(std::exp(-0.5 / variance * static_cast<double>(x * x)));
  const double total = pairwise_sum(weights);
  // Each derivative is the Gaussian times a polynomial: q becomes q' - q * x / variance.
  std::vector<double> polynomial{1};
  for (Index degree = 1; degree <= order; ++degree) {
    std::vector<double> next(degree + 1);
    for (Index power = 0; power < degree; ++power) {
      next[power + 1] = polynomial[power] * (-1 / variance);
      if (power > 0) next[power - 1] += polynomial[power] * static_cast<double>(power);
    }
    polynomial = std::move(next);
  }
  for (Index index = 0; index < std::ssize(weights); ++index) {
    double factor = 0;
    for (Index power = 0; power <= order; ++power)
      factor += polynomial[power] * std::pow(radius - index, power);
    weights[index] = factor * (weights[index] / total);
  }
  return weights;
}

/// With a derivative of `orders` along each of the axes. `mode_number` chooses one of the modes for
/// all of them.
NodePtr smoothed(const Arguments& given, NodePtr array, const Axes& axes, const Shape& orders,
                 double fill, DType result, std::optional<std::size_t> mode_number = {}) {
  constexpr Index highest_order = 100;
  const std::vector<double> sigmas = per_axis(given, "sigma", axes.size(), to_real);
  const std::vector<Value> radii = values_per_axis(given, "radius", axes.size());
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const double sigma = sigmas[index];
    if (!(sigma >= 0) || (sigma == 0 && given.has("axis")))
      throw given.error("sigma", "sigma must be positive, but is {}", sigma);
    if (sigma <= 1e-15) continue;
    if (orders[index] < 0 || orders[index] > highest_order)
      throw given.error("order", "order must be from 0 to {}", highest_order);
    const double radius = radii[index].is<None>() ? std::trunc(given.real("truncate") * sigma + 0.5)
                                                  : static_cast<double>(to_index(radii[index]));
    if (radius < 0) throw Error("the radius of a Gaussian cannot be negative");
    require_window_size(2 * radius + 1);
    const Weights weights = gaussian_weights(sigma, orders[index], static_cast<Index>(radius));
    Window window = window_along(given, array->ndim(), axes, index, std::ssize(weights));
    if (mode_number)
      window.boundary = per_axis(given, "mode", axes.size(), to_boundary)[*mode_number];
    array = weighted_sums_along(array, with_fill(window, fill), weights, result);
  }
  return cast(array, result);
}

using AxisFilter = NodePtr (*)(const Arguments&, NodePtr, const Axes&, double fill, DType result);

template <AxisFilter Filter>
Value along_axes(const Arguments& given) {
  const NodePtr input = numbers_argument(given);
  const Axes axes = chosen_axes(given, input);
  return written_to_output(
      given, filtered_by_parts(given, input, [&](const NodePtr& part, double fill, DType result) {
        return cast(Filter(given, part, axes, fill, result), result);
      }));
}

NodePtr gaussian(const Arguments& given, NodePtr array, const Axes& axes, double fill,
                 DType result) {
  return smoothed(given, std::move(array), axes, per_axis(given, "order", axes.size(), to_index),
                  fill, result);
}

NodePtr uniform(const Arguments& given, NodePtr array, const Axes& axes, double fill,
                DType result) {
  const Shape sizes = per_axis(given, "size", axes.size(), to_index);
  for (std::size_t index = 0; index < axes.size(); ++index) {
    if (sizes[index] < (given.has("axis") ? 1 : 0))
      throw bad_argument(given, "size", "size must be positive, but is {}", sizes[index]);
    if (sizes[index] <= 1) continue;
    const Window window = window_along(given, array->ndim(), axes, index, sizes[index]);
    array = window_means(array, with_fill(window, fill), result);
  }
  return array;
}

NodePtr three_taps(const Arguments& given, const NodePtr& array, const Axes& axes,
                   std::size_t number, const Weights& weights, double fill, DType result) {
  return weighted_sums_along(
      array, with_fill(window_along(given, array->ndim(), axes, number, 3), fill), weights, result);
}

/// A difference along one axis, smoothed along the others with this weight in the middle.
template <int Middle>
NodePtr edges(const Arguments& given, NodePtr array, const Axes& axes, double fill, DType result) {
  const Axes all = c_order(array->ndim());
  array = three_taps(given, array, all, axes[0], {-1, 0, 1}, fill, result);
  for (const int axis : other_axes(axes, array->ndim()))
    array = three_taps(given, array, all, axis, {1, Middle, 1}, fill, result);
  return array;
}

/// The sum over the axes of a derivative of that order, or of its square for the first.
template <int Order>
NodePtr summed_derivatives(const Arguments& given, NodePtr array, const Axes& axes, double fill,
                           DType result) {
  if (axes.empty()) return array;
  NodePtr total;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const Shape orders = with_length(Shape(axes.size(), 0), static_cast<int>(index), Order);
    NodePtr term = given.has("sigma")
                       ? smoothed(given, array, axes, orders, fill, result, index)
                       : three_taps(given, array, axes, index, {1, -2, 1}, fill, result);
    if (Order == 1) term = term * term;
    total = total ? total + term : term;
  }
  return Order == 1 ? each("sqrt", total) : total;
}

/// A derivative has other units than its input.
bool takes_no_derivative(const Arguments& given) {
  return !given.has("order") || !to_truth(call("any", {given["order"]}));
}

Value gradient_magnitude(const Arguments& given) {
  real_input(given);
  return along_axes<summed_derivatives<1>>(given);
}

}  // namespace

Builtins linear_filter_functions() {
  constexpr std::string_view weights_over_axes =
      "input, weights:array, output:array=None, mode='reflect', cval=0.0, origin=0, *, "
      "axes:axis=None";
  constexpr std::string_view weights_along_axis =
      "input, weights:array, axis=-1, output:array=None, mode='reflect', cval=0.0, origin=0";
  constexpr std::string_view edge_filter =
      "input, axis=-1, output:array=None, mode='reflect', cval=0.0";
  constexpr std::string_view gaussian_derivatives =
      "input, sigma, output:array=None, mode='reflect', cval=0.0, *, axes:axis=None, truncate=4.0, "
      "radius=None";
  const Traits smoothing{.keeps_quantity = takes_no_derivative};
  return all_with(
      Method::accumulate,
      {
          {"ndimage.correlate", weights_over_axes,
           "Weighted sums of each element's neighbours. The modes for what lies beyond the edges "
           "are reflect, constant, nearest, mirror and wrap.",
           "ndimage.correlate([1, 2, 3], [1, 0, 10])", correlation<false>},
          {"ndimage.convolve", weights_over_axes, "The same with the weights reversed.",
           "ndimage.convolve([1, 2, 3], [1, 0, 10], mode='constant')", correlation<true>},
          {"ndimage.correlate1d", weights_along_axis, "`ndimage.correlate` along one axis.",
           "ndimage.correlate1d(eye(2), [1, 2], axis=0)", correlation<false>},
          {"ndimage.convolve1d", weights_along_axis, "`ndimage.convolve` along one axis.",
           "ndimage.convolve1d(eye(2), [1, 2])", correlation<true>},
          {"ndimage.gaussian_filter",
           "input, sigma, order=0, output:array=None, mode='reflect', cval=0.0, truncate=4.0, *, "
           "radius=None, axes:axis=None",
           "Smooths with a Gaussian, or with its derivative of that `order`. A sigma of 0 leaves "
           "an axis alone.",
           "ndimage.gaussian_filter([0., 0, 9, 0, 0], 1)",
           along_axes<gaussian>,
           {},
           smoothing},
          {"ndimage.gaussian_filter1d",
           "input, sigma, axis=-1, order=0, output:array=None, mode='reflect', cval=0.0, "
           "truncate=4.0, *, radius=None",
           "The same along one axis.",
           "ndimage.gaussian_filter1d([0., 1, 2], 1, order=1)",
           along_axes<gaussian>,
           {},
           smoothing},
          {"ndimage.uniform_filter",
           "input, size=3, output:array=None, mode='reflect', cval=0.0, origin=0, *, "
           "axes:axis=None",
           "The mean of a box around each element.",
           "ndimage.uniform_filter([0., 3, 0, 0])",
           along_axes<uniform>,
           {},
           smoothing},
          {"ndimage.uniform_filter1d",
           "input, size, axis=-1, output:array=None, mode='reflect', cval=0.0, origin=0",
           "The same along one axis.",
           "ndimage.uniform_filter1d([0., 4, 0], 2)",
           along_axes<uniform>,
           {},
           smoothing},
          {"ndimage.sobel", edge_filter,
           "Differences along an axis, smoothed by (1, 2, 1) along the others.",
           "ndimage.sobel([[0, 0, 1], [0, 0, 1]])", along_axes<edges<2>>},
          {"ndimage.prewitt", edge_filter, "The same, smoothed by (1, 1, 1).",
           "ndimage.prewitt([[0, 0, 1], [0, 0, 1]])", along_axes<edges<1>>},
          {"ndimage.laplace",
           "input, output:array=None, mode='reflect', cval=0.0, *, axes:axis=None",
           "The sum of the second differences along each axis.", "ndimage.laplace([0, 0, 1, 0])",
           along_axes<summed_derivatives<2>>},
          {"ndimage.gaussian_laplace", gaussian_derivatives,
           "The same from a Gaussian's second derivatives, which finds blobs.",
           "ndimage.gaussian_laplace([0., 1, 0], 1)", along_axes<summed_derivatives<2>>},
          {"ndimage.gaussian_gradient_magnitude", gaussian_derivatives,
           "The length of the gradient, from a Gaussian's first derivatives.",
           "ndimage.gaussian_gradient_magnitude([0., 1, 2], 1)", gradient_magnitude},
      });
}

}  // namespace ndc::library::ndimage
