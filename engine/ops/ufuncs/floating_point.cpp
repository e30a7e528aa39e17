#include <cmath>
#include <limits>

#include "engine/ops/simd/small_floats.h"
#include "engine/ops/ufuncs/define.h"

namespace ndc::ops::NDC_ISA {
namespace {

struct Real {
  static constexpr UfuncInfo info{
      .name = "real", .help = "The real part.", .example = "real(3 + 4j)"};
  using Loops = Unary<NumpyNumbers>;

  template <class T>
  static T apply(T x) {
    return x;
  }
  template <Complex T>
  static auto apply(T x) {
    return x.real();
  }
};

struct Imag {
  static constexpr UfuncInfo info{
      .name = "imag", .help = "The imaginary part.", .example = "imag(3 + 4j)"};
  using Loops = Unary<NumpyNumbers>;

  template <class T>
  static T apply(T /*x*/) {
    return T{};
  }
  template <Complex T>
  static auto apply(T x) {
    return x.imag();
  }
};

struct Conjugate {
  static constexpr UfuncInfo info{.name = "conjugate",
                                  .alias = "conj",
                                  .help = "x with the sign of its imaginary part changed.",
                                  .example = "conjugate(3 + 4j)"};
  using Loops = Unary<Numbers>;

  template <class T>
  static T apply(T x) {
    return x;
  }
  template <Complex T>
  static T apply(T x) {
    return {x.real(), -x.imag()};
  }
};

struct Isnan {
  static constexpr UfuncInfo info{
      .name = "isnan", .help = "Whether x is NaN.", .example = "isnan([1, nan])"};
  using Loops = Unary<NumpyNumbers, Times>;

  static bool apply(auto x) { return is_nan(x); }
};

struct Isnat : Isnan {
  static constexpr UfuncInfo info{.name = "isnat",
                                  .help = "Whether a date or a duration is NaT.",
                                  .example = "isnat(datetime64('NaT', 'D'))"};
  using Loops = Unary<Times>;
};

struct Isinf {
  static constexpr UfuncInfo info{
      .name = "isinf", .help = "Whether x is infinite.", .example = "isinf([1, -inf, nan])"};
  using Loops = Unary<NumpyNumbers, Times>;

  template <class T>
  static bool apply(T x) {
    if constexpr (Complex<T>) return apply(x.real()) | apply(x.imag());
    if constexpr (std::floating_point<T>) return std::fabs(x) > std::numeric_limits<T>::max();
    return false;
  }
};

struct Isfinite {
  static constexpr UfuncInfo info{.name = "isfinite",
                                  .help = "Whether x is neither infinite nor NaN.",
                                  .example = "isfinite([1, -inf, nan])"};
  using Loops = Unary<NumpyNumbers, Times>;

  static bool apply(auto x) { return !(is_nan(x) | Isinf::apply(x)); }
};

struct Signbit {
  static constexpr UfuncInfo info{.name = "signbit",
                                  .help = "Whether the sign bit is set, as it is in -0.0.",
                                  .example = "signbit([-0.0, 0.0])"};
  using Loops = Unary<Floats>;

  template <class T>
  static bool apply(T x) {
    return std::bit_cast<FlagFor<T>>(x) >> (8 * sizeof(T) - 1);
  }
};

struct Fabs {
  static constexpr UfuncInfo info{
      .name = "fabs", .help = "The absolute value, as a float.", .example = "fabs(-2)"};
  using Loops = Unary<Floats>;

  static auto apply(auto x) { return std::fabs(x); }
};

struct Copysign {
  static constexpr UfuncInfo info{
      .name = "copysign", .help = "x with the sign of y.", .example = "copysign(3, -1)"};
  using Loops = Binary<Floats>;

  static auto apply(auto x, auto y) { return std::copysign(x, y); }
};

struct BinaryExponent {
  static constexpr UfuncInfo info{.name = "frexp", .help = {}, .example = {}};
  using Loops = Unary<Floats>;

  static std::int32_t apply(auto x) {
    int exponent = 0;
    std::frexp(x, &exponent);
    return exponent;
  }
};

struct Frexp {
  static constexpr UfuncInfo info{
      .name = "frexp",
      .help = "m and n such that x is m * 2**n, with abs(m) from 0.5 to under 1.",
      .example = "frexp(12)"};
  using Loops = Unary<Floats>;
  using Second = BinaryExponent;

  static auto apply(auto x) {
    int exponent = 0;
    return std::frexp(x, &exponent);
  }
};

struct Ldexp {
  static constexpr UfuncInfo info{.name = "ldexp",
                                  .help = "x * 2**y, for an integer y.",
                                  .example = "ldexp(0.75, 4)",
                                  .promotion = Promotion::scaling};
  using Loops = Types<Signature<Half, std::int64_t>, Signature<float, std::int64_t>,
                      Signature<double, std::int64_t>>;

  static auto apply(auto x, std::int64_t y) { return std::scalbln(x, y); }
};

struct Nextafter {
  static constexpr UfuncInfo info{.name = "nextafter",
                                  .help = "The next float after x in the direction of y.",
                                  .example = "nextafter(float16(1), 2)"};
  using Loops = Binary<Floats, MlFloats>;
  static constexpr bool keeps_small_floats = true;

  template <std::floating_point T>
  static T apply(T x, T y) {
    return std::nextafter(x, y);
  }
  template <SmallFloat T>
  static T apply(T x, T y) {
    const float from = widened(x);
    const float to = widened(y);
    if (is_nan(to) || from == to) return y;
    if (is_nan(from)) return x;
    if (from == 0) return static_cast<T>(to < 0 ? (1 << (8 * sizeof(T) - 1)) + 1 : 1);
    return static_cast<T>(static_cast<int>(x) + ((from < to) == (from > 0) ? 1 : -1));
  }
};

struct Spacing {
  static constexpr UfuncInfo info{.name = "spacing",
                                  .help = "The distance from x to the next float.",
                                  .example = "spacing(float16(1))"};
  using Loops = Unary<Floats, MlFloats>;
  static constexpr bool keeps_small_floats = true;

  template <std::floating_point T>
  static T apply(T x) {
    constexpr T infinity = std::numeric_limits<T>::infinity();
    return std::nextafter(x, x < 0 ? -infinity : infinity) - x;
  }
  /// NumPy steps upward in float16, and away from zero in the other dtypes.
  static Half apply(Half x) {
    const float value = widened(x);
    const Half next = Nextafter::apply(x, narrowed<Half>(std::numeric_limits<float>::infinity()));
    return narrowed<Half>(std::isinf(value) ? std::numeric_limits<float>::quiet_NaN()
                                            : widened(next) - value);
  }
  template <SmallFloat T>
  static T apply(T x) {
    const float value = widened(x);
    return is_nan(value) ? x
                         : narrowed<T>(widened(static_cast<T>(static_cast<int>(x) + 1)) - value);
  }
};

}  // namespace

std::span<const Ufunc> floating_point_ufuncs() {
  return family<Real, Imag, Conjugate, Isnan, Isnat, Isinf, Isfinite, Signbit, Fabs, Copysign,
                Frexp, Ldexp, Nextafter, Spacing>;
}

}  // namespace ndc::ops::NDC_ISA
