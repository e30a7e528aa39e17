#include "engine/library/xarray/date_functions.h"

#include "engine/algorithms/gather/gather.h"
#include "engine/exec/configuration.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/astype.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/table.h"
#include "engine/library/xarray/frequency.h"
#include "engine/library/xarray/grouping.h"

namespace ndc::library {
namespace {

constexpr std::string_view date_field_names =
    "year month day hour minute second microsecond dayofyear dayofweek weekday quarter season "
    "days_in_month daysinmonth days_in_year is_leap_year date";

/// The dates are no NaT.
NodePtr field_of_dates(const NodePtr& dates, std::string_view name) {
  const Calendar calendar = dates->dtype().calendar();
  const auto count = [](const NodePtr& times, TimeUnit unit) {
    return steps_in(in_unit(times, unit));
  };
  const auto start = [&](TimeUnit unit, int later = 0) {
    return count(in_unit(dates, unit) + later, TimeUnit::day);
  };
  const NodePtr days = count(dates, TimeUnit::day);
  const NodePtr month = count(dates, TimeUnit::month) % 12;
  const auto within_day = [&](TimeUnit unit) {
    return steps_in(
        converted(dates - in_unit(dates, TimeUnit::day), DType::timedelta64.with_step(unit)));
  };
  if (name == "year") {
    const NodePtr year = count(dates, TimeUnit::year) + 1970;
    return calendar == Calendar::standard || calendar == Calendar::julian ? year - less(year, 1)
                                                                          : year;
  }
  if (name == "month") return month + 1;
  if (name == "day") {
    // October 1582 went from its 4th day to its 15th.
    const NodePtr day = days - start(TimeUnit::month) + 1;
    return calendar == Calendar::standard
               ? where(less_equal(first_gregorian_day, days) &
                           less(start(TimeUnit::month), first_gregorian_day),
                       day + 10, day)
               : day;
  }
  if (name == "hour") return within_day(TimeUnit::hour);
  if (name == "minute") return within_day(TimeUnit::minute) % 60;
  if (name == "second") return within_day(TimeUnit::second) % 60;
  if (name == "microsecond") return within_day(TimeUnit::microsecond) % 1'000'000;
  if (name == "dayofyear") return days - start(TimeUnit::year) + 1;
  if (name == "dayofweek" || name == "weekday") return (days + day_of_week(0, calendar)) % 7;
  if (name == "quarter") return each("floor_divide", month, 3) + 1;
  if (name == "season")
    return gather_rows(to_array(list_of({"DJF", "MAM", "JJA", "SON"})),
                       each("floor_divide", (month + 1) % 12, 3));
  if (name == "days_in_month" || name == "daysinmonth")
    return start(TimeUnit::month, 1) - start(TimeUnit::month);
  if (name == "days_in_year") return start(TimeUnit::year, 1) - start(TimeUnit::year);
  if (name == "is_leap_year") return equal(field_of_dates(dates, "days_in_year"), 366);
  return in_unit(dates, TimeUnit::day);
}

NodePtr in_multiples_of(const NodePtr& durations, std::string_view frequency) {
  return each("floor_divide", durations, Frequency(frequency).duration());
}

/// What `x.dt` is.
class TimeFields final : public Object {
 public:
  explicit TimeFields(Dataset times) : times_(std::move(times)) {}

  std::string_view type_name() const override { return "dt"; }
  std::string description() const override { return "the fields of times"; }

  std::optional<Value> item(const Value& key) const override {
    if (find_function("dt." + to_string(key)) != nullptr) return std::nullopt;
    return with_elements(to_string(key), date_field(times(), to_string(key)));
  }

  const NodePtr& times() const { return times_.array_data().data; }

  /// With the coordinates of the times.
  Value with_elements(std::string_view name, const NodePtr& elements) const {
    Dataset result = times_.with_data([&](const Variable& own) { return own.computed(elements); });
    result.array_name = name;
    return with_lone_string(result.value());
  }

