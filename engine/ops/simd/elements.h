#pragma once

#include <bit>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "engine/ops/kernel.h"
#include "engine/ops/simd/per_isa.h"
#include "engine/storage/text.h"
#include "engine/types/element_types.h"

namespace ndc::ops::NDC_ISA {

template <class T>
const Stored<T>* elements(const std::byte* data) {
  return reinterpret_cast<const Stored<T>*>(data);
}
template <class T>
Stored<T>* elements(std::byte* data) {
  return reinterpret_cast<Stored<T>*>(data);
}

/// An integer for gathering flags about T's. Of the same width, it vectorises without shuffles.
template <class T>
using FlagFor = std::conditional_t<
    sizeof(T) == 1, std::uint8_t,
    std::conditional_t<sizeof(T) == 2, std::uint16_t,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <Time T>
inline constexpr T not_a_time{std::numeric_limits<std::int64_t>::min()};

/// An integer stands for that many steps.
template <class T>
std::int64_t steps_of(T x) {
  return static_cast<std::int64_t>(x);
}

template <class T>
bool is_nan(T x) {
  if constexpr (Time<T>) {
    return x == not_a_time<T>;
  } else if constexpr (Complex<T>) {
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
  } else if constexpr (Time<T>) {
    return (x < y) & !is_nan(x);
  } else if constexpr (std::same_as<T, Text>) {
    return compare(x, y) < 0;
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

/// The absolute value, in a type that can hold it.
template <Integer T>
FlagFor<T> magnitude(T x) {
  return static_cast<FlagFor<T>>(x < 0 ? -wrapping(x) : wrapping(x));
}

}  // namespace ndc::ops::NDC_ISA
