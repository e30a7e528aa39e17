#include "io/formats/csv/dates.h"

#include <algorithm>
#include <ctime>

#include "engine/base/interrupt.h"
#include "engine/base/warnings.h"
#include "engine/types/time_text.h"

namespace ndc::io::csv {
namespace {

/// The spellings of a day that are tried. A time of day may follow. `%b` also takes a month's whole
/// name. With `%y` the century would be a guess, so those only tell that a column is ambiguous.
constexpr std::array usual_spellings = std::to_array<std::string_view>(
    {"%Y-%m-%d",    "%Y/%m/%d",      "%Y.%m.%d",  "%d/%m/%Y", "%m/%d/%Y",
     "%d.%m.%Y",    "%m.%d.%Y",      "%d-%m-%Y",  "%m-%d-%Y", "%d %b %Y",
     "%d-%b-%Y",    "%d/%b/%Y",      "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y",
     "%a %d %b %Y", "%a, %b %d, %Y", "%d/%m/%y",  "%m/%d/%y", "%d-%b-%y"});

bool is_missing_date(std::string_view cell) {
  return CellValue::of({cell}, {}).kind == CellValue::missing || is_among(cell, "NaT nan NaN");
}

/// `9:05`, `09:05:30.25 PM` or `21:05+01:00`.
std::optional<ParsedTime> with_time_of_day(const CivilTime& day, std::string_view text) {
  std::string clock(trimmed(text, "T, "));
  if (clock.find(':') == 1) clock.insert(0, "0");
  const std::string half =
      lower_case(clock.substr(clock.size() - std::min<std::size_t>(2, clock.size())));
  const bool has_half = half == "am" || half == "pm";
  if (has_half) clock.resize(clock.size() - 2);
  std::optional<ParsedTime> parsed = clock.find(':') == 2 ? parse_clock(day, clock) : std::nullopt;
  if (!parsed || !has_half) return parsed;
  int& hour = parsed->time.hour;
  if (hour > 12 || parsed->has_offset) return std::nullopt;
  hour = hour % 12 + (half == "pm" ? 12 : 0);
  return parsed;
}

TimeUnit unit_of_format(std::string_view format) {
  const auto has_any = [&](std::string_view codes) {
    return std::ranges::any_of(split_text(codes),
                               [&](auto code) { return format.find(code) != format.npos; });
  };
  return has_any("%S %T %X %c %r")   ? TimeUnit::second
         : has_any("%M %R %H %I %z") ? TimeUnit::minute
                                     : TimeUnit::day;
}

/// As strptime, with Python's `%f` for the fraction of a second.
std::optional<ParsedTime> date_in(const std::string& cell, std::string_view format) {
  std::tm fields{};
  fields.tm_year = 70;
  fields.tm_mday = 1;
  const std::size_t fraction_at = format.find("%f");
  const char* rest =
      strptime(cell.c_str(), std::string(format.substr(0, fraction_at)).c_str(), &fields);
  std::string fraction;
  if (rest != nullptr && fraction_at != format.npos) {
    for (fraction = "."; is_digit(*rest); ++rest) fraction += *rest;
    rest = strptime(rest, std::string(format.substr(fraction_at + 2)).c_str(), &fields);
  }
  // `%Y` also takes 24, for the year 24.
  if (rest == nullptr || fields.tm_year + 1900 < 1000) return std::nullopt;
  const CivilTime day{fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday};
  const TimeUnit unit = unit_of_format(format);
  if (!day.exists() || (*rest != '\0' && unit != TimeUnit::day)) return std::nullopt;
  if (*rest != '\0') return with_time_of_day(day, rest);
  if (unit == TimeUnit::day) return ParsedTime{day, unit};
  const long ahead = std::abs(fields.tm_gmtoff) / 60;
  return parse_clock(
      day, formatted("{:02}:{:02}{}{}{:02}:{:02}", fields.tm_hour, fields.tm_min,
                     unit == TimeUnit::second ? formatted(":{:02}{}", fields.tm_sec, fraction) : "",
                     fields.tm_gmtoff < 0 ? '-' : '+', ahead / 60, ahead % 60));
}

/// ISO 8601 counts under any spelling, since it can be read in only one way.
std::optional<ParsedTime> cell_date(const std::string& given, std::string_view format,
                                    bool is_chosen) {
  const std::string_view cell = trimmed(given, " ");
  if (const auto chosen = is_chosen ? date_in(std::string(cell), format) : std::nullopt)
    return chosen;
  const std::optional<ParsedTime> iso = cell.find('-') == 4 ? parse_iso_time(cell) : std::nullopt;
  if (iso && iso->unit >= TimeUnit::day) return iso;
  return is_missing_date(cell) ? ParsedTime() : date_in(std::string(cell), format);
}

/// Calls `visit(row, cell)` until it gives false.
template <class Visit>
void scan_cells(const ParsedFile& parsed, Index column, Visit visit) {
  for (Index first = 0, batch = 16; first < parsed.rows(); first += batch) {
    throw_if_interrupted();
    batch = std::min({16 * batch, 16 * text_batch, parsed.rows() - first});
    Index row = first;
    for (const std::string& cell : parsed.read_text(column, {first, batch})) {
      if (!visit(row++, cell)) return;
    }
  }
}

SourcePtr open_dates(const ParsedPtr& parsed, Index column, std::string format, bool is_chosen,
                     DType dtype, const std::string& address) {
  const ArrayType type{dtype, {parsed->rows()}};
  const auto read = [=, format = std::move(format)](const Region& region, std::byte* out) {
    auto* next = reinterpret_cast<std::int64_t*>(out);
    for (const std::string& cell : parsed->read_text(column, region[0])) {
      const ParsedTime date = cell_date(cell, format, is_chosen).value();
      if (date.has_offset)
        warn(Error("{} has time zones, and its times are read as UTC", address)
                 .hint("to keep them as text, load the file with raw=True"));
      const std::optional<std::int64_t> steps = date.steps_in(dtype);
      if (!steps)
        throw Error("{} has '{}', which is out of the range of {}", address, cell, dtype)
            .hint("to read it as text, load the file with raw=True");
      *next++ = *steps;
    }
  };
  return function_source(type, Layout::dense(type, {0}), {.per_element = 64}, address, read);
}

}  // namespace

std::string respelt_date(const std::string& text, const DateSpelling& spelling) {
  const std::optional<ParsedTime> date = spelling.day.empty() ? std::nullopt : parse_iso_time(text);
  if (!date || date->unit < TimeUnit::day || date->unit == TimeUnit::generic || text.find('-') != 4)
    return text;
  constexpr DType in_seconds = DType::datetime64.with_step(TimeUnit::second);
  std::string day = formatted_date(date->steps_in(in_seconds).value(), in_seconds, spelling.day);
  if (date->has_offset || day.empty()) return text;
  constexpr std::size_t clock_start = std::string_view("2024-02-29T").size();
  const bool is_midnight = text.find_first_not_of("0:.", clock_start) == std::string::npos;
  if (date->unit == TimeUnit::day || (is_midnight && !spelling.has_clock)) return day;
  return day + " " + text.substr(clock_start) + (date->unit == TimeUnit::hour ? ":00" : "");
}

bool begins_with_date(const ParsedFile& parsed, Index column, const std::string& format) {
  bool is_date = false;
  scan_cells(parsed, column, [&](Index /*row*/, const std::string& cell) {
    is_date = date_in(std::string(trimmed(cell, " ")), format).has_value();
    return is_missing_date(cell);
  });
  return is_date;
}

DateColumn find_dates(const ParsedPtr& parsed, Index column, const std::string& format,
                      const std::string& address) {
  const bool is_chosen = !format.empty();
  std::vector<std::string_view> spellings(usual_spellings.begin(), usual_spellings.end());
  if (is_chosen) spellings = {format};
  std::optional<TimeUnit> unit;
  bool has_other_spelling = false;
  bool has_iso_clock = false;
  std::string doubtful;
  std::string why_not;
  scan_cells(*parsed, column, [&](Index row, const std::string& cell) {
    std::optional<ParsedTime> first;
    std::erase_if(spellings, [&](std::string_view spelling) {
      // Only the first spelling need look at a cell that they all read alike.
      if (first && (first->unit == TimeUnit::generic || cell.find('-') == 4)) return false;
      const std::optional<ParsedTime> date = cell_date(cell, spelling, is_chosen);
      if (date && first && doubtful.empty() && date->time != first->time) doubtful = cell;
      if (!first) first = date;
      return !date;
    });
    if (first && first->unit != TimeUnit::generic)
      unit = std::max(unit.value_or(first->unit), first->unit);
    if (first && first->unit != TimeUnit::generic && cell.find('-') != 4) has_other_spelling = true;
    has_iso_clock = has_iso_clock || cell.find('T') == std::string_view("2024-02-29").size();
    if (first && doubtful.empty() && !is_chosen && spellings[0].ends_with("%y")) doubtful = cell;
    if (!first && (unit || is_chosen))
      why_not = formatted("row {} has '{}', which is no date like those above it", row + 1,
                          one_line(std::string(first_characters(cell, 40))));
    return first.has_value();
  });
  if (spellings.empty() && is_chosen) throw Error("cannot read {} as dates: {}", address, why_not);
  if (spellings.empty() || !unit) return {nullptr, why_not, has_other_spelling};
  if (!doubtful.empty() && (spellings.size() > 1 || spellings[0].ends_with("%y"))) {
    Strings choices;
    for (const std::string_view spelling : spellings)
      choices.push_back(formatted("date_format='{}'", spelling));
    return {
        nullptr,
        formatted("'{}' leaves open {}; load it with {}", doubtful,
                  spellings.size() > 1 ? "whether the day or the month comes first" : "the century",
                  joined(choices, " or ")),
        true};
  }
  return {open_dates(parsed, column, std::string(spellings[0]), is_chosen,
                     DType::datetime64.with_step(*unit), address),
          {},
          false,
          {std::string(has_other_spelling || !has_iso_clock ? spellings[0] : ""),
           *unit > TimeUnit::day}};
}

}  // namespace ndc::io::csv
