#pragma once

#include <complex>
#include <vector>

#include "engine/types/shape.h"

namespace ndc::algorithms {

/// Whether the length has only factors that the kernels take.
bool is_smooth(Index length);

/// Up to here, the strips of a transform about fit the second-level cache.
inline constexpr Index longest_short_transform = 8192;

/// The roots of unity of one order, clockwise. For a high order, each is a product from two tables.
class RootsOfUnity {
 public:
  explicit RootsOfUnity(Index order);

  std::complex<double> operator[](Index power) const {
    const std::complex<double> fine = fine_[power & ((Index{1} << shift_) - 1)];
    return coarse_.empty() ? fine : product(coarse_[power >> shift_], fine);
  }

  /// Without the care for infinities that makes std::complex's slow.
  template <class T>
  static std::complex<T> product(std::complex<T> x, std::complex<T> y) {
    return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
  }

 private:
  int shift_;
  std::vector<std::complex<double>> fine_;
  std::vector<std::complex<double>> coarse_;
};

/// The unscaled Fourier transform for a smooth length, in float or double. A short one is done on
/// several rows at once. A long one is done as the columns and then the rows of a matrix, on all
/// threads unless the caller is a task. No bit depends on the threads or on the other rows.
template <class T>
class SmoothTransform {
 public:
  using Point = std::complex<T>;

  explicit SmoothTransform(Index length);

  /// The memory that it and one thread need.
  static Index workspace_bytes(Index length);
  static Index rows_at_once(Index length);

  /// The strides are between rows, in points.
  void run(const Point* x, Index x_stride, Point* out, Index out_stride, Index rows,
           bool is_inverse) const;

  /// The same down the columns of a matrix, times `scale`. The length must be short.
  void run_columns(const Point* x, Index x_stride, Point* out, Index out_stride, Index columns,
                   bool is_inverse, T scale) const;

 private:
  struct Plan {
    Index length;
    std::vector<int> radices = {};
    std::vector<Point> roots = {};

    explicit Plan(Index points);
  };

  /// Sequences in memory, whose parts may be exchanged: doing so before and after a transform
  /// reverses its direction, and unlike conjugating leaves no negative zeros.
  struct Sequences {
    const Point* first;
    Index point_stride;
    Index sequence_stride;
    bool exchanges_parts;
  };

  template <class Put>
  static void transform(const Plan& plan, const Sequences& x, Index count, Put put);
  void run_long(const Point* x, Point* out, bool is_inverse) const;

  Plan columns_;  ///< Of the whole length, if that is short.
  Plan rows_;
  RootsOfUnity roots_;
};

extern template class SmoothTransform<float>;
extern template class SmoothTransform<double>;

}  // namespace ndc::algorithms
