#pragma once

#include <bit>
#include <complex>
#include <concepts>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "engine/cpu/kernels/per_isa.h"

namespace ndc::NDC_ISA {

/// The bits of a float16.
enum class Half : std::uint16_t {};

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <class T>
concept Complex = std::same_as<T, Complex64> || std::same_as<T, Complex128>;
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

template <class... T>
struct Types {};

template <class... Left, class... Right>
Types<Left..., Right...> operator+(Types<Left...>, Types<Right...>);

template <class... Lists>
using Join = decltype((Lists{} + ...));

using Bools = Types<bool>;
using Integers = Types<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                       std::uint32_t, std::int64_t, std::uint64_t>;
using Floats = Types<Half, float, double>;
using Complexes = Types<Complex64, Complex128>;
using Inexacts = Join<Floats, Complexes>;
using Numbers = Join<Integers, Inexacts>;

/// In the order of DType.
using AllTypes = Join<Bools, Numbers>;

template <class T, class... Listed>
consteval DType dtype_in(Types<Listed...>) {
  int index = 0;
  static_cast<void>(((std::same_as<T, Listed> || (++index, false)) || ...));
  return static_cast<DType>(index);
}

template <class T>
inline constexpr DType dtype_of = dtype_in<T>(AllTypes{});

/// See computed_as().
template <class T>
using Computed = std::conditional_t<std::same_as<T, Half>, float, T>;

/// How kernels load and store a T. Loops over bytes vectorise, and loops over bool do not.
template <class T>
using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

template <class T>
const Stored<T>* elements(const std::byte* data) {
  return reinterpret_cast<const Stored<T>*>(data);
}
template <class T>
Stored<T>* elements(std::byte* data) {
  return reinterpret_cast<Stored<T>*>(data);
}

/// `visitor.operator()<T>()` for the T in the list that `dtype` stands for.
template <class First, class... Rest, class Visitor>
auto visit_type(Types<First, Rest...>, DType dtype, Visitor visitor) {
  if constexpr (sizeof...(Rest) > 0) {
    if (dtype != dtype_of<First>) return visit_type(Types<Rest...>{}, dtype, visitor);
  }
  return visitor.template operator()<First>();
}

template <class T>
bool is_nan(T x) {
  if constexpr (Complex<T>) {
    return is_nan(x.real()) || is_nan(x.imag());
  } else if constexpr (std::floating_point<T>) {
    return __builtin_isnan(x);
  } else {
    return false;
  }
}

/// NumPy's order: complex numbers by real part, then imaginary. Nothing is before or after a NaN.
template <class T>
bool is_less(T x, T y) {
  if constexpr (Complex<T>) {
    return !is_nan(x) && !is_nan(y) &&
           (x.real() < y.real() || (x.real() == y.real() && x.imag() < y.imag()));
  } else {
    return x < y;
  }
}

/// `-x`, in a way that the compiler does not see through. GCC turns a product that is subtracted
/// beside one that is added into a fused instruction, despite -ffp-contract=off, and a loop's body
/// then rounds differently from its tail.
template <std::floating_point T>
T negated(T x) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  return std::bit_cast<T>(std::bit_cast<Bits>(x) ^ std::bit_cast<Bits>(-T{}));
}

/// The schoolbook product, as NumPy has it. std::complex's also rescues infinities, slowly.
template <Complex T>
T complex_product(T x, T y) {
  return {x.real() * y.real() + negated(x.imag()) * y.imag(),
          x.real() * y.imag() + x.imag() * y.real()};
}

/// Converts to a type in which `+ - *` wrap instead of being undefined.
template <Integer T>
auto wrapping(T x) {
  return static_cast<std::common_type_t<std::make_unsigned_t<T>, unsigned>>(x);
}

}  // namespace ndc::NDC_ISA
