#include "engine/library/scipy/signal/iir_design.h"

#include <algorithm>
#include <limits>
#include <numbers>
#include <numeric>

#include "engine/base/error.h"

namespace ndc::library::signal {
namespace {

constexpr double quarter_turn = std::numbers::pi / 2;

/// The value at `point` of the filter without its gain.
double unscaled_response(const ZerosPolesGain& filter, double point) {
  const auto product = [&](const Roots& roots) {
    return std::accumulate(roots.begin(), roots.end(), Root(1),
                           [&](Root total, Root root) { return total * (point - root); });
  };
  return (product(filter.zeros) / product(filter.poles)).real();
}

ZerosPolesGain with_response_at_zero(ZerosPolesGain filter, double response) {
  filter.gain = response / unscaled_response(filter, 0);
  return filter;
}

/// The epsilon of the literature.
double ripple_factor(double decibels) {
  return std::sqrt(std::expm1(decibels * std::numbers::ln10 / 10));
}

/// A filter of even order starts at the bottom of its ripple.
double level_at_zero(Index order, double ripple) {
  return order % 2 == 0 ? std::pow(10, -ripple / 20) : 1;
}

/// `root(angle)` for angles that divide a half turn evenly.
template <class Formula>
Roots at_even_angles(Index order, Formula root) {
  Roots roots;
  for (Index step = 1 - order; step < order; step += 2)
    roots.push_back(root(quarter_turn * static_cast<double>(step) / static_cast<double>(order)));
  return roots;
}

/// Jacobi's sn, with its argument in quarter periods, by Landen's transformation.
class EllipticSine {
 public:
  /// Both are given, as either may be too near 1 to give the other.
  EllipticSine(double modulus, double complement) : moduli_{modulus} {
    constexpr std::size_t most_steps = 32;
    while (moduli_.back() > 1e-20 && moduli_.size() < most_steps) {
      moduli_.push_back(std::pow(moduli_.back() / (1 + complement), 2));
      complement = 2 * std::sqrt(complement) / (1 + complement);
    }
  }

  Root operator()(Root argument) const {
    Root value = std::sin(argument * quarter_turn);
    for (std::size_t step = moduli_.size() - 1; step > 0; --step)
      value = (1 + moduli_[step]) * value / (1.0 + moduli_[step] * value * value);
    return value;
  }

  /// The v for which sn(i v) is i times `value`.
  double imaginary_inverse(double value) const {
    for (std::size_t step = 1; step < moduli_.size(); ++step)
      value *= 2 / ((1 + moduli_[step]) * (1 + std::hypot(1, moduli_[step - 1] * value)));
    return std::asinh(value) / quarter_turn;
  }

 private:
  std::vector<double> moduli_;
};

/// The roots that no section has yet, with one of each conjugate pair.
class RootPool {
 public:
  enum class Kind : std::uint8_t { any, real, complex };

  explicit RootPool(const Roots& roots) {
    for (const Root root : roots) {
      const bool is_real =
          std::fabs(root.imag()) <= 100 * std::numeric_limits<double>::epsilon() * std::abs(root);
      if (is_real || root.imag() > 0) left_.emplace_back(root.real(), is_real ? 0 : root.imag());
    }
    std::ranges::sort(left_, {}, [](Root root) {
      return std::tuple(root.imag() == 0, root.real(), root.imag());
    });
  }

  Index count(Kind kind) const {
    return std::ranges::count_if(left_, [&](Root root) { return is_of(kind, root); });
  }

  /// Moves the root of that kind with the least cost to `taken`, with its conjugate, if there is
  /// one.
  template <class Cost>
  void take(Kind kind, Cost cost, Roots& taken) {
    const auto best = std::ranges::min_element(
        left_, {}, [&](Root root) { return std::pair(!is_of(kind, root), cost(root)); });
    if (best == left_.end() || !is_of(kind, *best)) return;
    taken.push_back(*best);
    if (best->imag() != 0) taken.push_back(std::conj(*best));
    left_.erase(best);
  }

 private:
  static bool is_of(Kind kind, Root root) {
    return kind == Kind::any || (root.imag() == 0) == (kind == Kind::real);
  }

