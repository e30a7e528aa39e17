#include "cli/plots/axis.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cli/plots/date_ticks.h"
#include "engine/base/text.h"
#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/library/pictures/labelled_pictures.h"
#include "engine/library/xarray/arguments.h"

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

/// Multiples of 1, 2 or 5 times a power of ten, at least `least` apart.
std::vector<Tick> linear_ticks(double low, double high, double least) {
  const double unit = std::pow(10.0, exponent_of(least));
  double step = 10 * unit;
  for (const double multiple : {5, 2, 1}) step = multiple * unit >= least ? multiple * unit : step;
  std::vector<Tick> ticks;
  for (auto number = static_cast<Index>(std::ceil(low / step - 1e-9));
       static_cast<double>(number) <= high / step + 1e-9; ++number) {
    const double value = static_cast<double>(number) * step;
    ticks.push_back({value, label_of(value, step, std::max(std::abs(low), std::abs(high)))});
  }
  return ticks;
}

/// Powers of ten; on a short scale also 2 and 5 times those, and within a decade any round values.
std::vector<Tick> log_ticks(double low, double high, double least) {
  std::vector<Tick> ticks;
  if (high - low < 1) {
    // Ticks are closest at the top.
    const double top = std::min(std::pow(10.0, high), std::numeric_limits<double>::max());
    const double bottom = std::pow(10.0, low);
    const double step = top * (1 - std::pow(10.0, -least));
    if (step >= std::numeric_limits<double>::min()) ticks = linear_ticks(bottom, top, step);
    for (Tick& tick : ticks) tick.value = std::log10(tick.value);
    return ticks;
  }
  const bool is_plain = low > -4 && high < 5;
  for (const Tick& power : linear_ticks(std::floor(low), high, std::max(least, 1.0))) {
    const auto exponent = static_cast<int>(std::lround(power.value));
    for (const int multiple : {1, 2, 5}) {
      if (multiple > 1 && (least > 0.35 || high - low > 2.5)) break;
      ticks.push_back({power.value + std::log10(multiple),
                       is_plain ? formatted("{:g}", multiple * std::pow(10.0, exponent))
                                : formatted("{}e{}", multiple, exponent)});
    }
  }
  return ticks;
}

}  // namespace

NodePtr axis_places(const NodePtr& array, bool is_log) {
  const DType dtype = array->dtype();
  const NodePtr numbers =
      is_time(dtype) ? library::as_distances(array, expand_dims(time_constant(0, dtype), 0),
                                             is_datetime(dtype) ? TimeUnit::second : dtype.unit())
                     : cast(array, DType::float64);
  return is_log ? each("log10", where(less(0, numbers), numbers, library::not_a_number)) : numbers;
}

std::optional<double> axis_place(std::optional<double> number, bool is_log) {
  return number && is_log ? std::optional(std::log10(*number)) : number;
}

Axis Axis::covering(double low, double high, DType dtype, bool is_log) {
  constexpr double most = std::numeric_limits<double>::max();
  const double size = std::max(std::abs(low), std::abs(high));
  Axis axis{low, high, is_integral(dtype) && !is_log, is_log};
  // Beyond 30 million years, seconds are as good a label as any.
  if (is_datetime(dtype) && size < 1e15) {
    axis.calendar = dtype.calendar();
    axis.is_whole = dtype.unit() <= TimeUnit::day;
  }
  // Any narrower, and ticks would round to the same number.
  const double least_span = std::max((is_log ? 1 + size : size) * 1e-13, 1e-290);
  if (high - least_span > low) return axis;
  const double margin = low != high                            ? least_span
                        : axis.calendar                        ? 86400
                        : axis.is_whole || is_log || size == 0 ? std::max(1.0, least_span)
                                                               : std::max(size / 10, least_span);
  axis.low = std::max(low - margin, -most);
  axis.high = std::min(high + margin, most);
  return axis;
}

Index Axis::part(double value, Index count) const {
  const double place = std::clamp(fraction(value), 0.0, 1.0) * static_cast<double>(count);
  return std::min(static_cast<Index>(place), count - 1);
}

std::vector<Tick> Axis::ticks(Index count) const {
  const double parts = static_cast<double>(std::max<Index>(count, 3));
  const double least = std::max(high / parts - low / parts, is_whole ? 1.0 : 0.0);
  std::vector<Tick> ticks = calendar ? date_ticks(*this, least)
                            : is_log ? log_ticks(low, high, least)
                                     : linear_ticks(low, high, least);
  std::erase_if(ticks, [&](const Tick& tick) {
    return std::abs(fraction(tick.value) - 0.5) > 0.5 + 1e-6 ||
           (categories &&
            (tick.value < 0 || tick.value >= static_cast<double>(categories->size())));
  });
  // One label gives no scale.
  if (ticks.size() < 2 && least > (is_whole ? 1 : 0) && count < 20) return this->ticks(count + 2);
  for (Tick& tick : ticks) {
    if (categories) tick.label = library::element_label(categories, std::llround(tick.value));
  }
  return ticks;
}

std::vector<double> Axis::minor_ticks() const {
  std::vector<double> places;
  if (!is_log || high - low > 10) return places;
  for (auto power = static_cast<int>(std::floor(low)); power < high; ++power) {
    for (int multiple = 1; multiple < 10; ++multiple) {
      const double place = power + std::log10(multiple);
      if (place >= low && place <= high) places.push_back(place);
    }
  }
  return places;
}

std::string Axis::label(double value) const {
  if (calendar) return date_label(value, *calendar);
  for (int digits = 4;; ++digits) {
    std::string text = formatted("{:.{}g}", is_log ? std::pow(10.0, value) : value, digits);
    const double shown = std::strtod(text.c_str(), nullptr);
    if (digits == 17 ||
        std::abs(fraction(is_log ? std::log10(shown) : shown) - fraction(value)) <= 0.01)
      return text;
  }
}

Index longest_label(const std::vector<Tick>& ticks) {
  Index longest = 0;
  for (const Tick& tick : ticks) longest = std::max(longest, character_count(tick.label));
  return longest;
}

}  // namespace ndc::cli
