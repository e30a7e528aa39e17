#include "engine/ops/special_module/entry.h"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>

namespace {

namespace math = boost::math;
namespace policies = math::policies;

/// Without promotion to long double, which is several times as slow and differs between processors.
using Policy = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>, policies::promote_double<false>>;

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
constexpr double infinite = std::numeric_limits<double>::infinity();

/// Boost.Math reaches an order of a Bessel function by that many steps of a recurrence.
constexpr double highest_order = 1e6;

bool is_whole(double x) { return x == std::floor(x); }

double inverse_erf(double y) { return math::erf_inv(y, Policy()); }
double inverse_erfc(double y) { return math::erfc_inv(y, Policy()); }

double digamma(double x) {
  if (x == 0) return -1 / x;
  if (x == infinite) return x;
  return x < 0 && is_whole(x) ? undefined : math::digamma(x, Policy());
}

/// J, or Y if `is_second`.
double bessel(bool is_second, double order, double x) {
  if (std::isinf(x) || (x < 0 && (is_second || !is_whole(order)))) return undefined;
  if (order < 0) {
    if (std::isinf(order)) return undefined;
    // Boost.Math would convert the whole part to an int.
    const double angle = std::fmod(order, 2);
    // The reflection formula. A term with a factor of 0 is left out, as it may be infinite.
    const double own = math::cos_pi(angle, Policy());
    const double other = math::sin_pi(is_second ? -angle : angle, Policy());
    return (own == 0 ? 0 : own * bessel(is_second, -order, x)) +
           (other == 0 ? 0 : other * bessel(!is_second, -order, x));
  }
  // Far enough below the order, J underflows and Y overflows.
  const bool is_far_below = order > 5000 && std::fabs(x) < order / 2;
  if (is_far_below || (is_second && x == 0)) return is_second ? -infinite : 0;
  if (order > highest_order) return undefined;
  if (!is_second) return math::cyl_bessel_j(order, x, Policy());
  const double result = math::cyl_neumann(order, x, Policy());
  return x < order && !std::isfinite(result) ? -infinite : result;
}

double bessel_j(double order, double x) { return bessel(false, order, x); }
double bessel_y(double order, double x) { return bessel(true, order, x); }

/// Past this, a parameter of a distribution makes Boost.Math's series long and inexact, and a
/// normal approximation is the better.
constexpr double largest_parameter = 1e11;

template <bool IsUpper>
double normal_tail(double z) {
  return std::erfc((IsUpper ? z : -z) / std::sqrt(2.0)) / 2;
}

/// A distribution function, or its complement, where all the mass is on one side.
template <bool IsUpper>
double certain(bool is_below) {
  return is_below != IsUpper ? 1 : 0;
}

template <bool IsUpper>
double incomplete_gamma(double a, double x) {
  if (a < 0 || x < 0 || (a == x && (a == 0 || a == infinite))) return undefined;
  // Far enough from the mean, the other tail is below the smallest double.
  if (a == 0 || x == 0 || std::isinf(a) || std::fabs(x - a) > 1000 + 50 * std::sqrt(a))
    return certain<IsUpper>(x > a);
  // Wilson and Hilferty's: the cube root is nearly normal.
  if (a > largest_parameter)
    return normal_tail<IsUpper>(3 * std::sqrt(a) *
                                (std::expm1(std::log1p((x - a) / a) / 3) + 1 / (9 * a)));
  return IsUpper ? math::gamma_q(a, x, Policy()) : math::gamma_p(a, x, Policy());
}

template <bool IsUpper>
double incomplete_beta(double a, double b, double x) {
  if (a < 0 || b < 0 || x < 0 || x > 1 || (a == b && (a == 0 || a == infinite))) return undefined;
  if (a == 0 || b == infinite) return certain<IsUpper>(x > 0);
  if (b == 0 || a == infinite) return certain<IsUpper>(x == 1);
  if (std::min(a, b) > largest_parameter) {
    const double mean = 1 / (1 + b / a);
    return normal_tail<IsUpper>((x / mean - 1) * std::sqrt(a) * std::sqrt(1 + a / b));
  }
  return IsUpper ? math::ibetac(a, b, x, Policy()) : math::ibeta(a, b, x, Policy());
}

double student_t(double freedom, double t) {
  if (freedom <= 0) return undefined;
  if (freedom > 1e20) return normal_tail<false>(t);
  // The two arguments add up to 1, and the smaller one has all its digits.
  const double square = t * t;
  const double tails = square < freedom
                           ? incomplete_beta<true>(0.5, freedom / 2, square / (freedom + square))
                           : incomplete_beta<false>(freedom / 2, 0.5, freedom / (freedom + square));
  return t > 0 ? 1 - tails / 2 : tails / 2;
}

/// NaN for NaN, and where a series does not converge.
template <auto Function, class... In>
double guarded(In... x) {
  try {
    return (std::isnan(x) || ...) ? undefined : Function(x...);
  } catch (const std::exception&) {
    return undefined;
  }
}

}  // namespace

const SpecialFunctions ndc_special_functions_1{
    .erfinv = guarded<inverse_erf>,
    .erfcinv = guarded<inverse_erfc>,
    .digamma = guarded<digamma>,
    .jv = guarded<bessel_j>,
    .yv = guarded<bessel_y>,
    .gammainc = guarded<incomplete_gamma<false>>,
    .gammaincc = guarded<incomplete_gamma<true>>,
    .betainc = guarded<incomplete_beta<false>>,
    .betaincc = guarded<incomplete_beta<true>>,
    .stdtr = guarded<student_t>,
};
