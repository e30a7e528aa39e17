#include "engine/library/numpy/time_functions.h"

#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/interpreter/values/astype.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/table.h"
#include "engine/types/time.h"

namespace ndc::library {
namespace {

DType with_unit_argument(const Arguments& given, DType time) {
  if (!given.has("unit")) return time;
  const std::string step = given.get("unit", to_string);
  if (const std::optional<DType> dtype = with_step_named(time, step)) return *dtype;
  throw given.error("unit", "unknown unit '{}'", step).hint("the units are {}", time_unit_names);
}

auto making_times(DType time) {
  return [time](const Arguments& given) {
    const DType dtype = with_unit_argument(given, time);
    return given.get({}, [&](const Value& value) { return as_type(value, dtype); });
  };
}

Value datetime_as_string(const Arguments& given) {
  const NodePtr dates = given.array();
  if (!is_datetime(dates->dtype()))
    throw given.error({}, "expected dates, but got {}", dates->dtype());
  return converted(converted(dates, with_unit_argument(given, dates->dtype())), DType::text);
}

Value datetime_data(const Arguments& given) {
  const DType time = given.get({}, to_dtype);
  if (!is_time(time)) throw given.error({}, "{} has no unit", time);
  return tuple_of({step_text(time.with_step(time.unit())), integer(time.multiple())});
}

}  // namespace

NodePtr arange_of_times(const Arguments& given) {
  std::vector<NodePtr> parts;
  std::optional<DType> common;
  for (const std::string_view name : {"start", "stop", "step"}) {
    const Value& value = given[name];
    parts.push_back(value.is<std::string>()
                        ? as_type(value, DType::datetime64.with_calendar(
                                             given.dtype().value_or(DType::datetime64).calendar()))
                    : value.is<NodePtr>() ? to_array(value)
                                          : nullptr);
    if (!parts.back() || !is_time(parts.back()->dtype())) continue;
    const DType own = parts.back()->dtype();
    common = !common ? own
             : is_datetime(*common) && is_datetime(own)
                 ? promote(*common, own)
                 : common->with_step_of(common_step(*common, own));
  }
  const std::optional<DType> asked = given.dtype();
  if (asked && is_time(*asked))
    common = asked->unit() != TimeUnit::generic || !common ? *asked : asked->with_step_of(*common);
  if (!common) return nullptr;

  const DType duration = DType::timedelta64.with_step_of(*common);
  const auto steps = [&](std::string_view name, const NodePtr& part) {
    const NodePtr scalar = part ? part : given.array(name, DType::timedelta64);
    const DType dtype = is_datetime(scalar->dtype()) ? *common : duration;
    const Int128 number = integer_value(to_number(steps_in(cast(scalar, dtype))));
    if (number == nat_steps) throw given.error(name, "arange cannot take NaT");
    return number;
  };
  const auto is_date = [](const NodePtr& part) { return part && is_datetime(part->dtype()); };
  const bool has_both = given.has("start") && given.has("stop");
  if (is_date(parts[2]) ||
      (is_datetime(*common) ? !has_both : is_date(parts[0]) || is_date(parts[1])))
    throw Error("an arange of dates needs a start and a stop, and any step must be a duration");
  const Int128 start = has_both ? steps("start", parts[0]) : 0;
  Int128 stop = given.has("stop") ? steps("stop", parts[1]) : steps("start", parts[0]);
  // After a date, a duration or a number says how long the range is.
  if (is_date(parts[0]) && !is_date(parts[1])) stop += start;
  const NodePtr range =
      arange(start, stop, given.has("step") ? steps("step", parts[2]) : 1, DType::int64);
  return converted(converted(range, *common), asked.value_or(*common));
}

Builtins time_functions() {
  return {
      {"datetime64", "value, unit=None",
       "Dates, from ISO text or from steps since 1970. Without a unit, that of the text. It is "
       "also a dtype.",
       "datetime64('2024-02-28') + 2", making_times(DType::datetime64), Method::call,
       Traits{.keeps_metadata = Derivation::modified, .as_dtype = DType::datetime64}},
      {"timedelta64", "value, unit=None", "Durations of so many units. It is also a dtype.",
       "timedelta64(36, 'h') / timedelta64(1, 'D')", making_times(DType::timedelta64), Method::call,
       Traits{.as_dtype = DType::timedelta64}},
      {"datetime_as_string", "arr, unit=None", "Dates as ISO text, down to their unit or another.",
       "datetime_as_string(datetime64('2024-02-29T12:30'), 'M')", datetime_as_string, Method::call},
      {"datetime_data", "dtype", "A time's unit, and how many of them make a step.",
       "datetime_data('M8[15m]')", datetime_data},
  };
}

}  // namespace ndc::library
