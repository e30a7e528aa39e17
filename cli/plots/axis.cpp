#include "cli/plots/axis.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/text.h"

namespace ndc::cli {
namespace {

int exponent_of(double size) { return static_cast<int>(std::floor(std::log10(size) + 1e-9)); }

/// With the digits that tell it from its neighbours.
std::string label_of(double value, double step, double largest) {
  if (value == 0) return "0";
  if (largest >= 1e-3 && largest < 1e7)
    return formatted("{:.{}f}", value, std::max(-exponent_of(step), 0));
  const std::string text = formatted(
      "{:.{}e}", value, std::clamp(exponent_of(std::abs(value)) - exponent_of(step), 0, 16));
  const std::size_t mark = text.find('e');
  return formatted("{}e{}", text.substr(0, mark), std::stoi(text.substr(mark + 1)));
}

}  // namespace

Axis Axis::covering(double low, double high, bool is_whole) {
  constexpr double most = std::numeric_limits<double>::max();
  const double size = std::max(std::abs(low), std::abs(high));
  // Any narrower, and ticks would round to the same number.
  const double least_span = std::max(size * 1e-13, 1e-290);
  if (high - least_span > low) return {low, high, is_whole};
  const double margin = low != high             ? least_span
                        : is_whole || size == 0 ? std::max(1.0, least_span)
                                                : std::max(size / 10, least_span);
  return {std::max(low - margin, -most), std::min(high + margin, most), is_whole};
}

Index Axis::part(double value, Index count) const {
  const double place = std::clamp(share(value), 0.0, 1.0) * static_cast<double>(count);
  return std::min(static_cast<Index>(place), count - 1);
}

std::vector<Tick> Axis::ticks(Index count) const {
  const double parts = static_cast<double>(std::max<Index>(count, 3));
  const double least = std::max(high / parts - low / parts, is_whole ? 1.0 : 0.0);
  const double unit = std::pow(10.0, exponent_of(least));
  double step = 10 * unit;
  for (const double multiple : {5, 2, 1}) step = multiple * unit >= least ? multiple * unit : step;
  std::vector<Tick> ticks;
  for (auto number = static_cast<Index>(std::ceil(low / step - 1e-9));
       static_cast<double>(number) <= high / step + 1e-9; ++number) {
    const double value = static_cast<double>(number) * step;
    ticks.push_back({value, label_of(value, step, std::max(std::abs(low), std::abs(high)))});
  }
  // One label gives no scale.
  return ticks.size() < 2 && least > (is_whole ? 1 : 0) && count < 20 ? this->ticks(count + 2)
                                                                      : ticks;
}

Index longest_label(const std::vector<Tick>& ticks) {
  Index longest = 0;
  for (const Tick& tick : ticks) longest = std::max(longest, std::ssize(tick.label));
  return longest;
}

}  // namespace ndc::cli