 private:
  Dataset times_;
};

Value fields_of_times(const Arguments& given) {
  const Value times = subject_of(given);
  if (is_time(to_array(times)->dtype()))
    return ObjectPtr(std::make_shared<TimeFields>(Dataset::of(times)));
  throw given.error({}, ".dt needs dates or durations, but this is {}", describe(times));
}

Value rounded_times(const Arguments& given) {
  const auto& fields = receiver_as<TimeFields>(given);
  const NodePtr& times = fields.times();
  const NodePtr step = given.get("freq", to_duration);
  const NodePtr since = times - time_constant(0, times->dtype());
  const std::string_view name = unqualified_name(given.function_name());
  return fields.with_elements(name,
                              name == "floor" ? times - since % step : times + (-since) % step);
}

Value date_range(const Arguments& given) {
  const Frequency frequency(given.get("freq", to_string));
  const std::optional<Calendar> calendar = find_calendar(given.get("calendar", to_string));
  if (!calendar)
    throw given.error("calendar", "there is no calendar '{}'", given.get("calendar", to_string));
  const DType dtype = DType::datetime64.with_calendar(
      *calendar == Calendar::standard ? Calendar::proleptic_gregorian : *calendar);
  const auto date = [&](const Value& value) {
    return in_seconds_at_least(value.is<std::string>() ? as_type(value, dtype) : to_array(value));
  };
  if (!given.has("start") || given.has("end") == given.has("periods"))
    throw Error("date_range needs a start, and an end or a number of periods");
  const NodePtr start = given.get("start", date);
  if (!is_datetime(start->dtype()) || start->ndim() > 0)
    throw given.error("start", "expected a date, but got {}", describe(start));
  if (given.has("periods")) return frequency.dates_from(start, given.count("periods"));
  const NodePtr end = given.get("end", date);
  const NodePtr dates = frequency.dates_from(start, frequency.count_between(start, end));
  return slice_along(dates, 0, 0, read_index(reduce_sum(less_equal(dates, end), {})));
}

}  // namespace

NodePtr date_field(const NodePtr& times, std::string_view name) {
  const DType dtype = times->dtype();
  if (!is_time(dtype)) throw Error("only times have a field '{}', and this is {}", name, dtype);
  const std::vector<std::string_view> known =
      split_text(is_datetime(dtype) ? date_field_names : "days seconds");
  if (std::ranges::count(known, name) == 0)
    throw Error("{} has no field '{}'", dtype, name)
        .hint("it has {}", joined({known.begin(), known.end()}));
  const bool has_gaps = !exec::settings().headers_only && exec::holds_anywhere(is_nan(times));
  const NodePtr filled = has_gaps ? where(is_nan(times), time_constant(0, dtype), times) : times;
  const NodePtr field = is_datetime(dtype) ? field_of_dates(filled, name)
                        : name == "days"   ? in_multiples_of(filled, "D")
                                           : in_multiples_of(filled, "s") % 86'400;
  return has_gaps ? with_gaps(field, ~is_nan(times)) : field;
}

Builtins date_functions() {
  Builtins functions{
      {"ndarray.dt", "x",
       "The fields of dates, in their calendar: `year`, `month`, `day`, `hour`, `minute`, "
       "`second`, `microsecond`, `dayofyear`, `dayofweek`, `quarter`, `season`, `days_in_month`, "
       "`days_in_year`, `is_leap_year` and `date`. Durations have `days` and `seconds`.",
       "datetime64('2024-03-01').dt.dayofyear", fields_of_times, Method::passthrough,
       Traits{Form::attribute}},
      {"dt.strftime", "dt, date_format", "Dates as text, by a pattern.",
       "datetime64('2024-03-01').dt.strftime('%d/%m')",
       [](const Arguments& given) {
         const auto& fields = receiver_as<TimeFields>(given);
         return fields.with_elements(
             "strftime", formatted_dates(fields.times(), given.get("date_format", to_string)));
       }},
      {"dt.floor dt.ceil", "dt, freq", "Rounds to a fixed frequency.",
       "datetime64('2024-03-01T14:30').dt.floor('6h')", rounded_times},
      {"dt.total_seconds", "dt", "Durations in seconds, as floats.",
       "timedelta64(2, 'h').dt.total_seconds()",
       [](const Arguments& given) {
         const auto& fields = receiver_as<TimeFields>(given);
         return fields.with_elements("total_seconds", fields.times() / Frequency("s").duration());
       }},
      {"date_range", "start=None, end=None, periods=None, freq='D', *, calendar='standard'",
       "Dates at one of `resample`'s frequencies, in any of CF's calendars.",
       "date_range('2001-02-29', periods=3, calendar='360_day')", date_range},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
