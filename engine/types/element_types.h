#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "engine/types/dtype.h"

// The C++ types of the dtypes.

namespace ndc {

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

/// In the order of `dtype_table`.
using AllTypes = Join<Bools, Numbers>;

template <class T, class... Listed>
consteval DType dtype_in(Types<Listed...>) {
  int index = 0;
  static_cast<void>(((std::same_as<T, Listed> || (++index, false)) || ...));
  return dtype_table[index].dtype;
}

template <class T>
inline constexpr DType dtype_of = dtype_in<T>(AllTypes{});

/// The type that stands in for T in a computation: see computed_as().
template <class T>
using Computed = std::conditional_t<std::same_as<T, Half>, float, T>;

/// How kernels load and store a T. Loops over bytes vectorise, and loops over bool do not.
template <class T>
using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

/// `visitor.operator()<T>()` for the T in the list that `dtype` stands for.
template <class First, class... Rest, class Visitor>
auto visit_type(Types<First, Rest...>, DType dtype, Visitor visitor) {
  if constexpr (sizeof...(Rest) > 0) {
    if (dtype != dtype_of<First>) return visit_type(Types<Rest...>{}, dtype, visitor);
  }
  return visitor.template operator()<First>();
}

}  // namespace ndc
