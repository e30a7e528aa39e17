#include "engine/algorithms/fourier/smooth_transform.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numbers>

#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/interrupt.h"
#include "engine/parallel/workers.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

/// Sequences that lie side by side are read this many strips at a time, to use whole cache lines.
constexpr Index strips_at_once = 2;

/// The processor does not prefetch down a column by itself.
constexpr Index rows_ahead = 16;

/// The angle is brought into the first octant, so that symmetric roots are exactly so.
std::complex<double> root_of_unity(Index power, Index order) {
  const Index quadrant = 4 * power / order;
  const Index within = 4 * power % order;
  const bool is_steep = 2 * within > order;
  const double angle =
      std::numbers::pi / 2 *
      (static_cast<double>(is_steep ? order - within : within) / static_cast<double>(order));
  double cosine = std::cos(angle);
  double sine = 2 * within == order                     ? cosine
                : 3 * within % order == 0 && within > 0 ? 0.5
                                                        : std::sin(angle);
  if (is_steep) std::swap(cosine, sine);
  std::complex<double> root{cosine, 0 - sine};
  for (Index turn = 0; turn < quadrant; ++turn) root = {root.imag(), 0 - root.real()};
  return root;
}

/// Their product is less than the length unless that is smooth.
std::vector<int> radices_of(Index length) {
  std::vector<int> radices;
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  for (int radix = 2; radix <= cpu::largest_fourier_radix && length > 1; ++radix)
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  return radices;
}

/// Of the matrix as which a transform is done.
Index column_length(Index length) {
  if (length <= longest_short_transform) return length;
  Index side = 1;
  while (side * side < length || length % side != 0) ++side;
  return side;
}

/// Visits up to `Lanes` lanes. A full strip is the usual case, and is unrolled.
template <Index Lanes, class Visit>
[[gnu::always_inline]] inline void for_lanes(Index count, Visit visit) {
  if (count < Lanes) {
    for (Index lane = 0; lane < count; ++lane) visit(lane);
    return;
  }
#pragma GCC unroll 16
  for (Index lane = 0; lane < Lanes; ++lane) visit(lane);
}

Index strip_bytes(Index length) { return 2 * cpu::fourier_strip_bytes * length; }

}  // namespace

bool is_smooth(Index length) {
  for (const int radix : radices_of(length)) length /= radix;
  return length == 1;
}

RootsOfUnity::RootsOfUnity(Index order)
    : shift_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(order)))) {
  if (order > 2 * longest_short_transform) {
    shift_ /= 2;
    for (Index power = 0; power < order; power += Index{1} << shift_)
      coarse_.push_back(root_of_unity(power, order));
  }
  for (Index power = 0; power < std::min(order, Index{1} << shift_); ++power)
    fine_.push_back(root_of_unity(power, order));
}

template <class T>
SmoothTransform<T>::Plan::Plan(Index points) : length(points), radices(radices_of(points)) {
  roots.reserve(length);
  for (Index power = 0; power < length; ++power) roots.emplace_back(root_of_unity(power, length));
}

template <class T>
SmoothTransform<T>::SmoothTransform(Index length)
    : columns_(column_length(length)),
      rows_(length / columns_.length),
      roots_(rows_.length > 1 ? length : 1) {}

template <class T>
Index SmoothTransform<T>::workspace_bytes(Index length) {
  return (strips_at_once + 2) * strip_bytes(column_length(length));
}

template <class T>
Index SmoothTransform<T>::rows_at_once(Index length) {
  return length <= longest_short_transform ? cpu::fourier_strip_bytes / Index{sizeof(T)} : 1;
}

