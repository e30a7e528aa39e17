#include <algorithm>
#include <cmath>

#include "engine/algorithms/linalg/products.h"
#include "engine/algorithms/signal/fir_filter.h"
#include "engine/library/scipy/signal/common.h"

namespace ndc::library::signal {
namespace {

/// The least-squares polynomial through a window, in a time that runs from -1 to 1 so that the
/// problem is well conditioned.
class LocalFit {
 public:
  explicit LocalFit(const Arguments& given)
      : length_(positive_argument(given, "window_length")),
        degree_(given.count("polyorder")),
        derivative_(given.count("deriv")),
        spacing_(given.real("delta")) {
    if (degree_ >= length_)
      throw given.error("polyorder", "polyorder must be less than window_length");
    if (spacing_ == 0 && derivative_ > 0) throw given.error("delta", "delta cannot be zero");
    to_polynomial_ =
        array_from("linalg.pinv", {{{}, vandermonde(time_at(counting(length_)), degree_ + 1)}});
  }

  Index length() const { return length_; }
  double middle() const { return static_cast<double>(length_ - 1) / 2; }

  /// The weights of the window's samples in the derivative at one position.
  NodePtr weights_at(double position) const {
    return flattened(matmul(derivatives_at(full({DType::float64, {1}}, position)), to_polynomial_));
  }

  /// The derivative at each position, for each row.
  NodePtr fitted(const NodePtr& rows, const NodePtr& positions) const {
    return matmul(matmul(rows, transpose(to_polynomial_)), transpose(derivatives_at(positions)));
  }

 private:
  double unit() const { return std::max(middle(), 1.0); }
  NodePtr time_at(const NodePtr& positions) const { return (positions - middle()) / unit(); }

  /// Of each power of time, from the highest down.
  NodePtr derivatives_at(const NodePtr& positions) const {
    if (derivative_ > degree_) return zeros({DType::float64, {positions->size(), degree_ + 1}});
    const Index terms = degree_ + 1 - derivative_;
    const NodePtr powers = expand_dims(degree_ - counting(terms), 1);
    const NodePtr factors =
        reduce_prod((powers - counting(derivative_)) / (unit() * spacing_), along(1));
    return cut_or_padded(vandermonde(time_at(positions), terms) * factors, degree_ + 1);
  }

