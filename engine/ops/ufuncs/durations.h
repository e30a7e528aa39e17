#pragma once

#include "engine/ops/ufuncs/define.h"

// What the operations that scale a duration share.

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
