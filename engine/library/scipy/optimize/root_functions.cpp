#include <cmath>
#include <limits>

#include "engine/base/interrupt.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/library/table.h"

namespace ndc::library::optimize {
namespace {

struct Probe {
  double x;
  double y;
};

/// Brent's method: interpolation where it makes progress, and bisection where it does not.
class Bracket {
 public:
  /// The function has opposite signs at the two, or is 0 at one.
  Bracket(Probe first, Probe second) : best_(first), previous_(first), opposite_(first) {
    add(second);
  }

  const Probe& best() const { return best_; }

  bool is_within(double tolerance) const {
    return best_.y == 0 || std::fabs(opposite_.x - best_.x) < tolerance;
  }

  /// Where to probe next, at least half the tolerance away.
  double next(double tolerance) {
    const double half = (opposite_.x - best_.x) / 2;
    const double least = tolerance / 2;
    const bool is_improving =
        std::fabs(older_step_) > least && std::fabs(best_.y) < std::fabs(previous_.y);
    const double trial = is_improving ? interpolated_step() : 0;
    const bool is_safe =
        is_improving &&
        2 * std::fabs(trial) < std::min(std::fabs(older_step_), 3 * std::fabs(half) - least);
    older_step_ = is_safe ? step_ : half;
    step_ = is_safe ? trial : half;
    return best_.x + (std::fabs(step_) > least ? step_ : std::copysign(least, half));
  }

  void add(Probe probe) {
    previous_ = std::exchange(best_, probe);
    if (std::signbit(previous_.y) != std::signbit(best_.y)) {
      opposite_ = previous_;
      older_step_ = step_ = best_.x - previous_.x;
    }
    if (std::fabs(opposite_.y) < std::fabs(best_.y)) {
      previous_ = best_;
      std::swap(best_, opposite_);
    }
  }

 private:
  /// By the secant, or with three distinct points by an inverse quadratic.
  double interpolated_step() const {
    const auto slope_to = [&](const Probe& other) {
      return (other.y - best_.y) / (other.x - best_.x);
    };
    const double near = slope_to(previous_);
    if (previous_.x == opposite_.x) return -best_.y / near;
    const double far = slope_to(opposite_);
    return -best_.y * (opposite_.y / near - previous_.y / far) / (opposite_.y - previous_.y);
  }

  Probe best_;
  Probe previous_;
  Probe opposite_;  ///< The root is between this and the best.
  double step_ = 0;
  double older_step_ = 0;
};

Value brentq(const Arguments& given) {
  const double xtol = given.real("xtol");
  const double rtol = given.real("rtol");
  constexpr double least_rtol = 4 * std::numeric_limits<double>::epsilon();
  if (!(xtol > 0)) throw given.error("xtol", "xtol must be positive");
  if (!(rtol >= least_rtol)) throw given.error("rtol", "rtol must be at least {}", least_rtol);
  const Index most = given.count("maxiter");

  Index calls = 0;
  const auto probe = [&](double x) {
    throw_if_interrupted();
    ++calls;
    std::vector<Argument> arguments{{{}, Number(x)}};
    for (const Value& value : tuple_items(given["args"])) arguments.push_back({{}, value});
    const double y = to_real(call_value(given["f"], arguments));
    if (std::isnan(y)) throw Error("the function is NaN at {}", x);
    return Probe{x, y};
  };
  const Probe a = probe(given.real("a"));
  const Probe b = probe(given.real("b"));
  if (a.y != 0 && b.y != 0 && std::signbit(a.y) == std::signbit(b.y))
    throw Error("f(a) and f(b) must have different signs, but they are {} and {}", a.y, b.y);

  Bracket bracket(a, a.y == 0 ? a : b);
  bool has_converged = bracket.best().y == 0;
  Index iterations = 0;
  while (!has_converged && iterations < most) {
    ++iterations;
    const double tolerance = xtol + rtol * std::fabs(bracket.best().x);
    has_converged = bracket.is_within(tolerance);
    if (!has_converged) bracket.add(probe(bracket.next(tolerance)));
  }
  // Only a caller who gets the flag can be left to test it.
  if (!has_converged && (given.flag("disp") || !given.flag("full_output")))
    throw Error("the search did not converge in {}", counted(most, "iteration"))
        .as(ExceptionClass::runtime_error);
  Value root = Number(bracket.best().x);
  if (!given.flag("full_output")) return root;
  return tuple_of(
      {root,
       dictionary_of({{"converged", boolean(has_converged)},
                      {"flag", std::string(has_converged ? "converged" : "convergence error")},
                      {"function_calls", integer(calls)},
                      {"iterations", integer(iterations)},
                      {"root", root},
                      {"method", std::string("brentq")}})});
}

}  // namespace

Builtins root_functions() {
  return {
      {"optimize.brentq",
       "f, a, b, args=(), xtol=2e-12, rtol=8.881784197001252e-16, maxiter=100, full_output=False, "
       "disp=True",
       "A root of `f` between two points at which its signs differ.",
       "optimize.brentq(lambda v: v * v - 2, 0, 2)", brentq, Method::passthrough},
  };
}

}  // namespace ndc::library::optimize
