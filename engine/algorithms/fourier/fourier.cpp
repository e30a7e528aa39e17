#include "engine/algorithms/fourier/fourier.h"

#include <algorithm>
#include <mutex>
#include <numbers>

#include "engine/algorithms/fourier/column_transform.h"
#include "engine/algorithms/fourier/smooth_transform.h"
#include "engine/algorithms/lanes.h"
#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"
#include "engine/parallel/workers.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

/// What the two sides of a transform are. A real row is taken as a complex one of half the length.
enum class Sides : std::uint8_t { complex, real_to_half, half_to_real };

template <class T>
class RowTransform {
 public:
  using Point = std::complex<T>;

  RowTransform(Sides sides, Index points, Transform transform)
      : sides_(sides),
        points_(points),
        transform_(transform),
        smooth_(points),
        roots_(sides == Sides::complex ? 1 : 2 * points) {}

  void run(const LaneBatch& lanes) const {
    const LaneBatch::Lanes& x = lanes.operands[0];
    const LaneBatch::Lanes& out = lanes.results[0];
    constexpr Index size = sizeof(Point);
    for (Index lane = 0; lane < lanes.count && sides_ == Sides::half_to_real; ++lane) {
      Point* const half = x.at<Point>(lane);
      half[0] = {half[0].real() + half[points_].real(), half[0].real() - half[points_].real()};
      exchange_halves(half, 1);
    }
    smooth_.run(x.at<Point>(0), x.lane_bytes / size, out.at<Point>(0), out.lane_bytes / size,
                lanes.count, transform_.is_inverse);
    for (Index lane = 0; lane < lanes.count && sides_ == Sides::real_to_half; ++lane) {
      Point* const half = out.at<Point>(lane);
      half[points_] = half[0].real() - half[0].imag();
      half[0] = half[0].real() + half[0].imag();
      exchange_halves(half, T{0.5});
    }
    if (transform_.scale == 1) return;
    in_runs(lanes.count * out.lane_bytes / size,
            [all = out.at<Point>(0), scale = static_cast<T>(transform_.scale)](Index index) {
              all[index] *= scale;
            });
  }

 private:
  template <class Step>
  static void in_runs(Index count, Step step) {
    constexpr Index run = Index{1} << 16;
    const auto task = [&](Index number) {
      throw_if_interrupted();
      for (Index index = number * run; index < std::min(count, (number + 1) * run); ++index)
        step(index);
    };
    const Index tasks = ceil_div(count, run);
    if (tasks <= 1) return task(0);
    parallel::run_tasks(parallel::Workers::within_budget(tasks, 0, 1, 0), tasks, task);
  }

  /// Between the transform of pairs of real elements and that of the elements themselves. Opposite
  /// frequencies of the one give the transforms of the even and the odd elements.
  void exchange_halves(Point* z, T factor) const {
    const T sign = transform_.is_inverse ? -1 : 1;
    in_runs(points_ / 2, [&](Index index) {
      Point& low = z[index + 1];
      Point& high = z[points_ - index - 1];
      const auto root = static_cast<Point>(roots_[index + 1]);
      const Point even = (low + std::conj(high)) * factor;
      const Point odd = RootsOfUnity::product((low - std::conj(high)) * factor,
                                              Point(root.imag(), -sign * root.real()));
      // Adding 0 drops the sign of a zero.
      high = {even.real() - odd.real() + 0, odd.imag() - even.imag() + 0};
      low = even + odd + Point();
    });
  }

  Sides sides_;
  Index points_;
  Transform transform_;
  SmoothTransform<T> smooth_;
  RootsOfUnity roots_;
};

DType spectrum_dtype(DType dtype) {
  return is_inexact(dtype) ? promote(dtype, DType::complex64) : DType::complex128;
}

/// `points` is the length of the complex transform.
NodePtr transform_rows(const NodePtr& array, const ArrayType& result, Sides sides, Index points,
                       Transform transform) {
  return visit_type(Types<float, double>{}, real_part_of(result.dtype), [&]<class T>() {
    // The tables are made when it runs.
    struct Shared {
      std::once_flag once;
      std::optional<RowTransform<T>> rows;
    };
    const auto run = [=, shared = std::make_shared<Shared>()](const LaneBatch& lanes) {
      std::call_once(shared->once, [&] { shared->rows.emplace(sides, points, transform); });
      shared->rows->run(lanes);
    };
    const LaneWork work{"a Fourier transform",
                        {result},
                        SmoothTransform<T>::workspace_bytes(points),
                        run,
                        SmoothTransform<T>::rows_at_once(points)};
    return transform.is_lazy ? map_rows_lazily(array, work) : map_lanes({{array}}, work)[0];
  });
}

