#include <cmath>
#include <limits>

#include "engine/ops/ufuncs/define.h"
#include "engine/ops/ufuncs/time_arithmetic.h"

namespace ndc::ops::NDC_ISA {
namespace {

template <class T>
struct Division {
  T quotient;
  T remainder;
};

/// Rounds toward zero. `y` is not 0, and the quotient fits.
template <Integer T>
T truncated_quotient(T x, T y) {
  // Processors divide floats in vectors and integers one by one, and for operands this short the
  // float quotient never rounds across a whole number.
  if constexpr (sizeof(T) <= 2) {
    return static_cast<T>(static_cast<int>(static_cast<float>(x) / static_cast<float>(y)));
  } else if constexpr (std::same_as<T, std::int32_t>) {
    return static_cast<T>(static_cast<double>(x) / static_cast<double>(y));
  } else {
    return x / y;
  }
}

/// Python's rounding, toward minus infinity. As in NumPy, division by 0 gives 0 for both parts,
/// and the lowest value over -1 wraps.
template <Integer T>
Division<T> floor_division(T x, T y) {
  const bool negates = std::signed_integral<T> && y == static_cast<T>(-1);
  const T divisor = (y == 0) | negates ? 1 : y;
  T quotient = truncated_quotient(x, divisor);
  auto remainder = static_cast<T>(wrapping(x) - wrapping(quotient) * wrapping(divisor));
  if constexpr (std::signed_integral<T>) {
    const bool rounded_up = (remainder != 0) & ((remainder ^ y) < 0);
    quotient = static_cast<T>(negates ? -wrapping(x) : wrapping(quotient) - rounded_up);
    remainder = static_cast<T>(rounded_up ? remainder + y : remainder);
  }
  return {y == 0 ? T{0} : quotient, remainder};
}

/// The remainder is exact, and the quotient is derived from it so that the two agree.
template <std::floating_point T>
Division<T> floor_division(T x, T y) {
  T remainder = std::fmod(x, y);
  if (y == 0) return {x / y, remainder};
  T quotient = (x - remainder) / y;
  if (remainder == 0) {
    remainder = std::copysign(T{0}, y);
  } else if ((y < 0) != (remainder < 0)) {
    remainder += y;
    quotient -= 1;
  }
  if (quotient == 0) return {std::copysign(T{0}, x / y), remainder};
  const T whole = std::floor(quotient);  // It is a whole number but for rounding.
  return {quotient - whole > T{0.5} ? whole + 1 : whole, remainder};
}

struct FloorDivide : DividingTimes {
  static constexpr UfuncInfo info{.name = "floor_divide",
                                  .help = "x // y, rounded down. An integer over 0 is 0.",
                                  .example = "floor_divide(-7, 2)",
                                  .divides = true};
  using Loops = Join<Binary<Integers, Floats>, TimeDivisions>;

  /// As in NumPy, a duration over a number rounds toward zero even here.
  using DividingTimes::apply;
  static std::int64_t apply(Timedelta x, Timedelta y) {
    return is_nan(x) | is_nan(y) ? 0 : apply(steps_of(x), steps_of(y));
  }

  template <class T>
  static T apply(T x, T y) {
    return floor_division(x, y).quotient;
  }
  template <std::signed_integral T>
  static FlagFor<T> wrapped(T x, T y, T /*quotient*/) {
    return (x == std::numeric_limits<T>::min()) & (y == -1);
  }
};

struct Remainder {
  static constexpr UfuncInfo info{.name = "remainder",
                                  .alias = "mod",
                                  .help = "x % y, with the sign of y.",
                                  .example = "remainder(-7, 3)",
                                  .divides = true};
  using Loops = Binary<Integers, Floats, Timedeltas>;

  static Timedelta apply(Timedelta x, Timedelta y) {
    return is_nan(x) | is_nan(y) | (steps_of(y) == 0) ? not_a_time<Timedelta>
                                                      : Timedelta{apply(steps_of(x), steps_of(y))};
  }

  template <class T>
  static T apply(T x, T y) {
    return floor_division(x, y).remainder;
  }
};

struct Divmod : FloorDivide {
  static constexpr UfuncInfo info{
      .name = "divmod", .help = "x // y and x % y.", .example = "divmod(-7, 2)", .divides = true};
  using Loops = Binary<Integers, Floats, Timedeltas>;
  using Second = Remainder;
};

struct Fmod {
  static constexpr UfuncInfo info{.name = "fmod",
                                  .help = "The remainder of x / y, with the sign of x.",
                                  .example = "fmod(-7, 3)"};
  using Loops = Binary<Integers, Floats>;

  template <Integer T>
  static T apply(T x, T y) {
    const T divisor = (y == 0) | (std::signed_integral<T> && y == static_cast<T>(-1)) ? 1 : y;
    return static_cast<T>(x - truncated_quotient(x, divisor) * divisor);
  }
  template <std::floating_point T>
  static T apply(T x, T y) {
    return std::fmod(x, y);
  }
};

template <std::unsigned_integral T>
T common_divisor(T x, T y) {
  while (y != 0) x = std::exchange(y, static_cast<T>(x % y));
  return x;
}

struct Gcd {
  static constexpr UfuncInfo info{.name = "gcd",
                                  .help = "The greatest common divisor.",
                                  .example = "gcd(12, 20)",
                                  .identity = Identity::zero,
                                  .instead_for_bools = "use astype(int8) to get numbers"};
  using Loops = Binary<Integers>;

  template <class T>
  static T apply(T x, T y) {
    return static_cast<T>(common_divisor(magnitude(x), magnitude(y)));
  }
};

struct Lcm {
  static constexpr UfuncInfo info{.name = "lcm",
                                  .help = "The least common multiple.",
                                  .example = "lcm(12, 20)",
                                  .instead_for_bools = "use astype(int8) to get numbers"};
  using Loops = Binary<Integers>;

  template <class T>
  static bool overflows(T x, T y, T& multiple) {
    const auto divisor = common_divisor(magnitude(x), magnitude(y));
    return __builtin_mul_overflow(divisor == 0 ? 0 : magnitude(x) / divisor, magnitude(y),
                                  &multiple);
  }
  template <class T>
  static T apply(T x, T y) {
    overflows(x, y, x);
    return x;
  }
  template <class T>
  static FlagFor<T> wrapped(T x, T y, T multiple) {
    return overflows(x, y, multiple);
  }
};

}  // namespace

std::span<const Ufunc> division_ufuncs() {
  return family<FloorDivide, Remainder, Divmod, Fmod, Gcd, Lcm>;
}

}  // namespace ndc::ops::NDC_ISA
