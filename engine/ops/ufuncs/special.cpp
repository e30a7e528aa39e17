#include "engine/ops/simd/sleef.h"
#include "engine/ops/ufuncs/define.h"

namespace ndc::ops::NDC_ISA {
namespace {

struct Erf : BySleef<Erf, NDC_SLEEF(erf, u10)> {
  static constexpr UfuncInfo info{
      .name = "erf", .help = "The error function.", .example = "erf(1)"};
  using Loops = Unary<Floats>;

  /// It loses digits near the subnormals.
  template <class T>
  static bool is_beyond_sleef(T x) {
    return (x != 0) & (std::fabs(x) < T{0x1p-90});
  }
  static long double rescue(long double x) { return std::erf(x); }
};

struct Erfc : BySleef<Erfc, NDC_SLEEF(erfc, u15)> {
  static constexpr UfuncInfo info{
      .name = "erfc", .help = "1 - erf(x), accurate for large x.", .example = "erfc(1)"};
  using Loops = Unary<Floats>;

  /// It loses digits near the subnormals.
  static bool is_beyond_sleef(float x) { return (x > 8) & (x < 11); }
  static bool is_beyond_sleef(double x) { return (x > 25) & (x < 28); }
  static long double rescue(long double x) { return std::erfc(x); }
};

struct Gamma : BySleef<Gamma, NDC_SLEEF(tgamma, u10)> {
  static constexpr UfuncInfo info{
      .name = "gamma",
      .help = "The gamma function, which is (x - 1)! for whole numbers.",
      .example = "gamma(6)"};
  using Loops = Unary<Floats>;

  /// It loses the sign of a result that underflows.
  static bool is_beyond_sleef(auto x) { return x < -30; }
  static long double rescue(long double x) { return std::tgamma(x); }
};

struct Lgamma : BySleef<Lgamma, NDC_SLEEF(lgamma, u10)> {
  static constexpr UfuncInfo info{.name = "lgamma",
                                  .alias = "gammaln",
                                  .help = "log(abs(gamma(x))), without overflow on the way.",
                                  .example = "lgamma(1000)"};
  using Loops = Unary<Floats>;

  /// There SLEEF bounds only the absolute error.
  static bool is_beyond_sleef(auto x) { return x < 0; }
  static long double rescue(long double x) {
    int sign = 0;
    return lgammal_r(x, &sign);
  }
};

}  // namespace

std::span<const Ufunc> special_ufuncs() { return family<Erf, Erfc, Gamma, Lgamma>; }

}  // namespace ndc::ops::NDC_ISA
