#include <algorithm>
#include <cmath>

#include "engine/algorithms/signal/fft_convolution.h"
#include "engine/algorithms/signal/fir_filter.h"
#include "engine/exec/evaluate.h"
#include "engine/library/scipy/signal/common.h"

namespace ndc::library::signal {
namespace {

NodePtr flipped_everywhere(NodePtr array) {
  for (int axis = 0; axis < array->ndim(); ++axis) array = reversed_along(array, axis);
  return array;
}

/// Two arrays, and the part of their full convolution that the mode asks for.
class Convolution {
 public:
  Convolution(const Arguments& given, bool correlates)
      : given_(given),
        x_(numbers_argument(given, "in1")),
        weights_(numbers_argument(given, "in2")),
        mode_(static_cast<Overlapping>(given.choice("mode", "full same valid"))),
        correlates_(correlates) {
    if (x_->ndim() != weights_->ndim())
      throw Error("shapes {} and {} must have the same number of dimensions", x_->shape(),
                  weights_->shape());
    if (correlates) weights_ = flipped_everywhere(conjugated(weights_));
  }

  /// `convolve` and `correlate`.
  NodePtr by_method() {
    const std::size_t method = given_.choice("method", "auto direct fft");
    if (x_->ndim() == 0) return x_ * weights_;
    order_operands(c_order(x_->ndim()));
    if (method == 1 || (method == 0 && !(fft_is_faster() && fft_is_exact()))) return direct();
    const DType dtype = promote(x_->dtype(), weights_->dtype());
    const NodePtr result = by_fft();
    return is_integral(dtype) && is_inexact(result->dtype())
               ? cast(cast(each("rint", result), DType::int64), dtype, "convolve")
               : cast(result, dtype);
  }

  /// `fftconvolve`.
  NodePtr by_fft() {
    if (x_->ndim() == 0) return x_ * weights_;
    if (x_->size() == 0 || weights_->size() == 0) return zeros({DType::float64, {0}});
    Axes axes = given_.axes(x_, "axes");
    if (axes.empty()) throw given_.error("axes", "axes cannot be empty");
    // Along an axis of length 1, convolving is broadcasting.
    std::erase_if(axes,
                  [&](int axis) { return x_->length(axis) == 1 || weights_->length(axis) == 1; });
    for (const int axis : other_axes(axes, x_->ndim())) {
      if (x_->length(axis) != weights_->length(axis) &&
          std::min(x_->length(axis), weights_->length(axis)) > 1)
        throw Error("shapes {} and {} do not broadcast along axis {}", x_->shape(),
                    weights_->shape(), axis);
    }
    order_operands(axes);
    const DType dtype = promote(as_transformable(x_)->dtype(), as_transformable(weights_)->dtype());
    NodePtr result = axes.empty() ? x_ * weights_
                                  : fft_convolution(cast(x_, dtype), cast(weights_, dtype), axes);
    for (int axis = 0; axis < x_->ndim(); ++axis) {
      const Index whole = result->length(axis);
      const Index kept =
          contains(axes, axis) || mode_ == Overlapping::same ? length_along(axis) : whole;
      result = slice_along(result, axis, (whole - kept) / 2, (whole - kept) / 2 + kept);
    }
    return result;
  }

  /// `convolve2d` and `correlate2d`.
  NodePtr with_boundary() {
    given_.array_of_ndim("in1", 2, 2);
    const bool is_swapped = order_operands({0, 1});
    const DType dtype = promote(x_->dtype(), weights_->dtype());
    std::vector<Value> widths;
    for (const int axis : {0, 1}) {
      // Where the two margins differ, SciPy's `correlate2d` has the wider one at the end.
      const Index both = margins_along(axis);
      const Index before = correlates_ ? both / 2 : both - both / 2;
      widths.push_back(tuple_of_indices({before, both - before}));
    }
    constexpr std::array modes{"constant", "wrap", "symmetric"};
    const std::size_t boundary =
        given_.choice("boundary", "fill wrap symm pad circular symmetric") % 3;
    std::vector<Argument> padding{
        {{}, cast(x_, dtype)}, {{}, tuple_of(widths)}, {{}, std::string(modes[boundary])}};
    const NodePtr fill = numbers_argument(given_, "fillvalue");
    if (fill->size() != 1 || (is_complex(fill->dtype()) && !is_complex(dtype)))
      throw given_.error("fillvalue", "fillvalue must be one number that {} can hold", dtype);
    if (boundary == 0) padding.push_back({"constant_values", cast(fill, dtype)});
    const NodePtr result =
        sliding_products(array_from("pad", padding), flipped_everywhere(weights_));
    // SciPy conjugates whichever operand is smaller.
    return is_swapped && correlates_ ? conjugated(result) : result;
  }

 private:
  /// For the mode 'valid' it puts the larger operand first, and gives whether that was the second.
  bool order_operands(const Axes& axes) {
    if (x_->size() == 0 || weights_->size() == 0) throw Error("an empty array cannot be convolved");
    const auto covers = [&](const NodePtr& large, const NodePtr& small) {
      return std::ranges::all_of(
          axes, [&](int axis) { return large->length(axis) >= small->length(axis); });
    };
    if (mode_ != Overlapping::valid || covers(x_, weights_)) return false;
    if (!covers(weights_, x_))
      throw Error("for mode='valid', one of the shapes {} and {} must fit inside the other",
                  x_->shape(), weights_->shape());
    std::swap(x_, weights_);
    return true;
  }

  /// How many samples from beyond the two ends of `x` the result needs.
  Index margins_along(int axis) const {
    return (weights_->length(axis) - 1) * (mode_ == Overlapping::full   ? 2
                                           : mode_ == Overlapping::same ? 1
                                                                        : 0);
  }

