#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "engine/types/dtype.h"

// The C++ types of the dtypes.

namespace ndc {

// The bits of the floats that the processor has no types for.
enum class Half : std::uint16_t {};
enum class BFloat16 : std::uint16_t {};
enum class Float8E4M3 : std::uint8_t {};
enum class Float8E5M2 : std::uint8_t {};

// Steps of the dtype's unit. The lowest value is NaT.
enum class Timedelta : std::int64_t {};
enum class Datetime : std::int64_t {};

/// A string: its bytes if it is short, and otherwise where they are. All zeros is the empty one.
/// See storage/text.h.
struct Text {
  std::uint64_t low;
  std::uint64_t high;
};

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <class T>
concept Complex = std::same_as<T, Complex64> || std::same_as<T, Complex128>;
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;
template <class T>
concept SmallFloat = std::same_as<T, Half> || std::same_as<T, BFloat16> ||
    std::same_as<T, Float8E4M3> || std::same_as<T, Float8E5M2>;
template <class T>
concept Time = std::same_as<T, Timedelta> || std::same_as<T, Datetime>;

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

using NumpyNumbers = Join<Bools, Numbers>;
using MlFloats = Types<BFloat16, Float8E4M3, Float8E5M2>;
using Timedeltas = Types<Timedelta>;
using Times = Types<Timedelta, Datetime>;
using Texts = Types<Text>;

/// In the order of `dtype_table`.
using AllTypes = Join<NumpyNumbers, MlFloats, Times, Texts>;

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
using Computed = std::conditional_t<SmallFloat<T>, float, T>;

/// How kernels load and store a T. Loops over bytes vectorise, and loops over bool do not.
template <class T>
using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

/// Throws an Error whose cause is `wrong_dtype`.
[[noreturn]] void throw_undefined_for(DType dtype);

/// `visitor.operator()<T>()` for the T in the list that `dtype` stands for. Throws if there is
/// none.
template <class First, class... Rest, class Visitor>
auto visit_type(Types<First, Rest...>, DType dtype, Visitor visitor) {
  if (dtype.id() == dtype_of<First>.id()) return visitor.template operator()<First>();
  if constexpr (sizeof...(Rest) > 0) {
    return visit_type(Types<Rest...>{}, dtype, visitor);
  } else {
    throw_undefined_for(dtype);
  }
}

}  // namespace ndc
