#include <numbers>

#include "engine/ops/simd/exp.h"
#include "engine/ops/simd/sleef.h"
#include "engine/ops/ufuncs/define.h"

namespace ndc::ops::NDC_ISA {
namespace {

struct Exp : ByQuickExp<BySleef<Exp, NDC_SLEEF(exp, u10)>> {
  static constexpr UfuncInfo info{.name = "exp", .help = "e to the power x.", .example = "exp(1)"};
  using Loops = Unary<Inexacts>;

  static double rescue(double x) { return std::exp(x); }
  template <Complex T>
  static T apply(T x) {
    return std::exp(x);
  }
};

struct Exp2 : BySleef<Exp2, NDC_SLEEF(exp2, u10)> {
  static constexpr UfuncInfo info{
      .name = "exp2", .help = "2 to the power x.", .example = "exp2(10)"};
  using Loops = Unary<Inexacts>;

  static double rescue(double x) { return std::exp2(x); }
  template <Complex T>
  static T apply(T x) {
    return T(std::exp(Complex128(x) * std::numbers::ln2));
  }
};

struct Expm1 : BySleef<Expm1, NDC_SLEEF(expm1, u10)> {
  static constexpr UfuncInfo info{
      .name = "expm1", .help = "exp(x) - 1, accurate near zero.", .example = "expm1(1e-10)"};
  using Loops = Unary<Inexacts>;

  static long double rescue(long double x) { return std::expm1(x); }
  template <Complex T>
  static T apply(T x) {
    const double real = x.real();
    const double imag = x.imag();
    const double half_sine = std::sin(imag / 2);
    return T(Complex128(std::expm1(real) * std::cos(imag) - 2 * half_sine * half_sine,
                        imag == 0 ? imag : std::exp(real) * std::sin(imag)));
  }
};

struct Log : BySleef<Log, NDC_SLEEF(log, u10)> {
  static constexpr UfuncInfo info{
      .name = "log", .help = "The natural logarithm.", .example = "log(e)"};
  using Loops = Unary<Inexacts>;

  template <Complex T>
  static T apply(T x) {
    return std::log(x);
  }
};

struct Log2 : BySleef<Log2, NDC_SLEEF(log2, u10)> {
  static constexpr UfuncInfo info{
      .name = "log2", .help = "The logarithm to base 2.", .example = "log2(1024)"};
  using Loops = Unary<Inexacts>;

  template <Complex T>
  static T apply(T x) {
    return std::log(x) * std::numbers::log2e_v<typename T::value_type>;
  }
};

struct Log10 : BySleef<Log10, NDC_SLEEF(log10, u10)> {
  static constexpr UfuncInfo info{
      .name = "log10", .help = "The logarithm to base 10.", .example = "log10(1000)"};
  using Loops = Unary<Inexacts>;

  template <Complex T>
  static T apply(T x) {
    return std::log(x) * std::numbers::log10e_v<typename T::value_type>;
  }
};

struct Log1p : BySleef<Log1p, NDC_SLEEF(log1p, u10)> {
  static constexpr UfuncInfo info{
      .name = "log1p", .help = "log(1 + x), accurate near zero.", .example = "log1p(1e-10)"};
  using Loops = Unary<Inexacts>;

  static long double rescue(long double x) { return std::log1p(x); }
  template <Complex T>
  static T apply(T x) {
    const Complex128 z(x);
    const Complex128 whole = std::log(z + 1.0);
    if (!(std::abs(z) < 0.5)) return T(whole);
    return T(
        Complex128(std::log1p(z.real() * (2 + z.real()) + z.imag() * z.imag()) / 2, whole.imag()));
  }
};

/// The larger operand plus a correction of at most log(2), so that nothing overflows. `Power` is
/// the exponential of the base, and `Operation::scale` turns natural logarithms into that base's.
template <class Operation, class Power>
struct LogOfSum {
  using Loops = Binary<Floats>;

  template <std::floating_point T>
  static void apply_block(const T* x, const T* y, T* out, Index count) {
    constexpr Index step = 256;
    std::array<double, step> terms;
    for (; count > 0; count -= step, x += step, y += step, out += step) {
      const Index part = count < step ? count : step;
      // Equal infinities have no difference.
      for (Index i = 0; i < part; ++i)
        terms[i] = x[i] == y[i] ? 0 : -std::fabs(double{x[i]} - y[i]);
      Power::apply_block(terms.data(), terms.data(), part);
      Log1p::apply_block(terms.data(), terms.data(), part);
      for (Index i = 0; i < part; ++i)
        out[i] = static_cast<T>((x[i] > y[i] ? x[i] : y[i]) + terms[i] * Operation::scale);
    }
  }
};

struct Logaddexp : LogOfSum<Logaddexp, Exp> {
  static constexpr UfuncInfo info{.name = "logaddexp",
                                  .help = "log(exp(x) + exp(y)), without overflow on the way.",
                                  .example = "logaddexp(1000, 1000)",
                                  .identity = Identity::minus_infinity};
  static constexpr double scale = 1;
};

struct Logaddexp2 : LogOfSum<Logaddexp2, Exp2> {
  static constexpr UfuncInfo info{.name = "logaddexp2",
                                  .help = "log2(2**x + 2**y), without overflow on the way.",
                                  .example = "logaddexp2(3, 3)",
                                  .identity = Identity::minus_infinity};
  static constexpr double scale = std::numbers::log2e;
};

struct Cbrt : BySleef<Cbrt, NDC_SLEEF(cbrt, u10)> {
  static constexpr UfuncInfo info{.name = "cbrt", .help = "The cube root.", .example = "cbrt(-27)"};
  using Loops = Unary<Floats>;
};

}  // namespace

std::span<const Ufunc> exponential_ufuncs() {
  return family<Exp, Exp2, Expm1, Log, Log2, Log10, Log1p, Logaddexp, Logaddexp2, Cbrt>;
}

}  // namespace ndc::ops::NDC_ISA
