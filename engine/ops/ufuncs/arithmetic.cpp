#include <algorithm>
#include <cmath>

#include "engine/ops/simd/eigen.h"
#include "engine/ops/simd/sleef.h"
#include "engine/ops/ufuncs/define.h"
#include "engine/ops/ufuncs/time_arithmetic.h"

// Floats go through Eigen. It has no packets for most integer types, so those are plain loops that
// the compiler vectorises.

namespace ndc::ops::NDC_ISA {
namespace {

/// Not 0 if the sign bit is set.
template <std::signed_integral T>
FlagFor<T> sign_bit(T x) {
  return static_cast<FlagFor<T>>(wrapping(x) & wrapping(std::numeric_limits<T>::min()));
}

struct Add : AddingTimes {
  static constexpr UfuncInfo info{.name = "add",
                                  .help = "x + y. For bools, whether either is true.",
                                  .example = "add(1, 2)",
                                  .identity = Identity::zero};
  using Loops = Join<Binary<NumpyNumbers, Timedeltas, Texts>,
                     Types<Signature<Datetime, Timedelta>, Signature<Timedelta, Datetime>>>;
  static constexpr bool often_accumulates = true;

  template <std::floating_point T>
  static void apply_block(const T* x, const T* y, T* out, Index count) {
    mapped(out, count) = mapped(x, count) + mapped(y, count);
  }
  template <std::floating_point T>
  static T apply(T x, T y) {
    return x + y;
  }
  static bool apply(bool x, bool y) { return x | y; }
  template <Integer T>
  static T apply(T x, T y) {
    return static_cast<T>(wrapping(x) + wrapping(y));
  }
  template <Integer T>
  static FlagFor<T> wrapped(T x, T y, T sum) {
    if constexpr (std::signed_integral<T>) {
      return sign_bit(static_cast<T>((x ^ sum) & (y ^ sum)));
    } else {
      return std::max(x, sum) ^ sum;
    }
  }
  template <Complex T>
  static T apply(T x, T y) {
    return x + y;
  }
  using AddingTimes::apply;
  static Text apply(Text x, Text y) { return concatenated(x, y); }
};

struct Subtract : SubtractingTimes {
  static constexpr UfuncInfo info{
      .name = "subtract",
      .help = "x - y.",
      .example = "subtract(5, 3)",
      .instead_for_bools = "use ^ to find where they differ, or astype(int8) first"};
  using Loops = Join<Binary<Numbers, Times>, Types<Signature<Datetime, Timedelta>>>;

  template <std::floating_point T>
  static void apply_block(const T* x, const T* y, T* out, Index count) {
    mapped(out, count) = mapped(x, count) - mapped(y, count);
  }
  template <Integer T>
  static T apply(T x, T y) {
    return static_cast<T>(wrapping(x) - wrapping(y));
  }
  template <Integer T>
  static FlagFor<T> wrapped(T x, T y, T difference) {
    return Add::wrapped(difference, y, x);
  }
  template <Complex T>
  static T apply(T x, T y) {
    return x - y;
  }
  using SubtractingTimes::apply;
};

struct Multiply : MultiplyingTimes {
  static constexpr UfuncInfo info{.name = "multiply",
                                  .help = "x * y. For bools, whether both are true.",
                                  .example = "multiply(2, 3)",
                                  .identity = Identity::one};
  using Loops = Join<Binary<NumpyNumbers>,
                     Types<Signature<Timedelta, std::int64_t>, Signature<std::int64_t, Timedelta>,
                           Signature<Timedelta, double>, Signature<double, Timedelta>>>;
  static constexpr bool often_accumulates = true;

  template <std::floating_point T>
  static void apply_block(const T* x, const T* y, T* out, Index count) {
    mapped(out, count) = mapped(x, count) * mapped(y, count);
  }
  template <std::floating_point T>
  static T apply(T x, T y) {
    return x * y;
  }
  static bool apply(bool x, bool y) { return x & y; }
  template <Integer T>
  static T apply(T x, T y) {
    return static_cast<T>(wrapping(x) * wrapping(y));
  }
  template <Integer T>
  static FlagFor<T> wrapped(T x, T y, T product) {
    if constexpr (sizeof(T) == 8) {
      return __builtin_mul_overflow(x, y, &product);
    } else {
      using Unsigned = FlagFor<std::array<T, 2>>;
      using Wide =
          std::conditional_t<std::signed_integral<T>, std::make_signed_t<Unsigned>, Unsigned>;
      const auto high = static_cast<T>(static_cast<Wide>(Wide{x} * Wide{y}) >> 8 * sizeof(T));
      return static_cast<FlagFor<T>>(high ^ (product < 0 ? -1 : 0));
    }
  }
  template <Integer T>
  requires(sizeof(T) >= 4) static bool cannot_wrap(FlagFor<T> x_bits, FlagFor<T> y_bits) {
    return std::bit_width(x_bits) + std::bit_width(y_bits) < std::numeric_limits<T>::digits;
  }
  template <Complex T>
  static T apply(T x, T y) {
    return complex_product(x, y);
  }
  using MultiplyingTimes::apply;
};

struct Divide : DividingTimes {
  static constexpr UfuncInfo info{.name = "divide",
                                  .alias = "true_divide",
                                  .help = "x / y. Integers give float64.",
                                  .example = "divide(1, 4)",
                                  .promotion = Promotion::true_division,
                                  .divides = true};
  using Loops = Join<Binary<Inexacts>, TimeDivisions>;

