#pragma once

#include <optional>
#include <string_view>

#include "engine/base/number.h"
#include "engine/types/dtype.h"

// Days and dates in each calendar. Days count from that calendar's own first of January 1970.

namespace ndc {

/// A date and a time of day. As in CF, the standard and Julian calendars have no year 0.
struct CivilTime {
  Int128 year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  std::int64_t attoseconds = 0;

  bool operator==(const CivilTime&) const = default;

  /// Whether the calendar has that day, and the clock that time.
  bool exists(Calendar calendar = Calendar::proleptic_gregorian) const;
};

/// 15 October 1582, from which the standard calendar is the Gregorian one.
inline constexpr std::int64_t first_gregorian_day = -141'427;

std::string_view name_of(Calendar calendar);

/// By any of CF's names for it, in any case.
std::optional<Calendar> find_calendar(std::string_view name);

/// Whether a count of days means the same day in both.
constexpr bool count_alike(Calendar first, Calendar second) {
  return first == second || (first <= Calendar::standard && second <= Calendar::standard);
}

/// `divisor` is positive.
Int128 floor_quotient(Int128 value, Int128 divisor);

Int128 days_since_1970(const CivilTime& time, Calendar calendar);
CivilTime date_after(Int128 days, Calendar calendar);

Int128 months_since_1970(const CivilTime& time, Calendar calendar);
/// The first day of that month.
CivilTime month_after(Int128 months, Calendar calendar);

/// From 0 for Monday.
int day_of_week(Int128 days, Calendar calendar);

}  // namespace ndc
