#include <cstring>

#include "engine/cpu/kernels/eigen.h"

namespace ndc::NDC_ISA {
namespace {

template <class T>
using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <std::floating_point T>
void multiply(const T* left, const T* right, T* out, Index rows, Index depth, Index columns) {
  Eigen::Map<RowMajor<T>>(out, rows, columns).noalias() =
      Eigen::Map<const RowMajor<T>>(left, rows, depth) *
      Eigen::Map<const RowMajor<T>>(right, depth, columns);
}

/// Eigen has no packets of 64-bit integers.
void multiply(const std::uint64_t* left, const std::uint64_t* right, std::uint64_t* __restrict out,
              Index rows, Index depth, Index columns) {
  std::memset(out, 0, rows * columns * sizeof *out);
  for (Index row = 0; row < rows; ++row, out += columns) {
    for (Index term = 0; term < depth; ++term) {
      const std::uint64_t factor = left[row * depth + term];
      for (Index column = 0; column < columns; ++column)
        out[column] += factor * right[term * columns + column];
    }
  }
}

/// The sums of `Width` neighbours stay in registers.
template <int Width, class T>
Index correlate_strips(const T* x, const T* weights, T* out, Index first, Index count, Index taps) {
  for (; first + Width <= count; first += Width) {
    Eigen::Array<T, Width, 1> sums = Eigen::Array<T, Width, 1>::Zero();
    for (Index tap = 0; tap < taps; ++tap)
      sums += Eigen::Map<const Eigen::Array<T, Width, 1>>(x + first + tap) * weights[tap];
    mapped(out + first, Width) = sums;
  }
  return first;
}

}  // namespace

void multiply_matrices(DType dtype, const std::byte* left, const std::byte* right, std::byte* out,
                       Index rows, Index depth, Index columns) {
  visit_type(Types<float, double, std::uint64_t>{}, dtype, [&]<class T>() {
    multiply(elements<T>(left), elements<T>(right), elements<T>(out), rows, depth, columns);
  });
}

void correlate(DType dtype, const std::byte* x, const std::byte* weights, std::byte* out,
               Index count, Index taps) {
  visit_type(Types<double, std::uint64_t>{}, dtype, [&]<class T>() {
    const Index done = correlate_strips<32>(elements<T>(x), elements<T>(weights), elements<T>(out),
                                            0, count, taps);
    correlate_strips<1>(elements<T>(x), elements<T>(weights), elements<T>(out), done, count, taps);
  });
}

}  // namespace ndc::NDC_ISA
