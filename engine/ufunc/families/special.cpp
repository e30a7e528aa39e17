#include "engine/cpu/kernels/sleef.h"
#include "engine/ufunc/families/define.h"

namespace ndc::NDC_ISA {
namespace {

struct Erf : BySleef<Erf, NDC_SLEEF(erf, u10)> {
  static constexpr UfuncInfo info{
      .name = "erf", .help = "The error function.", .example = "erf(1)"};
  using Loops = Unary<Floats>;
};

struct Erfc : BySleef<Erfc, NDC_SLEEF(erfc, u15)> {
  static constexpr UfuncInfo info{
      .name = "erfc", .help = "1 - erf(x), accurate for large x.", .example = "erfc(1)"};
  using Loops = Unary<Floats>;
};

struct Gamma : BySleef<Gamma, NDC_SLEEF(tgamma, u10)> {
  static constexpr UfuncInfo info{
      .name = "gamma",
      .help = "The gamma function, which is (x - 1)! for whole numbers.",
      .example = "gamma(6)"};
  using Loops = Unary<Floats>;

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

}  // namespace ndc::NDC_ISA