/// Calls `put(sequence, position, point)` with each result.
template <class T>
template <class Put>
void SmoothTransform<T>::transform(const Plan& plan, const Sequences& x, Index count, Put put) {
  constexpr Index lanes = cpu::fourier_strip_bytes / sizeof(T);
  const Index at_once = x.sequence_stride == 1 ? strips_at_once * lanes : lanes;
  ScratchFrame frame;
  std::array<T*, strips_at_once + 1> strips{};
  const auto take_strip = [&] {
    return reinterpret_cast<T*>(frame.take(strip_bytes(plan.length)));
  };
  for (Index strip = 0; strip < at_once / lanes; ++strip) strips[strip] = take_strip();
  T*& spare = strips.back() = take_strip();
  const Index real_place = x.exchanges_parts ? lanes : 0;

  for (Index first = 0; first < count; first += at_once) {
    throw_if_interrupted();
    const Index width = std::min(at_once, count - first);
    const Index used = ceil_div(width, lanes);
    if (width % lanes != 0) std::memset(strips[used - 1], 0, strip_bytes(plan.length));
    for (Index position = 0; position < plan.length; ++position) {
      const Point* point = x.first + first * x.sequence_stride + position * x.point_stride;
      if (x.sequence_stride == 1 && position + rows_ahead < plan.length) {
        __builtin_prefetch(point + rows_ahead * x.point_stride);
        __builtin_prefetch(point + rows_ahead * x.point_stride + width - 1);
      }
      for (Index strip = 0; strip < used; ++strip) {
        T* const parts = strips[strip] + 2 * lanes * position;
        for_lanes<lanes>(width - strip * lanes, [&](Index lane) {
          const Point z = point[(strip * lanes + lane) * x.sequence_stride];
          parts[real_place + lane] = z.real();
          parts[lanes - real_place + lane] = z.imag();
        });
      }
    }
    for (Index strip = 0; strip < used; ++strip) {
      const std::byte* const result = cpu::kernels().transform_columns(
          dtype_of<T>, plan.radices, reinterpret_cast<const std::byte*>(plan.roots.data()),
          plan.length, reinterpret_cast<std::byte*>(strips[strip]),
          reinterpret_cast<std::byte*>(spare));
      if (result == reinterpret_cast<std::byte*>(spare)) std::swap(strips[strip], spare);
    }
    for (Index position = 0; position < plan.length; ++position) {
      for (Index strip = 0; strip < used; ++strip) {
        const T* const parts = strips[strip] + 2 * lanes * position;
        for_lanes<lanes>(width - strip * lanes, [&](Index lane) {
          put(first + strip * lanes + lane, position, Point(parts[lane], parts[lanes + lane]));
        });
      }
    }
  }
}

template <class T>
void SmoothTransform<T>::run(const Point* x, Index x_stride, Point* out, Index out_stride,
                             Index rows, bool is_inverse) const {
  if (rows_.length > 1) {
    for (Index row = 0; row < rows; ++row)
      run_long(x + row * x_stride, out + row * out_stride, is_inverse);
    return;
  }
  transform(columns_, {x, 1, x_stride, is_inverse}, rows, [=](Index row, Index position, Point z) {
    out[row * out_stride + position] = is_inverse ? Point(z.imag(), z.real()) : z;
  });
}

template <class T>
void SmoothTransform<T>::run_columns(const Point* x, Index x_stride, Point* out, Index out_stride,
                                     Index columns, bool is_inverse, T scale) const {
  transform(columns_, {x, x_stride, 1, is_inverse}, columns,
            [=](Index column, Index position, Point z) {
              Point* const place = out + position * out_stride + column;
              __builtin_prefetch(place + rows_ahead * out_stride, 1);
              *place = (is_inverse ? Point(z.imag(), z.real()) : z) * scale;
            });
}

template <class T>
void SmoothTransform<T>::run_long(const Point* x, Point* out, bool is_inverse) const {
  constexpr Index band = 64;
  const Index height = columns_.length;
  const Index width = rows_.length;
  const auto for_each_band = [&](Index count, const auto& work) {
    const Index tasks = ceil_div(count, band);
    parallel::run_tasks(
        parallel::Workers::within_budget(tasks, 0, workspace_bytes(height * width), 0), tasks,
        [&](Index task) { work(task * band, std::min(band, count - task * band)); });
  };
  // The columns are stored as rows, so that the second step leaves all in order.
  for_each_band(width, [&](Index first, Index count) {
    transform(columns_, {x + first, width, 1, is_inverse}, count,
              [&](Index column, Index position, Point z) {
                out[(first + column) * height + position] =
                    RootsOfUnity::product(z, Point(roots_[(first + column) * position]));
              });
  });
  for_each_band(height, [&](Index first, Index count) {
    transform(rows_, {out + first, height, 1, false}, count,
              [=](Index row, Index position, Point z) {
                out[position * height + first + row] = is_inverse ? Point(z.imag(), z.real()) : z;
              });
  });
}

template class SmoothTransform<float>;
template class SmoothTransform<double>;

}  // namespace ndc::algorithms
