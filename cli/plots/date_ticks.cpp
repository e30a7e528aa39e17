#include "cli/plots/date_ticks.h"

#include <cmath>

#include "engine/base/text.h"
#include "engine/types/calendar.h"

namespace ndc::cli {
namespace {

constexpr double day_seconds = 86400;
constexpr double month_seconds = 30.5 * day_seconds;
constexpr double year_seconds = 12 * month_seconds;

Index day_at(double seconds) { return static_cast<Index>(std::floor(seconds / day_seconds)); }

std::string year_label(const CivilTime& date) {
  return formatted("{:04}", static_cast<Index>(date.year));
}
std::string month_label(const CivilTime& date) {
  return formatted("{}-{:02}", year_label(date), date.month);
}
std::string day_label(const CivilTime& date) {
  return formatted("{}-{:02}", month_label(date), date.day);
}

/// With the digits that a step of that many seconds needs.
std::string clock_label(double seconds, double step) {
  const double since_midnight = seconds - static_cast<double>(day_at(seconds)) * day_seconds;
  const auto minutes = static_cast<int>(since_midnight / 60);
  std::string clock = formatted("{:02}:{:02}", minutes / 60, minutes % 60);
  if (step >= 60) return clock;
  const int digits = std::max(static_cast<int>(std::ceil(-std::log10(step) - 0.01)), 0);
  return formatted("{}:{:0{}.{}f}", clock, since_midnight - 60 * minutes,
                   digits > 0 ? digits + 3 : 2, digits);
}

/// The first that is at least `least`, or else the last.
double step_among(std::initializer_list<double> steps, double least) {
  return *std::min(std::ranges::lower_bound(steps, least), steps.end() - 1);
}

/// The date stands at the first tick of each day.
std::vector<Tick> clock_ticks(const Axis& axis, double least) {
  const double unit = std::pow(10.0, std::floor(std::log10(least)));
  const double step = least < 1       ? unit * step_among({1, 2, 5, 10}, least / unit)
                      : least <= 30   ? step_among({1, 2, 5, 10, 15, 30}, least)
                      : least <= 1800 ? 60 * step_among({1, 2, 5, 10, 15, 30}, least / 60)
                                      : 3600 * step_among({1, 2, 3, 6, 12}, least / 3600);
  // Counted from a whole second, so that fractions keep their digits.
  const double origin = step < 1 ? std::floor(axis.low) : 0;
  std::vector<Tick> ticks;
  for (auto number = static_cast<Index>(std::ceil((axis.low - origin) / step));
       static_cast<double>(number) * step <= axis.high - origin; ++number) {
    const double value = origin + static_cast<double>(number) * step;
    const bool begins_day = ticks.empty() || day_at(ticks.back().value) != day_at(value);
    ticks.push_back(
        {value, (begins_day ? day_label(date_after(day_at(value), *axis.calendar)) + " " : "") +
                    clock_label(value, step)});
  }
  return ticks;
}

std::vector<Tick> day_ticks(const Axis& axis, double least) {
  const auto step = static_cast<int>(step_among({1, 2, 5, 10, 15}, least / day_seconds));
  std::vector<Tick> ticks;
  for (Index day = day_at(axis.low); day <= day_at(axis.high); ++day) {
    const CivilTime date = date_after(day, *axis.calendar);
    // The 31st would crowd the first of the next month.
    if ((date.day - 1) % step == 0 && (step == 1 || date.day < 31))
      ticks.push_back({static_cast<double>(day) * day_seconds, day_label(date)});
  }
  return ticks;
}

}  // namespace

std::vector<Tick> date_ticks(const Axis& axis, double least) {
  if (least <= day_seconds / 2 && !axis.is_whole) return clock_ticks(axis, least);
  if (least <= 15 * day_seconds) return day_ticks(axis, least);
  const Calendar calendar = *axis.calendar;
  const CivilTime first = date_after(day_at(axis.low), calendar);
  const CivilTime last = date_after(day_at(axis.high), calendar);
  std::vector<Tick> ticks;
  const auto add = [&](const CivilTime& date, std::string label) {
    if (!date.exists(calendar)) return;
    ticks.push_back(
        {static_cast<double>(days_since_1970(date, calendar)) * day_seconds, std::move(label)});
  };
  if (least <= 6 * month_seconds) {
    const auto step = static_cast<int>(step_among({1, 2, 3, 6}, least / month_seconds));
    for (Int128 month = months_since_1970(first, calendar);
         month <= months_since_1970(last, calendar); ++month) {
      const CivilTime date = month_after(month, calendar);
      if ((date.month - 1) % step == 0) add(date, month_label(date));
    }
    return ticks;
  }
  const Axis years{static_cast<double>(first.year), static_cast<double>(last.year + 1), true};
  for (const Tick& year :
       years.ticks(std::llround((years.high - years.low) * year_seconds / least))) {
    const CivilTime date{.year = std::llround(year.value)};
    add(date, year_label(date));
  }
  return ticks;
}

std::string date_label(double seconds, Calendar calendar) {
  return day_label(date_after(day_at(seconds), calendar)) + " " + clock_label(seconds, 60);
}

}  // namespace ndc::cli
