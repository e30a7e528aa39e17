#pragma once

#include <algorithm>
#include <cmath>

#include "engine/ops/scalars.h"
#include "engine/ops/ufunc.h"

// For tests that call kernels themselves.

namespace ndc::testing {

using namespace ops;

/// Odd, so that vector bodies and tails both run.
inline constexpr Index count = 203;

struct Block {
  DType dtype;
  alignas(64) std::array<std::byte, count * max_itemsize> bytes{};

  std::byte* at(Index index) { return bytes.data() + index * itemsize(dtype); }
  Number operator[](Index index) { return load_number(dtype, at(index)); }
};

/// NaN is like NaN, and the zeros differ.
inline bool alike(const Number& left, const Number& right) {
  if (!std::holds_alternative<double>(left)) return left == right;
  const double first = real_value(left);
  const double second = real_value(right);
  return std::isnan(first) ? std::isnan(second)
                           : first == second && std::signbit(first) == std::signbit(second);
}

inline std::vector<const Ufunc*> ufuncs_of(InstructionSet set) { return ufuncs_for({set, set}); }

struct Transcendental {
  std::string_view name;
  long double (*exact)(long double, long double);
  double ulps = 1;
};

template <long double (*Function)(long double)>
long double unary(long double x, long double /*unused*/) {
  return Function(x);
}

inline constexpr std::array transcendentals =
    std::to_array<Transcendental>({{"exp", unary<expl>},
                                   {"exp2", unary<exp2l>},
                                   {"expm1", unary<expm1l>},
                                   {"log", unary<logl>},
                                   {"log2", unary<log2l>},
                                   {"log10", unary<log10l>},
                                   {"log1p", unary<log1pl>},
                                   {"cbrt", unary<cbrtl>},
                                   {"sin", unary<sinl>},
                                   {"cos", unary<cosl>},
                                   {"tan", unary<tanl>},
                                   {"arcsin", unary<asinl>},
                                   {"arccos", unary<acosl>},
                                   {"arctan", unary<atanl>},
                                   {"sinh", unary<sinhl>},
                                   {"cosh", unary<coshl>},
                                   {"tanh", unary<tanhl>},
                                   {"arcsinh", unary<asinhl>},
                                   {"arccosh", unary<acoshl>},
                                   {"arctanh", unary<atanhl>},
                                   {"erf", unary<erfl>},
                                   {"erfc", unary<erfcl>, 1.5},
                                   {"gamma", unary<tgammal>},
                                   {"lgamma", unary<lgammal>},
                                   {"power", powl},
                                   {"float_power", powl},
                                   {"arctan2", atan2l},
                                   {"hypot", hypotl}});

inline const Transcendental* transcendental_named(std::string_view name) {
  const auto* found = std::find_if(transcendentals.begin(), transcendentals.end(),
                                   [&](const Transcendental& row) { return row.name == name; });
  return found == transcendentals.end() ? nullptr : found;
}

}  // namespace ndc::testing
