#include <cmath>

#include "engine/cpu/kernels/sleef.h"
#include "engine/ufunc/families/define.h"

// Real arguments go to SLEEF's 1-ulp functions. Eigen's are wrong for infinities and subnormals.

namespace ndc::NDC_ISA {
namespace {

struct Exp {
  static constexpr UfuncInfo info{.name = "exp", .help = "e to the power x.", .example = "exp(1)"};
  using Loops = Unary<Inexacts>;

  template <std::floating_point T>
  static void apply_block(const T* x, T* out, Index count) {
    // SLEEF gives infinity a little before the result overflows, so libm takes those elements.
    constexpr T safe_up_to = std::same_as<T, float> ? 88 : 709;
    int large = 0;
    for (Index index = 0; index < count; ++index) large |= x[index] > safe_up_to;
    if (large == 0) return apply_sleef(NDC_SLEEF(exp, u10), x, out, count);
    for (Index index = 0; index < count; ++index) {
      if (x[index] > safe_up_to) {
        out[index] = std::exp(x[index]);
      } else {
        apply_sleef(NDC_SLEEF(exp, u10), x + index, out + index, 1);
      }
    }
  }
  template <Complex T>
  static T apply(T x) {
    return std::exp(x);
  }
};

struct Log {
  static constexpr UfuncInfo info{
      .name = "log", .help = "The natural logarithm.", .example = "log(e)"};
  using Loops = Unary<Inexacts>;

  template <std::floating_point T>
  static void apply_block(const T* x, T* out, Index count) {
    apply_sleef(NDC_SLEEF(log, u10), x, out, count);
  }
  template <Complex T>
  static T apply(T x) {
    return std::log(x);
  }
};

struct Sin {
  static constexpr UfuncInfo info{
      .name = "sin", .help = "The sine of an angle in radians.", .example = "sin(pi / 2)"};
  using Loops = Unary<Inexacts>;

  template <std::floating_point T>
  static void apply_block(const T* x, T* out, Index count) {
    apply_sleef(NDC_SLEEF(sin, u10), x, out, count);
  }
  template <Complex T>
  static T apply(T x) {
    return std::sin(x);
  }
};

struct Cos {
  static constexpr UfuncInfo info{
      .name = "cos", .help = "The cosine of an angle in radians.", .example = "cos(pi)"};
  using Loops = Unary<Inexacts>;

  template <std::floating_point T>
  static void apply_block(const T* x, T* out, Index count) {
    apply_sleef(NDC_SLEEF(cos, u10), x, out, count);
  }
  template <Complex T>
  static T apply(T x) {
    return std::cos(x);
  }
};

}  // namespace

std::span<const Ufunc> transcendental_ufuncs() { return family<Exp, Log, Sin, Cos>; }

}  // namespace ndc::NDC_ISA