/// Bluestein's method: the transform is a convolution with a chirp, at any longer length.
NodePtr by_convolution(const NodePtr& array, Transform transform) {
  const Index length = array->length(-1);
  const Index padded = next_fast_length(2 * length - 1);
  const NodePtr steps = counting(length);
  // Reducing the square first keeps the angle accurate.
  const NodePtr angles =
      ((steps * steps + length) % (2 * length) - length) *
      ((transform.is_inverse ? 1 : -1) * std::numbers::pi / static_cast<double>(length));
  const NodePtr chirp = materialized(complex_from(each("cos", angles), each("sin", angles)));
  const NodePtr filter = fourier_transform(
      conjugated(concatenate({chirp, zeros({chirp->dtype(), {padded - 2 * length + 1}}),
                              reversed_along(slice_along(chirp, 0, 1, length), 0)},
                             0)),
      {.scale = transform.scale / static_cast<double>(padded)});

  const DType dtype = array->dtype();
  const NodePtr margin =
      zeros({dtype, with_length(array->shape(), array->ndim() - 1, padded - length)});
  const NodePtr spectrum =
      fourier_transform(concatenate({array * cast(chirp, dtype), margin}, -1), {});
  return slice_along(fourier_transform(spectrum * cast(filter, dtype), {.is_inverse = true}), -1, 0,
                     length) *
         cast(chirp, dtype);
}

bool has_smooth_half(Index length) { return length % 2 == 0 && is_smooth(length / 2); }

}  // namespace

Index next_fast_length(Index least) {
  Index best = 2 * least;
  for (Index fives = 1; fives < best; fives *= 5) {
    for (Index odd = fives; odd < best; odd *= 3) {
      Index length = odd;
      while (length < least) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

NodePtr fourier_transform(const NodePtr& array, Transform transform) {
  // The squares of positions must fit in 64 bits.
  constexpr Index longest_not_smooth = Index{1} << 31;
  const Index length = array->length(-1);
  const NodePtr input = cast(array, spectrum_dtype(array->dtype()));
  if (suits_column_transform(*input) && !transform.is_lazy)
    return column_transform(input, transform);
  if (is_smooth(length))
    return transform_rows(input, {input->dtype(), {length}}, Sides::complex, length, transform);
  if (length <= longest_not_smooth) return by_convolution(input, transform);
  throw Error(
      "a Fourier transform of more than {} points cannot have a large prime factor, as {} has",
      longest_not_smooth, length);
}

NodePtr half_spectrum(const NodePtr& array, Transform transform) {
  const Index length = array->length(-1);
  if (!has_smooth_half(length))
    return slice_along(fourier_transform(array, transform), -1, 0, length / 2 + 1);
  const DType dtype = spectrum_dtype(array->dtype());
  const NodePtr half =
      transform_rows(cast(array, real_part_of(dtype)), {dtype, {length / 2 + 1}},
                     Sides::real_to_half, length / 2, {false, transform.scale, transform.is_lazy});
  return transform.is_inverse ? conjugated(half) + 0.0 : half;
}

NodePtr from_half_spectrum(const NodePtr& half, Index length, Transform transform) {
  const DType dtype = spectrum_dtype(half->dtype());
  if (!has_smooth_half(length)) {
    return each("real", fourier_transform(with_negative_frequencies(cast(half, dtype),
                                                                    {half->ndim() - 1}, length),
                                          transform));
  }
  return transform_rows(cast(transform.is_inverse ? half : conjugated(half), dtype),
                        {real_part_of(dtype), {length}}, Sides::half_to_real, length / 2,
                        {true, transform.scale, transform.is_lazy});
}

NodePtr with_negative_frequencies(const NodePtr& half, const Axes& axes, Index length) {
  NodePtr rest = reversed_along(slice_along(half, axes[0], 1, (length + 1) / 2), axes[0]);
  for (const int axis : std::span(axes).subspan(1)) {
    rest = concatenate({slice_along(rest, axis, 0, 1),
                        reversed_along(slice_along(rest, axis, 1, rest->length(axis)), axis)},
                       axis);
  }
  return concatenate({half, conjugated(rest) + 0.0}, axes[0]);
}

}  // namespace ndc::algorithms