  template <std::floating_point T>
  static void apply_block(const T* x, const T* y, T* out, Index count) {
    mapped(out, count) = mapped(x, count) / mapped(y, count);
  }

  using DividingTimes::apply;
  static double apply(Timedelta x, Timedelta y) { return steps_as_float(x) / steps_as_float(y); }

  /// Smith's method, which does not square the divisor and so does not overflow early.
  template <Complex T>
  static T apply(T x, T y) {
    const auto [a, b, c, d] = std::array{x.real(), x.imag(), y.real(), y.imag()};
    if (c == 0 && d == 0) return {a / std::abs(c), b / std::abs(c)};
    if (std::abs(c) >= std::abs(d)) {
      const auto ratio = d / c;
      const auto scale = 1 / (c + d * ratio);
      return {(a + b * ratio) * scale, (b + negated(a) * ratio) * scale};
    }
    const auto ratio = c / d;
    const auto scale = 1 / (d + c * ratio);
    return {(a * ratio + b) * scale, (b * ratio + negated(a)) * scale};
  }
};

struct Power : BySleef<Power, NDC_SLEEF(pow, u10)> {
  static constexpr UfuncInfo info{
      .name = "power",
      .alias = "pow",
      .help = "x ** y. An integer to a negative integer power is an error.",
      .example = "power(2, 10)"};
  using Loops = Binary<Numbers>;

  template <class T, class Exponent>
  static T by_squaring(T base, Exponent exponent) {
    T result{1};
    for (bool started = false; exponent != 0; exponent /= 2, base = Multiply::apply(base, base)) {
      if (exponent % 2 == 0) continue;
      result = started ? Multiply::apply(result, base) : base;
      started = true;
    }
    return result;
  }

  template <std::signed_integral T>
  static Fault fault(T /*x*/, T y) {
    return y < 0 ? Fault::negative_integer_power : Fault::none;
  }
  template <Integer T>
  static T apply(T x, T y) {
    return by_squaring(x, y);
  }
  template <Integer T>
  static FlagFor<T> wrapped(T base, T exponent, T /*power*/) {
    bool wrapped = false;
    for (T result = 1; exponent > 0; exponent /= 2) {
      if (exponent % 2 != 0) wrapped |= __builtin_mul_overflow(result, base, &result);
      if (exponent > 1) wrapped |= __builtin_mul_overflow(base, base, &base);
    }
    return wrapped;
  }
  template <Integer T>
  static bool cannot_wrap(FlagFor<T> x_bits, FlagFor<T> y_bits) {
    constexpr unsigned digits = std::numeric_limits<T>::digits;
    return y_bits < digits && static_cast<unsigned>(std::bit_width(x_bits) * y_bits) < digits;
  }

  static double rescue(double x, double y) { return std::pow(x, y); }

  /// Small whole exponents multiply, as in NumPy, so that `1j ** 2` is exact.
  template <Complex T>
  static T apply(T x, T y) {
    constexpr auto nan = std::numeric_limits<typename T::value_type>::quiet_NaN();
    if (y == T{}) return T{1};
    if (x == T{}) return y.real() > 0 ? T{} : T{nan, nan};
    if (y.imag() != 0 || std::abs(y.real()) >= 100 || y.real() != std::trunc(y.real())) {
      return std::pow(x, y);
    }
    const T result = by_squaring(x, static_cast<int>(std::abs(y.real())));
    return y.real() < 0 ? Divide::apply(T{1}, result) : result;
  }
};

struct FloatPower : Power {
  static constexpr UfuncInfo info{.name = "float_power",
                                  .help = "x ** y, in float64 or complex128.",
                                  .example = "float_power(2, -1)"};
  using Loops = Binary<Types<double, Complex128>>;
};

struct Reciprocal {
  static constexpr UfuncInfo info{.name = "reciprocal",
                                  .help = "1 / x. Integers stay integers, rounded toward zero.",
                                  .example = "reciprocal(4.0)"};
  using Loops = Unary<Numbers>;

