#include "engine/types/time.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"

namespace ndc {
namespace {

constexpr std::int64_t attoseconds_per_second = 1'000'000'000'000'000'000;
constexpr std::int64_t seconds_per_day = 86'400;

/// The calendar repeats after 400 years, which have so many days.
constexpr std::int64_t days_per_era = 146'097;

/// Years and months have their mean length.
Int128 attoseconds_per_step(DType time) {
  constexpr Int128 second = attoseconds_per_second;
  constexpr Int128 day = seconds_per_day * second;
  constexpr Int128 year = days_per_era * day / 400;
  constexpr std::array<Int128, 13> lengths{
      year,   year / 12,     7 * day,          day,           3600 * second, 60 * second,
      second, second / 1000, second / 1000000, 1'000'000'000, 1'000'000,     1000,
      1};
  return lengths.at(static_cast<std::size_t>(time.unit())) * time.multiple();
}

Int128 greatest_common_divisor(Int128 first, Int128 second) {
  while (second != 0) first = std::exchange(second, first % second);
  return first;
}

std::optional<std::int64_t> within_range(Int128 steps) {
  if (steps <= nat_steps || steps > std::numeric_limits<std::int64_t>::max()) return std::nullopt;
  return static_cast<std::int64_t>(steps);
}

Int128 months_per_step(DType time) {
  return Int128{time.multiple()} * (time.unit() == TimeUnit::year ? 12 : 1);
}

}  // namespace

std::string_view plural_of(TimeUnit unit) {
  constexpr std::array<std::string_view, 14> plurals{"years",        "months",
                                                     "weeks",        "days",
                                                     "hours",        "minutes",
                                                     "seconds",      "milliseconds",
                                                     "microseconds", "nanoseconds",
                                                     "picoseconds",  "femtoseconds",
                                                     "attoseconds",  "generic time units"};
  return plurals[static_cast<std::size_t>(unit)];
}

std::string step_text(DType time) {
  if (time.unit() == TimeUnit::generic) return "generic";
  const std::string_view unit =
      split_text(time_unit_names, ", ")[static_cast<std::size_t>(time.unit())];
  return time.multiple() == 1 ? std::string(unit) : formatted("{}{}", time.multiple(), unit);
}

std::optional<DType> with_step_named(DType time, std::string_view step) {
  if (step == "generic") return time.with_step(TimeUnit::generic);
  const std::size_t digits = std::min(step.find_first_not_of("0123456789"), step.size());
  const std::optional<int> multiple = digits == 0 ? 1 : whole_text_as<int>(step.substr(0, digits));
  const std::vector<std::string_view> units = split_text(time_unit_names, ", ");
  const auto unit =
      std::ranges::find(units, step.substr(digits) == "μs" ? "us" : step.substr(digits));
  if (!multiple || *multiple == 0 || unit == units.end()) return std::nullopt;
  return time.with_step(static_cast<TimeUnit>(unit - units.begin()), *multiple);
}

bool is_whole_steps(DType from, DType to) {
  if (from.unit() != TimeUnit::generic && !count_alike(from.calendar(), to.calendar()))
    return false;
  if (from.unit() == TimeUnit::generic || to.unit() == TimeUnit::generic)
    return from.unit() == TimeUnit::generic;
  if (from.unit() > to.unit()) return false;
  if (is_in_months(from) != is_in_months(to)) return is_datetime(from);
  return attoseconds_per_step(from) % attoseconds_per_step(to) == 0;
}

DType common_step(DType first, DType second) {
  if (first.unit() > second.unit()) std::swap(first, second);
  if (second.unit() == TimeUnit::generic) return first;
  if (is_in_months(first) && !is_in_months(second)) {
    if (is_timedelta(first)) {
      throw Error("{} and {} have no common unit, since months and years vary in length", first,
                  second)
          .hint("add months to dates in months, as in x.astype('datetime64[M]') + ..");
    }
    // A month begins on any day of the week.
    first = first.with_step(TimeUnit::day);
    if (second.unit() == TimeUnit::week) return second.with_step(TimeUnit::day);
  }
  const Int128 step =
      greatest_common_divisor(attoseconds_per_step(first), attoseconds_per_step(second));
  const Int128 unit = attoseconds_per_step(second.with_step(second.unit()));
  return second.with_step(second.unit(), static_cast<std::int32_t>(step / unit));
}

Calendar common_calendar(DType first, DType second) {
  // A date without a unit is NaT, which every calendar has.
  if (first.unit() == TimeUnit::generic) return second.calendar();
  if (second.unit() == TimeUnit::generic) return first.calendar();
  if (count_alike(first.calendar(), second.calendar()))
    return std::max(first.calendar(), second.calendar());
  throw Error("these dates are in the {} calendar and in the {} calendar",
              name_of(first.calendar()), name_of(second.calendar()))
      .hint("write a single date as a string, or convert one operand with astype('{}')", first);
}

CivilTime civil_time(std::int64_t steps, DType datetime) {
  if (is_in_months(datetime))
    return month_after(steps * months_per_step(datetime), datetime.calendar());
  const Int128 units = Int128{steps} * datetime.multiple();
  const Int128 unit = attoseconds_per_step(datetime.with_step(datetime.unit()));
  const bool is_coarse = datetime.unit() <= TimeUnit::second;
  const Int128 per_second = is_coarse ? 1 : floor_quotient(attoseconds_per_second, unit);
  const Int128 seconds = is_coarse ? units * floor_quotient(unit, attoseconds_per_second)
                                   : floor_quotient(units, per_second);
  const Int128 days = floor_quotient(seconds, seconds_per_day);
  CivilTime time = date_after(days, datetime.calendar());
  const auto clock = static_cast<int>(seconds - days * seconds_per_day);
  time.hour = clock / 3600;
  time.minute = clock / 60 % 60;
  time.second = clock % 60;
  if (!is_coarse)
    time.attoseconds = static_cast<std::int64_t>((units - seconds * per_second) * unit);
  return time;
}

std::optional<std::int64_t> steps_at(const CivilTime& time, DType datetime) {
  if (is_in_months(datetime))
    return within_range(
        floor_quotient(months_since_1970(time, datetime.calendar()), months_per_step(datetime)));
  Int128 units = days_since_1970(time, datetime.calendar()) * seconds_per_day +
                 (3600 * time.hour + 60 * time.minute + time.second);
  const Int128 unit = attoseconds_per_step(datetime.with_step(datetime.unit()));
  if (datetime.unit() <= TimeUnit::second) {
    units = floor_quotient(units, floor_quotient(unit, attoseconds_per_second));
  } else if (__builtin_mul_overflow(units, floor_quotient(attoseconds_per_second, unit), &units)) {
    return std::nullopt;
  } else {
    units += floor_quotient(time.attoseconds, unit);
  }
  return within_range(floor_quotient(units, datetime.multiple()));
}

StepConverter::StepConverter(DType from, DType to) : from_(from), to_(to) {
  if (from.unit() == TimeUnit::generic || to.unit() == TimeUnit::generic) {
    from_ = to;
    return;
  }
  const Int128 shared =
      greatest_common_divisor(attoseconds_per_step(from), attoseconds_per_step(to));
  numerator_ = attoseconds_per_step(from) / shared;
  denominator_ = attoseconds_per_step(to) / shared;
}

std::optional<std::int64_t> StepConverter::operator()(std::int64_t steps) const {
  if (steps == nat_steps) return steps;
  const bool changes_calendar = !count_alike(from_.calendar(), to_.calendar());
  if (changes_calendar || (is_datetime(from_) && is_in_months(from_) != is_in_months(to_))) {
    const CivilTime time = civil_time(steps, from_);
    if (changes_calendar && !is_in_months(to_) && !time.exists(to_.calendar())) return std::nullopt;
    return steps_at(time, to_);
  }
  Int128 product = 0;
  if (__builtin_mul_overflow(numerator_, steps, &product)) return std::nullopt;
  return within_range(denominator_ == 1 ? product : floor_quotient(product, denominator_));
}

}  // namespace ndc
