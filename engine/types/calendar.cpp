#include "engine/types/calendar.h"

#include <algorithm>

#include "engine/base/text.h"

namespace ndc {
namespace {

/// In the order of Calendar, each with its aliases after it.
constexpr std::array<std::string_view, 6> calendar_names{
    "proleptic_gregorian",    "standard gregorian", "julian",
    "noleap 365_day no_leap", "all_leap 366_day",   "360_day"};

// Here years begin in March, so that a leap day comes last, and there is a year 0.

int days_before_month(int month, Calendar calendar) {
  const int months = (month + 9) % 12;
  return calendar == Calendar::day_360 ? 30 * months : (153 * months + 2) / 5;
}

Int128 days_before_year(Int128 year, Calendar calendar) {
  switch (calendar) {
    case Calendar::noleap: return 365 * year;
    case Calendar::all_leap: return 366 * year;
    case Calendar::day_360: return 360 * year;
    case Calendar::julian: return 365 * year + floor_quotient(year, 4);
    default:
      return 365 * year + floor_quotient(year, 4) - floor_quotient(year, 100) +
             floor_quotient(year, 400);
  }
}

Int128 start_of_1970(Calendar calendar) {
  return days_before_year(1969, calendar) + days_before_month(1, calendar);
}

/// The Julian calendar began 1970 so many days after the Gregorian.
constexpr int julian_delay = 13;

bool lacks_year_zero(Calendar calendar) {
  return calendar == Calendar::standard || calendar == Calendar::julian;
}

Int128 astronomical_year(Int128 year, Calendar calendar) {
  return year < 0 && lacks_year_zero(calendar) ? year + 1 : year;
}

Int128 civil_year(Int128 year, Calendar calendar) {
  return year <= 0 && lacks_year_zero(calendar) ? year - 1 : year;
}

}  // namespace

bool CivilTime::exists(Calendar calendar) const {
  const auto is_below = [](int value, int end) { return value >= 0 && value < end; };
  if (!is_below(month - 1, 12) || !is_below(day - 1, 31) || !is_below(hour, 24) ||
      !is_below(minute, 60) || !is_below(second, 60))
    return false;
  return (day <= 28 && !lacks_year_zero(calendar)) ||
         date_after(days_since_1970(*this, calendar), calendar) == CivilTime{year, month, day};
}

std::string_view name_of(Calendar calendar) {
  return split_text(calendar_names[static_cast<std::size_t>(calendar)])[0];
}

std::optional<Calendar> find_calendar(std::string_view name) {
  const auto* const found = std::ranges::find_if(
      calendar_names, [&](std::string_view names) { return is_among(lower_case(name), names); });
  if (found == calendar_names.end()) return std::nullopt;
  return static_cast<Calendar>(found - calendar_names.begin());
}

Int128 floor_quotient(Int128 value, Int128 divisor) {
  // Dividing 64 bits is several times as fast.
  const bool is_short =
      value == static_cast<std::int64_t>(value) && divisor == static_cast<std::int64_t>(divisor);
  const Int128 quotient =
      is_short ? static_cast<std::int64_t>(value) / static_cast<std::int64_t>(divisor)
               : value / divisor;
  return quotient - (quotient * divisor > value ? 1 : 0);
}

Int128 days_since_1970(const CivilTime& time, Calendar calendar) {
  const Int128 year = astronomical_year(time.year, calendar) - (time.month <= 2 ? 1 : 0);
  const Int128 days = days_before_year(year, calendar) + days_before_month(time.month, calendar) +
                      time.day - 1 - start_of_1970(calendar);
  return calendar == Calendar::standard && days < first_gregorian_day
             ? days_since_1970(time, Calendar::julian) + julian_delay
             : days;
}

CivilTime date_after(Int128 days, Calendar calendar) {
  if (calendar == Calendar::standard && days < first_gregorian_day)
    return date_after(days - julian_delay, Calendar::julian);
  days += start_of_1970(calendar);
  // A year begins less than two days from where years of the mean length would put it.
  Int128 year = floor_quotient(400 * (days + 2), days_before_year(400, calendar));
  if (days_before_year(year, calendar) > days) --year;
  const auto day = static_cast<int>(days - days_before_year(year, calendar));
  const int months = calendar == Calendar::day_360 ? day / 30 : (5 * day + 2) / 153;
  const int month = (months + 2) % 12 + 1;
  return {civil_year(year + (month <= 2 ? 1 : 0), calendar), month,
          day - days_before_month(month, calendar) + 1};
}

Int128 months_since_1970(const CivilTime& time, Calendar calendar) {
  return (astronomical_year(time.year, calendar) - 1970) * 12 + time.month - 1;
}

CivilTime month_after(Int128 months, Calendar calendar) {
  const Int128 years = floor_quotient(months, 12);
  return {civil_year(1970 + years, calendar), static_cast<int>(months - 12 * years) + 1};
}

int day_of_week(Int128 days, Calendar calendar) {
  // As in cftime, the calendars that no one lived by begin the year 0 on a Monday.
  const Int128 since_monday = calendar <= Calendar::standard ? days + 3
                              : calendar == Calendar::julian
                                  ? days + 3 + julian_delay
                                  : days + days_before_year(1970, calendar);
  return static_cast<int>(since_monday - 7 * floor_quotient(since_monday, 7));
}

}  // namespace ndc