  Index length_along(int axis) const {
    return x_->length(axis) + margins_along(axis) - (weights_->length(axis) - 1);
  }

  NodePtr direct() {
    if (mode_ == Overlapping::full && weights_->size() > x_->size()) std::swap(x_, weights_);
    if (x_->ndim() == 1 && weights_->size() <= x_->size()) return convolved(x_, weights_, mode_);
    NodePtr x = x_;
    for (int axis = 0; axis < x_->ndim(); ++axis)
      x = zero_padded(x, axis, ceil_div(margins_along(axis), 2), margins_along(axis) / 2);
    return sliding_products(x, flipped_everywhere(weights_));
  }

  /// By SciPy's model of its own times, in nanoseconds. The choice shows in how far a NaN spreads.
  bool fft_is_faster() const {
    struct Times {
      double fft_step;
      double product;
      double head_start;
    };
    // By mode.
    constexpr std::array<Times, 3> of_vectors{
        {{1.764907, 0.21414831, 1e6}, {3.2646654, 0.28478277, 1e6}, {1.89095737, 0.21364985, 1e6}}};
    constexpr std::array<Times, 3> of_others{
        {{1.99817, 16.6174, 1e5}, {2.04735, 15.5367, 1e5}, {1.85927, 21.1242, 1e5}}};
    constexpr Times of_longer_second_vector{3.21635404, 11.773253, 1e4};
    double points = 1;
    double outputs = 1;
    for (int axis = 0; axis < x_->ndim(); ++axis) {
      points *=
          static_cast<double>(x_->length(axis)) + static_cast<double>(weights_->length(axis) - 1);
      outputs *= static_cast<double>(length_along(axis));
    }
    const auto first = static_cast<double>(x_->size());
    const auto second = static_cast<double>(weights_->size());
    const bool is_vector = x_->ndim() == 1;
    const bool is_same = mode_ == Overlapping::same;
    Times times = (is_vector ? of_vectors : of_others)[static_cast<int>(mode_)];
    if (is_vector && is_same && second > first) times = of_longer_second_vector;
    double products = is_same || (is_vector && mode_ == Overlapping::full)
                          ? first * second
                          : std::min(first, second) * outputs;
    if (is_vector && is_same && second <= first) products -= std::floor(second * second / 4);
    return times.fft_step * 3 * points * std::log(points) + times.head_start <
           times.product * products;
  }

  /// Whether rounding gives integers back.
  bool fft_is_exact() const {
    if (x_->dtype() == DType::boolean && weights_->dtype() == DType::boolean) return false;
    if (!is_integer(x_->dtype()) && !is_integer(weights_->dtype())) return true;
    const auto largest = [](const NodePtr& array) {
      return reduce_max(each("absolute", in_double_precision(array)), {});
    };
    return exec::holds_anywhere(
        less(largest(x_) * largest(weights_) * std::min(x_->size(), weights_->size()), 0x1p52));
  }

  const Arguments& given_;
  NodePtr x_;
  NodePtr weights_;
  Overlapping mode_;
  bool correlates_;
};

auto convolving(NodePtr (Convolution::*how)(), bool correlates) {
  return [=](const Arguments& given) { return (Convolution(given, correlates).*how)(); };
}

Value correlation_lags(const Arguments& given) {
  const Index first = whole_argument(given, "in1_len");
  const Index second = whole_argument(given, "in2_len");
  const Index all = to_index(integer(Int128{first} + second - 1));
  const auto mode = static_cast<Overlapping>(given.choice("mode", "full same valid"));
  if (mode == Overlapping::full) return counting(all) + (1 - second);
  if (mode == Overlapping::same) return counting(first) + (1 - second + all / 2 - first / 2);
  return counting(std::abs(first - second) + 1) + std::min<Index>(first - second, 0);
}

}  // namespace

Builtins convolution_functions() {
  constexpr std::string_view any = "in1, in2:slices, mode='full', method='auto'";
  constexpr std::string_view images = "in1, in2:slices, mode='full', boundary='fill', fillvalue=0";
  return {
      {"signal.convolve", any,
       "The convolution along every axis. The modes are full, same and valid, and the methods "
       "auto, direct and fft.",
       "signal.convolve([1, 2, 3], [1, 1])", convolving(&Convolution::by_method, false),
       Method::accumulate},
      {"signal.correlate", any,
       "The cross-correlation: `signal.convolve` with `in2` reversed and conjugated.",
       "signal.correlate([1, 2, 3], [1, 10])", convolving(&Convolution::by_method, true),
       Method::accumulate},
      {"signal.fftconvolve signal.oaconvolve", "in1, in2:slices, mode='full', axes:axis=None",
       "The convolution along `axes`, by Fourier transforms.",
       "signal.fftconvolve([1, 2, 3], [1, 1]).round(6)", convolving(&Convolution::by_fft, false),
       Method::accumulate},
      {"signal.convolve2d", images,
       "The convolution of two matrices. `boundary` is fill, wrap or symm.",
       "signal.convolve2d([[1, 2], [3, 4]], [[1, 1]])",
       convolving(&Convolution::with_boundary, false), Method::accumulate},
      {"signal.correlate2d", images, "The same for their cross-correlation.",
       "signal.correlate2d([[1, 2], [3, 4]], [[1, 10]])",
       convolving(&Convolution::with_boundary, true), Method::accumulate},
      {"signal.correlation_lags", "in1_len, in2_len, mode='full'",
       "The lag of each element of `signal.correlate`.", "signal.correlation_lags(3, 2)",
       correlation_lags},
  };
}

}  // namespace ndc::library::signal
