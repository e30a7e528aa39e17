#pragma once

#include "engine/ops/ufuncs/define.h"

// The arithmetic of dates and durations, for the operations to inherit.

namespace ndc::ops::NDC_ISA {

/// NaN for NaT.
inline double steps_as_float(Timedelta x) {
  return is_nan(x) ? __builtin_nan("") : static_cast<double>(steps_of(x));
}

/// Rounds toward zero. What is not finite becomes NaT, as in NumPy.
inline Timedelta whole_steps(double steps) {
  return __builtin_fabs(steps) < 0x1p63 ? Timedelta{static_cast<std::int64_t>(steps)}
                                        : not_a_time<Timedelta>;
}

inline Fault fault_of_steps(double steps) {
  return __builtin_fabs(steps) >= 0x1p63 && !__builtin_isinf(steps) ? Fault::time_overflow
                                                                    : Fault::none;
}

/// `steps` as a time, unless an operand is NaT.
template <Time T>
T time_or_nat(std::uint64_t steps, auto... operands) {
  return (is_nan(operands) | ...) ? not_a_time<T> : static_cast<T>(steps);
}

/// A time that lands on the value of NaT is out of range too.
Fault time_fault(bool has_overflowed, std::int64_t steps, auto... operands) {
  const bool is_lost = has_overflowed || is_nan(Timedelta{steps});
  return is_lost && !(is_nan(operands) | ...) ? Fault::time_overflow : Fault::none;
}

struct AddingTimes {
  template <Time X, Time Y>
  static auto apply(X x, Y y) {
    using Sum = std::conditional_t<std::same_as<X, Y>, Timedelta, Datetime>;
    return time_or_nat<Sum>(wrapping(steps_of(x)) + wrapping(steps_of(y)), x, y);
  }
  static Fault fault(Time auto x, Time auto y) {
    std::int64_t sum = 0;
    const bool has_overflowed = __builtin_add_overflow(steps_of(x), steps_of(y), &sum);
    return time_fault(has_overflowed, sum, x, y);
  }
};

struct SubtractingTimes {
  template <Time X, Time Y>
  static auto apply(X x, Y y) {
    using Difference = std::conditional_t<std::same_as<X, Y>, Timedelta, Datetime>;
    return time_or_nat<Difference>(wrapping(steps_of(x)) - wrapping(steps_of(y)), x, y);
  }
  static Fault fault(Time auto x, Time auto y) {
    std::int64_t difference = 0;
    const bool has_overflowed = __builtin_sub_overflow(steps_of(x), steps_of(y), &difference);
    return time_fault(has_overflowed, difference, x, y);
  }
};

struct MultiplyingTimes {
  static Timedelta apply(std::same_as<Timedelta> auto x, std::int64_t y) {
    return time_or_nat<Timedelta>(wrapping(steps_of(x)) * wrapping(y), x);
  }
  static Timedelta apply(std::same_as<Timedelta> auto x, double y) {
    return whole_steps(steps_as_float(x) * y);
  }
  static Timedelta apply(auto x, std::same_as<Timedelta> auto y) { return apply(y, x); }
  static Fault fault(std::same_as<Timedelta> auto x, std::int64_t y) {
    std::int64_t product = 0;
    const bool has_overflowed = __builtin_mul_overflow(steps_of(x), y, &product);
    return time_fault(has_overflowed, product, x);
  }
  static Fault fault(std::same_as<Timedelta> auto x, double y) {
    return fault_of_steps(steps_as_float(x) * y);
  }
  static Fault fault(auto x, std::same_as<Timedelta> auto y) { return fault(y, x); }
};

using TimeDivisions = Types<Signature<Timedelta, std::int64_t>, Signature<Timedelta, double>,
                            Signature<Timedelta, Timedelta>>;

/// A duration over a number.
struct DividingTimes {
  static Timedelta apply(Timedelta x, std::int64_t y) {
    return is_nan(x) | (y == 0) ? not_a_time<Timedelta> : Timedelta{steps_of(x) / y};
  }
  static Timedelta apply(Timedelta x, double y) { return whole_steps(steps_as_float(x) / y); }
  static Fault fault(Timedelta x, double y) { return fault_of_steps(steps_as_float(x) / y); }
  static Fault fault(Timedelta /*x*/, std::int64_t /*y*/) { return Fault::none; }
};

}  // namespace ndc::ops::NDC_ISA