  template <Integer T>
  static T apply(T x) {
    return x == 1 || (std::signed_integral<T> && x == static_cast<T>(-1)) ? x : T{0};
  }
  template <std::floating_point T>
  static T apply(T x) {
    return 1 / x;
  }
  template <Complex T>
  static T apply(T x) {
    return Divide::apply(T{1}, x);
  }
};

struct Square {
  static constexpr UfuncInfo info{.name = "square", .help = "x * x.", .example = "square(7)"};
  using Loops = Unary<Numbers>;

  template <std::floating_point T>
  static void apply_block(const T* x, T* out, Index count) {
    mapped(out, count) = mapped(x, count).square();
  }
  template <class T>
  static T apply(T x) {
    return Multiply::apply(x, x);
  }
  template <Integer T>
  static FlagFor<T> wrapped(T x, T square) {
    return Multiply::wrapped(x, x, square);
  }
  template <Integer T>
  requires(sizeof(T) >= 4) static bool cannot_wrap(FlagFor<T> bits, FlagFor<T> /*unused*/) {
    return Multiply::cannot_wrap<T>(bits, bits);
  }
};

struct Sqrt {
  static constexpr UfuncInfo info{.name = "sqrt",
                                  .help = "The square root; NaN for a negative real number.",
                                  .example = "sqrt(2)"};
  using Loops = Unary<Inexacts>;

  /// Correctly rounded only because EIGEN_FAST_MATH is 0.
  template <std::floating_point T>
  static void apply_block(const T* x, T* out, Index count) {
    mapped(out, count) = mapped(x, count).sqrt();
  }
  template <Complex T>
  static T apply(T x) {
    return std::sqrt(x);
  }
};

struct Negative {
  static constexpr UfuncInfo info{.name = "negative",
                                  .help = "-x.",
                                  .example = "negative(3)",
                                  .instead_for_bools = "use ~ to invert it, or astype(int8) first"};
  using Loops = Unary<Numbers, Timedeltas>;

  /// Not through Eigen, whose AVX packets compute 0 - x and so lose the sign of zero.
  template <class T>
  static T apply(T x) {
    return -x;
  }
  template <Integer T>
  static T apply(T x) {
    return static_cast<T>(-wrapping(x));
  }
  /// NaT is its own negative.
  static Timedelta apply(Timedelta x) { return Timedelta{apply(steps_of(x))}; }
  template <Integer T>
  static FlagFor<T> wrapped(T x, T negative) {
    return Subtract::wrapped(T{0}, x, negative);
  }
};

struct Positive {
  static constexpr UfuncInfo info{.name = "positive",
                                  .help = "+x.",
                                  .example = "positive(3)",
                                  .instead_for_bools = "use astype(int8) to get numbers"};
  using Loops = Unary<Numbers, Timedeltas>;

  template <class T>
  static T apply(T x) {
    return x;
  }
};

struct Absolute {
  static constexpr UfuncInfo info{.name = "absolute",
                                  .alias = "abs",
                                  .help = "The distance from zero; real for a complex number.",
                                  .example = "abs(3 + 4j)"};
  using Loops = Unary<NumpyNumbers, Timedeltas>;

  template <std::floating_point T>
  static void apply_block(const T* x, T* out, Index count) {
    mapped(out, count) = mapped(x, count).abs();
  }
  template <std::unsigned_integral T>
  static T apply(T x) {
    return x;
  }
  template <std::signed_integral T>
  static T apply(T x) {
    return x < 0 ? Negative::apply(x) : x;
  }
  static Timedelta apply(Timedelta x) { return Timedelta{apply(steps_of(x))}; }
  template <std::signed_integral T>
  static FlagFor<T> wrapped(T /*x*/, T size) {
    return sign_bit(size);
  }
  template <Complex T>
  static auto apply(T x) {
    // This vectorises, and hypot does not. The scale keeps the squares in range.
    const double real = std::fabs(x.real());
    const double imag = std::fabs(x.imag());
    const double larger = real > imag ? real : imag;
    const double scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-500 ? 0x1p600 : 1;
    const double unscale = larger > 0x1p500 ? 0x1p600 : larger < 0x1p-500 ? 0x1p-600 : 1;
    const double size =
        std::sqrt((real * scale) * (real * scale) + (imag * scale) * (imag * scale)) * unscale;
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return static_cast<typename T::value_type>((real == infinity) | (imag == infinity) ? infinity
                                                                                       : size);
  }
};

}  // namespace

std::span<const Ufunc> arithmetic_ufuncs() {
  return family<Add, Subtract, Multiply, Divide, Reciprocal, Square, Sqrt, Negative, Positive,
                Absolute>;
}

std::span<const Ufunc> power_ufuncs() { return family<Power, FloatPower>; }

}  // namespace ndc::ops::NDC_ISA
