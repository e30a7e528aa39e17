#include <cmath>

#include "engine/ops/ufuncs/define.h"
#include "engine/ops/ufuncs/time_arithmetic.h"

namespace ndc::ops::NDC_ISA {
namespace {

struct Floor {
  static constexpr UfuncInfo info{
      .name = "floor", .help = "The whole number at or below x.", .example = "floor(-1.5)"};
  using Loops = Unary<Bools, Integers, Floats>;

  template <class T>
  static T apply(T x) {
    if constexpr (std::floating_point<T>) return std::floor(x);
    return x;
  }
};

struct Ceil {
  static constexpr UfuncInfo info{
      .name = "ceil", .help = "The whole number at or above x.", .example = "ceil(-1.5)"};
  using Loops = Unary<Bools, Integers, Floats>;

  template <class T>
  static T apply(T x) {
    if constexpr (std::floating_point<T>) return std::ceil(x);
    return x;
  }
};

struct Trunc {
  static constexpr UfuncInfo info{
      .name = "trunc", .alias = "fix", .help = "x without its fraction.", .example = "trunc(-1.5)"};
  using Loops = Unary<Bools, Integers, Floats>;

  template <class T>
  static T apply(T x) {
    if constexpr (std::floating_point<T>) return std::trunc(x);
    return x;
  }
};

struct Rint {
  static constexpr UfuncInfo info{.name = "rint",
                                  .help = "The nearest whole number; halves go to the even one.",
                                  .example = "rint([0.5, 1.5, 2.6])"};
  using Loops = Unary<Inexacts>;

  template <std::floating_point T>
  static T apply(T x) {
    return std::rint(x);
  }
  template <Complex T>
  static T apply(T x) {
    return {apply(x.real()), apply(x.imag())};
  }
};

struct WholePart : Trunc {
  using Loops = Unary<Floats>;
};

struct Modf {
  static constexpr UfuncInfo info{
      .name = "modf",
      .help = "The fraction and the whole part, both with the sign of x.",
      .example = "modf(-2.5)"};
  using Loops = Unary<Floats>;
  using Second = WholePart;

  template <class T>
  static T apply(T x) {
    return std::copysign(std::isinf(x) ? 0 : x - std::trunc(x), x);
  }
};

struct Sign {
  static constexpr UfuncInfo info{.name = "sign",
                                  .help = "-1, 0 or 1; x / abs(x) for a complex number.",
                                  .example = "sign([-5, 0, 2])",
                                  .instead_for_bools = "use astype(int8) to get numbers"};
  using Loops = Unary<Numbers, Timedeltas>;

  static double apply(Timedelta x) { return apply(steps_as_float(x)); }
  template <class T>
  static T apply(T x) {
    return is_nan(x) ? x : static_cast<T>((x > 0) - (x < 0));
  }
  template <Complex T>
  static T apply(T x) {
    const bool infinite_real = std::isinf(x.real());
    if (infinite_real != std::isinf(x.imag())) {
      return infinite_real ? T(apply(x.real()), 0) : T(0, apply(x.imag()));
    }
    return x == T{} ? T{} : x / std::hypot(x.real(), x.imag());
  }
};

struct Heaviside {
  static constexpr UfuncInfo info{.name = "heaviside",
                                  .help = "0 below zero, 1 above it, and y at zero.",
                                  .example = "heaviside([-2, 0, 2], 0.5)"};
  using Loops = Binary<Floats>;

  template <class T>
  static T apply(T x, T y) {
    return is_nan(x) ? x : x == 0 ? y : static_cast<T>(x > 0);
  }
};

}  // namespace

std::span<const Ufunc> rounding_ufuncs() {
  return family<Floor, Ceil, Trunc, Rint, Modf, Sign, Heaviside>;
}

}  // namespace ndc::ops::NDC_ISA
