#include "engine/types/time_text.h"

#include <algorithm>
#include <ctime>

#include "engine/base/error.h"

namespace ndc {
namespace {

constexpr int fraction_digits = 18;

/// Takes fields off the front of some text.
struct TimeScanner {
  std::string_view rest;

  bool take(char sign) {
    if (!rest.starts_with(sign)) return false;
    rest.remove_prefix(1);
    return true;
  }

  std::size_t digits_ahead() const {
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    return std::ranges::find_if_not(rest, is_digit) - rest.begin();
  }

  /// -1 if there are not so many digits.
  std::int64_t take_digits(std::size_t count) {
    if (count == 0 || count > fraction_digits || digits_ahead() < count) return -1;
    std::int64_t value = 0;
    for (const char digit : rest.substr(0, count)) value = 10 * value + (digit - '0');
    rest.remove_prefix(count);
    return value;
  }

  int take_pair() { return static_cast<int>(take_digits(2)); }
};

/// The minutes that a zone such as `Z` or `+01:00` is ahead of UTC.
std::optional<int> zone_minutes(std::string_view zone) {
  TimeScanner scanner{trimmed(zone, " ")};
  if (scanner.rest.empty() || scanner.rest == "Z" || scanner.rest == "UTC") return 0;
  const bool is_behind = scanner.take('-');
  if (!is_behind && !scanner.take('+')) return std::nullopt;
  const int hours = scanner.take_pair();
  const int minutes = scanner.take(':') || !scanner.rest.empty() ? scanner.take_pair() : 0;
  if (!scanner.rest.empty() || hours < 0 || hours > 23 || minutes < 0 || minutes > 59)
    return std::nullopt;
  return (is_behind ? -1 : 1) * (60 * hours + minutes);
}

ParsedTime current_time(bool is_only_day) {
  const std::time_t now = std::time(nullptr);
  if (!is_only_day)
    return {civil_time(now, DType::datetime64.with_step(TimeUnit::second)), TimeUnit::second};
  std::tm local{};
  localtime_r(&now, &local);
  return {{1900 + local.tm_year, local.tm_mon + 1, local.tm_mday}, TimeUnit::day};
}

}  // namespace

std::optional<ParsedTime> parse_clock(const CivilTime& day, std::string_view text,
                                      Calendar calendar) {
  TimeScanner scanner{text};
  ParsedTime parsed{day, TimeUnit::hour};
  CivilTime& time = parsed.time;
  time.hour = scanner.take_pair();
  if (scanner.take(':')) {
    parsed.unit = TimeUnit::minute;
    time.minute = scanner.take_pair();
    if (scanner.take(':')) {
      parsed.unit = TimeUnit::second;
      time.second = scanner.take_pair();
    }
  }
  if (parsed.unit == TimeUnit::second && scanner.take('.')) {
    const auto digits = static_cast<int>(scanner.digits_ahead());
    time.attoseconds = scanner.take_digits(digits);
    if (time.attoseconds < 0) return std::nullopt;
    for (int place = digits; place < fraction_digits; ++place) time.attoseconds *= 10;
    parsed.unit = static_cast<TimeUnit>(static_cast<int>(TimeUnit::second) + (digits + 2) / 3);
  }
  const std::optional<int> ahead = zone_minutes(scanner.rest);
  if (!ahead || !time.exists(calendar)) return std::nullopt;
  if (*ahead == 0) return parsed;

  const DType in_seconds = DType::datetime64.with_step(TimeUnit::second).with_calendar(calendar);
  const std::optional<std::int64_t> seconds = steps_at(time, in_seconds);
  std::int64_t in_utc = 0;
  if (!seconds || __builtin_sub_overflow(*seconds, 60 * *ahead, &in_utc)) return std::nullopt;
  const std::int64_t fraction = time.attoseconds;
  time = civil_time(in_utc, in_seconds);
  time.attoseconds = fraction;
  return ParsedTime{time, *ahead % 60 == 0 ? parsed.unit : std::max(parsed.unit, TimeUnit::minute),
                    true};
}

std::optional<ParsedTime> parse_iso_time(std::string_view text, Calendar calendar) {
  TimeScanner scanner{trimmed(text, " \t")};
  if (scanner.rest.empty() || (scanner.rest.size() == 3 && lower_case(scanner.rest) == "nat"))
    return ParsedTime();
  const bool is_negative = scanner.take('-');
  if (!is_negative) scanner.take('+');
  const std::size_t digits = scanner.digits_ahead();
  const std::int64_t year = scanner.take_digits(digits);
  // NumPy takes 20240229 for a year, and 01-02-03 for a day in the year 1.
  if (year < 0 || (digits < 4 && !is_negative) || (digits >= 6 && scanner.rest.empty()))
    return std::nullopt;
  ParsedTime parsed{{is_negative ? -year : year}, TimeUnit::year};
  if (scanner.take('-')) {
    parsed.unit = TimeUnit::month;
    parsed.time.month = scanner.take_pair();
    if (scanner.take('-')) {
      parsed.unit = TimeUnit::day;
      parsed.time.day = scanner.take_pair();
      if (scanner.take('T') || scanner.take(' '))
        return parse_clock(parsed.time, scanner.rest, calendar);
    }
  }
  return scanner.rest.empty() && parsed.time.exists(calendar) ? std::optional(parsed)
                                                              : std::nullopt;
}

ParsedTime time_from_text(std::string_view text, Calendar calendar) {
  if (const std::optional<ParsedTime> parsed = parse_iso_time(text, calendar)) return *parsed;
  if (const std::string word = lower_case(text); word == "today" || word == "now")
    return current_time(word == "today");
  if (const std::size_t first = text.find_first_of("/.-");
      (first == 1 || first == 2) && text.find(text[first], first + 1) <= first + 3) {
    throw Error("'{}' is not in ISO 8601, and such dates may have the day or the month first",
                one_line(std::string(first_characters(text, 60))))
        .hint("say which: load(FILE, date_format='%d{0}%m{0}%Y'), or '%m{0}%d{0}%Y'", text[first]);
  }
  if (calendar != Calendar::proleptic_gregorian && parse_iso_time(text))
    throw Error("the {} calendar has no {}", name_of(calendar), text);
  throw Error("'{}' is not a date", one_line(std::string(first_characters(text, 60))))
      .hint("write a day that exists, as in 2024-02-29 or 2024-02-29T12:30:15");
}

std::string iso_text(const CivilTime& time, TimeUnit unit) {
  std::string text = formatted("{:04}", time.year);
  const auto add = [&](TimeUnit shown_from, char sign, int value) {
    if (unit >= shown_from)
      text += {sign, static_cast<char>('0' + value / 10), static_cast<char>('0' + value % 10)};
  };
  add(TimeUnit::month, '-', time.month);
  add(TimeUnit::week, '-', time.day);
  add(TimeUnit::hour, 'T', time.hour);
  add(TimeUnit::minute, ':', time.minute);
  add(TimeUnit::second, ':', time.second);
  if (unit <= TimeUnit::second) return text;
  const int digits = 3 * (static_cast<int>(unit) - static_cast<int>(TimeUnit::second));
  return text + formatted(".{:018}", time.attoseconds).substr(0, 1 + digits);
}

std::string formatted_date(std::int64_t steps, DType datetime, std::string_view pattern) {
  if (steps == nat_steps) return "NaT";
  const CivilTime time = civil_time(steps, datetime);
  if (time.year != static_cast<int>(time.year - 1900) + Int128{1900})
    throw Error("{} is too far away for a format", time_text(steps, datetime));
  const Calendar calendar = datetime.calendar();
  const Int128 days = days_since_1970(time, calendar);
  std::tm fields{};
  fields.tm_year = static_cast<int>(time.year - 1900);
  fields.tm_mon = time.month - 1;
  fields.tm_mday = time.day;
  fields.tm_hour = time.hour;
  fields.tm_min = time.minute;
  fields.tm_sec = time.second;
  fields.tm_wday = (day_of_week(days, calendar) + 1) % 7;
  fields.tm_yday = static_cast<int>(days - days_since_1970({time.year}, calendar));
  fields.tm_zone = "GMT";
  const std::vector<std::string_view> pieces = split_text(pattern, "%f");
  const std::string whole = joined({pieces.begin(), pieces.end()},
                                   formatted("{:06}", time.attoseconds / 1'000'000'000'000));
  std::string text(32 * whole.size(), '\0');
  text.resize(std::strftime(text.data(), text.size(), whole.c_str(), &fields));
  return text;
}

std::string time_text(std::int64_t steps, DType time) {
  if (steps == nat_steps) return "NaT";
  if (is_datetime(time) && time.unit() != TimeUnit::generic)
    return iso_text(civil_time(steps, time), time.unit());
  return formatted("{} {}", Int128{steps} * time.multiple(), plural_of(time.unit()));
}

}  // namespace ndc