  Index length_;
  Index degree_;
  Index derivative_;
  double spacing_;
  NodePtr to_polynomial_;
};

Value savgol_coeffs(const Arguments& given) {
  const LocalFit fit(given);
  const double position = given.optional("pos", to_real).value_or(fit.middle());
  if (!(position >= 0 && position < static_cast<double>(fit.length())))
    throw given.error("pos", "pos must be inside the window");
  const NodePtr weights = fit.weights_at(position);
  return given.choice("use", "conv dot") == 0 ? reversed_along(weights, 0) : weights;
}

Value savgol_filter(const Arguments& given) {
  const LocalFit fit(given);
  const NodePtr x = numbers_argument(given, "x");
  if (is_complex(x->dtype()))
    throw given.error("x", "savgol_filter needs real numbers, but x is of {}", x->dtype());
  const int axis = given.axis(x);
  const Index window = fit.length();
  const Index half = window / 2;
  NodePtr rows = in_double_precision(swap_axes(x, axis, -1));
  const NodePtr weights = fit.weights_at(fit.middle());
  constexpr std::array pad_modes{"constant", "reflect", "edge", "wrap"};
  if (const std::size_t mode = given.choice("mode", "constant mirror nearest wrap interp");
      mode < pad_modes.size()) {
    if (x->size() > 0)
      rows = sliding_products(
          padded_rows(rows, window - 1 - half, half, pad_modes[mode], given["cval"]), weights);
  } else if (window > rows->length(-1)) {
    throw given.error("window_length",
                      "for mode='interp', window_length cannot be more than the {} of x",
                      counted(rows->length(-1), "sample"));
  } else {
    rows =
        concatenate({fit.fitted(slice_along(rows, -1, 0, window), counting(half)),
                     slice_along(sliding_products(rows, weights), -1, 1 - window % 2),
                     fit.fitted(slice_along(rows, -1, -window), counting(half) + (window - half))},
                    -1);
  }
  return cast(swap_axes(rows, axis, -1),
              x->dtype() == DType::float32 ? x->dtype() : DType::float64);
}

Value median_filtered(const Arguments& given, const NodePtr& x) {
  if (!is_integer(x->dtype()) && x->dtype() != DType::float32 && x->dtype() != DType::float64)
    throw Error("{} takes integers, float32 and float64, but this is of {}", given.function_name(),
                x->dtype());
  Shape size = given.optional("kernel_size", to_indices).value_or(Shape{3});
  if (!has_items(given["kernel_size"])) size.resize(x->ndim(), size[0]);
  if (std::ssize(size) != x->ndim() ||
      std::ranges::any_of(size, [](Index side) { return side % 2 != 1; }))
    throw given.error("kernel_size",
                      "kernel_size must be a positive odd number, or one for each axis");
  return array_from("ndimage.median_filter",
                    {{{}, x}, {{}, tuple_of_indices(size)}, {"mode", std::string("constant")}});
}

Value detrend(const Arguments& given) {
  const NodePtr x = numbers_argument(given, "data");
  const int axis = given.axis(x);
  if (given.choice("type", "linear l constant c") >= 2)
    return x - reduce_mean(x, along(axis, true));
  Shape breaks = followed_by(given.get("bp", to_many_indices), {0, x->length(axis)});
  std::ranges::sort(breaks);
  if (breaks.front() < 0 || breaks.back() > x->length(axis))
    throw given.error("bp", "each breakpoint must be from 0 to {}", x->length(axis));
  std::vector<NodePtr> pieces{in_double_precision(slice_along(x, axis, 0, 0))};
  for (std::size_t end = 1; end < breaks.size(); ++end) {
    if (breaks[end] > breaks[end - 1])
      pieces.push_back(without_trend(slice_along(x, axis, breaks[end - 1], breaks[end]), axis));
  }
  const bool is_single = real_part_of(x->dtype()) == DType::float32;
  const NodePtr result = concatenate(std::move(pieces), axis);
  return is_single ? cast(result, x->dtype()) : result;
}

}  // namespace

Builtins smoothing_functions() {
  return {
      {"signal.savgol_filter",
       "x, window_length, polyorder, deriv=0, delta=1.0, axis=-1, mode='interp', cval=0.0",
       "The Savitzky-Golay filter: a polynomial fitted around each sample, or its derivative. The "
       "modes are interp, mirror, nearest, constant and wrap.",
       "signal.savgol_filter([0, 3, 0, 3, 6], 3, 1).round(6)", savgol_filter, Method::accumulate},
      {"signal.savgol_coeffs", "window_length, polyorder, deriv=0, delta=1.0, pos=None, use='conv'",
       "Its weights, for a convolution or with `use='dot'` for a dot product.",
       "(signal.savgol_coeffs(5, 2) * 35).round(6)", savgol_coeffs},
      {"signal.medfilt", "volume, kernel_size=None",
       "The median around each element, with zeros beyond the edges.",
       "signal.medfilt([1, 9, 2, 3, 4])",
       [](const Arguments& given) { return median_filtered(given, with_ndim(given.array(), 1)); },
       Method::accumulate},
      {"signal.medfilt2d", "input, kernel_size=3", "The same for a matrix.",
       "signal.medfilt2d([[1, 9, 2, 3]], (1, 3))",
       [](const Arguments& given) { return median_filtered(given, given.array_of_ndim({}, 2, 2)); },
       Method::accumulate},
      {"signal.detrend", "data, axis=-1, type='linear', bp=0, overwrite_data=False",
       "Less its least-squares line between each two breakpoints `bp`, or with `type='constant'` "
       "its mean.",
       "signal.detrend([1, 5, 3])", detrend, Method::accumulate},
  };
}

}  // namespace ndc::library::signal