  Roots left_;
};

}  // namespace

ZerosPolesGain butterworth(Index order) {
  return {{}, at_even_angles(order, [](double angle) { return -std::polar(1.0, angle); })};
}

ZerosPolesGain chebyshev_first_kind(Index order, double ripple) {
  const double spread = std::asinh(1 / ripple_factor(ripple)) / static_cast<double>(order);
  return with_response_at_zero(
      {{}, at_even_angles(order, [&](double angle) { return -std::sinh(Root(spread, angle)); })},
      level_at_zero(order, ripple));
}

ZerosPolesGain chebyshev_second_kind(Index order, double attenuation) {
  const double spread = std::asinh(ripple_factor(attenuation)) / static_cast<double>(order);
  ZerosPolesGain filter{
      at_even_angles(order, [](double angle) { return Root(0, 1 / std::sin(angle)); }),
      at_even_angles(order, [&](double angle) { return -1.0 / std::sinh(Root(spread, angle)); })};
  // The middle zero is at infinity.
  if (order % 2 == 1) filter.zeros.erase(filter.zeros.begin() + order / 2);
  return with_response_at_zero(filter, 1);
}

ZerosPolesGain elliptic(Index order, double ripple, double attenuation) {
  if (!(ripple < attenuation)) throw Error("rs must be more than rp");
  const auto complement_of = [](double modulus) {
    return std::sqrt((1 - modulus) * (1 + modulus));
  };
  const auto fraction = [&](double steps) { return steps / static_cast<double>(order); };
  const double discrimination = ripple_factor(ripple) / ripple_factor(attenuation);
  // The degree equation gives the complement of the selectivity.
  const EllipticSine dual(complement_of(discrimination), discrimination);
  double complement = std::pow(complement_of(discrimination), order);
  for (Index step = 1; step < order; step += 2)
    complement *= std::pow(dual(fraction(step)).real(), 4);
  const double selectivity = complement_of(complement);
  const EllipticSine sn(selectivity, complement);
  const double damping = fraction(EllipticSine(discrimination, complement_of(discrimination))
                                      .imaginary_inverse(1 / ripple_factor(ripple)));

  ZerosPolesGain filter;
  for (Index step = 1 - order % 2; step < order; step += 2) {
    if (step > 0) filter.zeros.emplace_back(0, 1 / (selectivity * sn(fraction(step)).real()));
    filter.poles.push_back(std::conj(Root(0, 1) * sn({fraction(step), damping})));
  }
  for (Index pair = 0; pair < order / 2; ++pair) {
    filter.zeros.push_back(std::conj(filter.zeros[pair]));
    filter.poles.push_back(std::conj(filter.poles[pair + order % 2]));
  }
  return with_response_at_zero(filter, level_at_zero(order, ripple));
}

ZerosPolesGain inverted_in_frequency(ZerosPolesGain filter) {
  filter.gain *= unscaled_response(filter, 0);
  for (Roots* roots : {&filter.zeros, &filter.poles}) {
    for (Root& root : *roots) root = 1.0 / root;
  }
  filter.zeros.resize(filter.poles.size());
  return filter;
}

ZerosPolesGain scaled_in_frequency(ZerosPolesGain filter, double edge) {
  filter.gain *= std::pow(edge, filter.poles.size() - filter.zeros.size());
  for (Roots* roots : {&filter.zeros, &filter.poles}) {
    for (Root& root : *roots) root *= edge;
  }
  return filter;
}

ZerosPolesGain shifted_to_band(const ZerosPolesGain& filter, double centre) {
  // Each root r becomes the two solutions of s * s - r * s + centre * centre = 0.
  const auto split = [&](const Roots& roots) {
    Roots both;
    for (const bool are_at_zero : {false, true}) {
      for (const double sign : {1, -1}) {
        for (const Root root : roots) {
          // The sign of a zero would choose the branch of the square root.
          const Root half(root.real() / 2, root.imag() / 2 + 0);
          if ((root == 0.0) == are_at_zero)
            both.push_back(half + sign * std::sqrt(half * half - centre * centre));
        }
      }
    }
    return both;
  };
  ZerosPolesGain band{split(filter.zeros), split(filter.poles), filter.gain};
  band.zeros.resize(filter.zeros.size() + filter.poles.size());
  return band;
}

ZerosPolesGain bilinear(ZerosPolesGain filter) {
  constexpr double twice_the_rate = 4;
  filter.gain *= unscaled_response(filter, twice_the_rate);
  for (Roots* roots : {&filter.zeros, &filter.poles}) {
    for (Root& root : *roots) root = (twice_the_rate + root) / (twice_the_rate - root);
  }
  filter.zeros.resize(filter.poles.size(), -1);
  return filter;
}

std::vector<double> polynomial_with(const Roots& roots, double gain) {
  Roots product{1};
  for (const Root root : roots) {
    product.emplace_back();
    for (std::size_t power = product.size() - 1; power > 0; --power)
      product[power] -= root * product[power - 1];
  }
  std::vector<double> coefficients;
  for (const Root coefficient : product) coefficients.push_back(gain * coefficient.real());
  return coefficients;
}

std::vector<std::array<double, 6>> second_order_sections(ZerosPolesGain filter, bool is_analog) {
  using enum RootPool::Kind;
  const Index count = std::max<Index>(ceil_div(std::ssize(filter.poles), 2), 1);
  if (!is_analog) {
    filter.zeros.resize(2 * count);
    filter.poles.resize(2 * count);
  }
  RootPool zeros(filter.zeros);
  RootPool poles(filter.poles);
  const auto margin = [&](Root pole) {
    return std::fabs(is_analog ? pole.real() : 1 - std::abs(pole));
  };
  std::vector<std::array<double, 6>> sections(count);
  for (Index number = count - 1; number >= 0; --number) {
    ZerosPolesGain own{{}, {}, number == 0 ? filter.gain : 1};
    poles.take(any, margin, own.poles);
    if (own.poles.size() == 1) poles.take(real, margin, own.poles);
    const auto distance = [&](Root zero) { return std::abs(zero - own.poles[0]); };
    // The last real zero must wait for the last real pole.
    const bool spares_real_zero = poles.count(real) == 1 && zeros.count(real) == 1 &&
                                  poles.count(any) + 1 == zeros.count(any);
    zeros.take(own.poles.size() == 1 ? real
               : spares_real_zero    ? complex
                                     : any,
               distance, own.zeros);
    if (own.zeros.size() == 1 && own.poles.size() == 2) zeros.take(real, distance, own.zeros);
    std::ranges::copy_backward(polynomial_with(own.zeros, own.gain), sections[number].begin() + 3);
    std::ranges::copy_backward(polynomial_with(own.poles, 1), sections[number].end());
  }
  return sections;
}

}  // namespace ndc::library::signal
