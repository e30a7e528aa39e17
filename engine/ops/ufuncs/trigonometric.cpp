#include <numbers>

#include "engine/ops/simd/sine.h"
#include "engine/ops/simd/sleef.h"
#include "engine/ops/ufuncs/define.h"

namespace ndc::ops::NDC_ISA {
namespace {

struct Sin : ByQuickSine<0, NDC_SLEEF(sin, u10)> {
  static constexpr UfuncInfo info{
      .name = "sin", .help = "The sine of an angle in radians.", .example = "sin(pi / 2)"};
  using Loops = Unary<Inexacts>;

  template <Complex T>
  static T apply(T x) {
    return std::sin(x);
  }
};

struct Cos : ByQuickSine<1, NDC_SLEEF(cos, u10)> {
  static constexpr UfuncInfo info{
      .name = "cos", .help = "The cosine of an angle in radians.", .example = "cos(pi)"};
  using Loops = Unary<Inexacts>;

  template <Complex T>
  static T apply(T x) {
    return std::cos(x);
  }
};

struct Tan : BySleef<Tan, NDC_SLEEF(tan, u10)> {
  static constexpr UfuncInfo info{
      .name = "tan", .help = "The tangent of an angle in radians.", .example = "tan(1)"};
  using Loops = Unary<Inexacts>;

  template <Complex T>
  static T apply(T x) {
    return std::tan(x);
  }
};

struct Arcsin : BySleef<Arcsin, NDC_SLEEF(asin, u10)> {
  static constexpr UfuncInfo info{.name = "arcsin",
                                  .alias = "asin",
                                  .help = "The angle whose sine is x.",
                                  .example = "arcsin(1)"};
  using Loops = Unary<Inexacts>;

  template <Complex T>
  static T apply(T x) {
    return std::asin(x);
  }
};

struct Arccos : BySleef<Arccos, NDC_SLEEF(acos, u10)> {
  static constexpr UfuncInfo info{.name = "arccos",
                                  .alias = "acos",
                                  .help = "The angle whose cosine is x.",
                                  .example = "arccos(-1)"};
  using Loops = Unary<Inexacts>;

  template <Complex T>
  static T apply(T x) {
    return std::acos(x);
  }
};

struct Arctan : BySleef<Arctan, NDC_SLEEF(atan, u10)> {
  static constexpr UfuncInfo info{.name = "arctan",
                                  .alias = "atan",
                                  .help = "The angle whose tangent is x.",
                                  .example = "arctan(1)"};
  using Loops = Unary<Inexacts>;

  template <Complex T>
  static T apply(T x) {
    return std::atan(x);
  }
};

struct Arctan2 : BySleef<Arctan2, NDC_SLEEF(atan2, u10)> {
  static constexpr UfuncInfo info{
      .name = "arctan2",
      .alias = "atan2",
      .help = "The angle of the point that is x up and y across, from -pi to pi.",
      .example = "arctan2(1, -1)"};
  using Loops = Binary<Floats>;

  /// It loses digits near the subnormals.
  template <class T>
  static bool is_beyond_sleef(T x, T y) {
    return (x != 0) & (std::fabs(x) < std::fabs(y) * T{0x1p-90});
  }
  static double rescue(double x, double y) { return std::atan2(x, y); }
};

struct Hypot : BySleef<Hypot, NDC_SLEEF(hypot, u05)> {
  static constexpr UfuncInfo info{
      .name = "hypot",
      .help = "The distance from the origin to (x, y), without overflow on the way.",
      .example = "hypot(3, 4)",
      .identity = Identity::zero};
  using Loops = Binary<Floats>;
};

struct Sinh : BySleef<Sinh, NDC_SLEEF(sinh, u10)> {
  static constexpr UfuncInfo info{
      .name = "sinh", .help = "The hyperbolic sine.", .example = "sinh(1)"};
  using Loops = Unary<Inexacts>;

  static long double rescue(long double x) { return std::sinh(x); }
  template <Complex T>
  static T apply(T x) {
    return std::sinh(x);
  }
};

struct Cosh : BySleef<Cosh, NDC_SLEEF(cosh, u10)> {
  static constexpr UfuncInfo info{
      .name = "cosh", .help = "The hyperbolic cosine.", .example = "cosh(1)"};
  using Loops = Unary<Inexacts>;

  static long double rescue(long double x) { return std::cosh(x); }
  template <Complex T>
  static T apply(T x) {
    return std::cosh(x);
  }
};

struct Tanh : BySleef<Tanh, NDC_SLEEF(tanh, u10)> {
  static constexpr UfuncInfo info{
      .name = "tanh", .help = "The hyperbolic tangent.", .example = "tanh(1)"};
  using Loops = Unary<Inexacts>;

  static constexpr bool leaves_tiny_values = true;
  static double rescue(double x) { return std::tanh(x); }
  template <Complex T>
  static T apply(T x) {
    return std::tanh(x);
  }
};

struct Arcsinh : BySleef<Arcsinh, NDC_SLEEF(asinh, u10)> {
  static constexpr UfuncInfo info{
      .name = "arcsinh", .alias = "asinh", .help = "The inverse of sinh.", .example = "arcsinh(1)"};
  using Loops = Unary<Inexacts>;

  static constexpr bool leaves_tiny_values = true;
  static long double rescue(long double x) { return std::asinh(x); }
  template <Complex T>
  static T apply(T x) {
    return std::asinh(x);
  }
};

struct Arccosh : BySleef<Arccosh, NDC_SLEEF(acosh, u10)> {
  static constexpr UfuncInfo info{
      .name = "arccosh", .alias = "acosh", .help = "The inverse of cosh.", .example = "arccosh(2)"};
  using Loops = Unary<Inexacts>;

  static long double rescue(long double x) { return std::acosh(x); }
  template <Complex T>
  static T apply(T x) {
    return std::acosh(x);
  }
};

struct Arctanh : BySleef<Arctanh, NDC_SLEEF(atanh, u10)> {
  static constexpr UfuncInfo info{.name = "arctanh",
                                  .alias = "atanh",
                                  .help = "The inverse of tanh.",
                                  .example = "arctanh(0.5)"};
  using Loops = Unary<Inexacts>;

  static constexpr bool leaves_tiny_values = true;
  static double rescue(double x) { return std::atanh(x); }
  template <Complex T>
  static T apply(T x) {
    return std::atanh(x);
  }
};

struct Deg2rad {
  static constexpr UfuncInfo info{.name = "deg2rad",
                                  .alias = "radians",
                                  .help = "Degrees as radians.",
                                  .example = "deg2rad(180)"};
  using Loops = Unary<Floats>;

  template <std::floating_point T>
  static T apply(T x) {
    return static_cast<T>(x * (std::numbers::pi / 180));
  }
};

struct Rad2deg {
  static constexpr UfuncInfo info{.name = "rad2deg",
                                  .alias = "degrees",
                                  .help = "Radians as degrees.",
                                  .example = "rad2deg(pi)"};
  using Loops = Unary<Floats>;

  template <std::floating_point T>
  static T apply(T x) {
    return static_cast<T>(x * (180 / std::numbers::pi));
  }
};

}  // namespace

std::span<const Ufunc> trigonometric_ufuncs() {
  return family<Sin, Cos, Tan, Arcsin, Arccos, Arctan, Arctan2, Hypot, Sinh, Cosh, Tanh, Arcsinh,
                Arccosh, Arctanh, Deg2rad, Rad2deg>;
}

}  // namespace ndc::ops::NDC_ISA
