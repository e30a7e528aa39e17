#include "engine/backends/cpu/kernels/declarations.h"

// Stockham's form of the fast Fourier transform, which needs no reordering. Each lane of a vector
// has a transform of its own, so all instruction sets give the same bits.

namespace ndc::cpu::NDC_ISA {
namespace {

template <class T>
struct Points {
  using Lanes [[gnu::vector_size(fourier_strip_bytes)]] = T;
  Lanes real;
  Lanes imag;

  Points operator+(const Points& other) const { return {real + other.real, imag + other.imag}; }
  Points operator-(const Points& other) const { return {real - other.real, imag - other.imag}; }
  Points operator*(T factor) const { return {real * factor, imag * factor}; }
  /// `root` has a real and an imaginary part.
  Points twiddled(const T* root) const {
    return {real * root[0] - imag * root[1], real * root[1] + imag * root[0]};
  }
  /// The sum and the difference with `other` times -i.
  Points plus_rotated(const Points& other) const { return {real + other.imag, imag - other.real}; }
  Points minus_rotated(const Points& other) const { return {real - other.imag, imag + other.real}; }
};

/// The transform of `radix` points that are `stride` apart. A `Radix` of 0 stands for any odd one.
/// Root `n` of its own is at `roots[n * root_step]`.
template <int Radix, class T, class Put>
[[gnu::always_inline]] inline void butterfly(int radix, const Points<T>* x, Index stride,
                                             const T* roots, Index root_step, Put put) {
  if constexpr (Radix == 2) {
    put(0, x[0] + x[stride]);
    put(1, x[0] - x[stride]);
  } else if constexpr (Radix == 4) {
    const Points<T> even_sum = x[0] + x[2 * stride];
    const Points<T> even_difference = x[0] - x[2 * stride];
    const Points<T> odd_sum = x[stride] + x[3 * stride];
    const Points<T> odd_difference = x[stride] - x[3 * stride];
    put(0, even_sum + odd_sum);
    put(1, even_difference.plus_rotated(odd_difference));
    put(2, even_sum - odd_sum);
    put(3, even_difference.minus_rotated(odd_difference));
  } else {
    // Opposite points meet the same cosine, and sines of opposite sign.
    constexpr int most_pairs = (Radix > 0 ? Radix : largest_fourier_radix) / 2;
    std::array<Points<T>, most_pairs> sums;
    std::array<Points<T>, most_pairs> differences;
    const Points<T> first = x[0];
    Points<T> total = first;
    for (int pair = 1; pair <= radix / 2; ++pair) {
      sums[pair - 1] = x[pair * stride] + x[(radix - pair) * stride];
      differences[pair - 1] = x[pair * stride] - x[(radix - pair) * stride];
      total = total + sums[pair - 1];
    }
    put(0, total);
    for (int output = 1; output <= radix / 2; ++output) {
      Points<T> even = first + sums[0] * roots[output * root_step];
      Points<T> odd = differences[0] * roots[output * root_step + 1];
      for (int pair = 2, power = output; pair <= radix / 2; ++pair) {
        power += power + output < radix ? output : output - radix;
        even = even + sums[pair - 1] * roots[power * root_step];
        odd = odd + differences[pair - 1] * roots[power * root_step + 1];
      }
      put(output, even.minus_rotated(odd));
      put(radix - output, even.plus_rotated(odd));
    }
  }
}

/// Splits each of `done` transforms into `radix` of length `rest`.
template <int Radix, class T>
void fourier_pass(int any_radix, Index done, Index rest, const T* __restrict roots,
                  const Points<T>* __restrict from, Points<T>* __restrict to) {
  const int radix = Radix > 0 ? Radix : any_radix;
  const Index part = done * rest;
  for (Index group = 0; group < done; ++group, from += radix * rest, to += rest) {
    butterfly<Radix>(radix, from, rest, roots, 2 * part,
                     [&](int output, const Points<T>& value) { to[output * part] = value; });
    for (Index index = 1; index < rest; ++index) {
      butterfly<Radix>(
          radix, from + index, rest, roots, 2 * part, [&](int output, const Points<T>& value) {
            to[output * part + index] =
                output == 0 ? value : value.twiddled(roots + 2 * output * done * index);
          });
    }
  }
}

}  // namespace

std::byte* transform_columns(DType dtype, std::span<const int> radices, const std::byte* roots,
                             Index length, std::byte* strip, std::byte* spare) {
  visit_type(Types<float, double>{}, dtype, [&]<class T>() {
    Index done = 1;
    for (const int radix : radices) {
      const auto pass = radix == 4   ? fourier_pass<4, T>
                        : radix == 2 ? fourier_pass<2, T>
                        : radix == 3 ? fourier_pass<3, T>
                        : radix == 5 ? fourier_pass<5, T>
                                     : fourier_pass<0, T>;
      pass(radix, done, length / done / radix, elements<T>(roots),
           reinterpret_cast<const Points<T>*>(strip), reinterpret_cast<Points<T>*>(spare));
      std::swap(strip, spare);
      done *= radix;
    }
  });
  return strip;
}

}  // namespace ndc::cpu::NDC_ISA
