#include "engine/library/xarray/frequency.h"

#include <algorithm>

#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::library {
namespace {

struct FrequencyName {
  std::string_view names;
  TimeUnit unit;
  Index period = 0;
  bool marks_ends = false;
};

constexpr auto frequency_names = std::to_array<FrequencyName>({
    {"ns N", TimeUnit::nanosecond},
    {"us U", TimeUnit::microsecond},
    {"ms L", TimeUnit::millisecond},
    {"s S", TimeUnit::second},
    {"min T", TimeUnit::minute},
    {"h H", TimeUnit::hour},
    {"D d", TimeUnit::day},
    {"W", TimeUnit::day, 7, true},
    {"MS", TimeUnit::month, 1},
    {"ME M", TimeUnit::month, 1, true},
    {"QS", TimeUnit::month, 3},
    {"QE Q", TimeUnit::month, 3, true},
    {"YS AS", TimeUnit::month, 12},
    {"YE Y A", TimeUnit::month, 12, true},
});

NodePtr one_day() { return Frequency("D").duration(); }

}  // namespace

Frequency::Frequency(std::string_view text) : text_(text) {
  const auto refusal = [&] {
    return Error("'{}' is no frequency", text_)
        .hint(
            "write a count and one of s, min, h, D, W, MS, ME, QS, QE, YS and YE, as in '6h' or "
            "'QS-DEC'");
  };
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  if (digits > 0) count_ = whole_text_as<int>(text.substr(0, digits)).value_or(0);
  const std::size_t dash = std::min(text.find('-'), text.size());
  const std::string_view name = text.substr(digits, dash - digits);
  const auto* const row = std::ranges::find_if(frequency_names, [&](const FrequencyName& known) {
    return ndc::is_among(name, known.names);
  });
  if (count_ == 0 || row == frequency_names.end()) throw refusal();
  std::tie(unit_, period_, marks_ends_) = std::tie(row->unit, row->period, row->marks_ends);
  const std::vector<std::string_view> anchors =
      split_text(unit_ == TimeUnit::month ? "jan feb mar apr may jun jul aug sep oct nov dec"
                                          : "mon tue wed thu fri sat sun");
  remainder_ = marks_ends_ ? std::ssize(anchors) - 1 : 0;
  if (dash == text.size()) return;
  remainder_ = std::ranges::find(anchors, lower_case(text.substr(dash + 1))) - anchors.begin();
  if (period_ <= 1 || remainder_ == std::ssize(anchors)) throw refusal();
}

NodePtr Frequency::duration() const {
  if (!is_fixed()) throw Error("'{}' is no fixed length of time", text_);
  return time_constant(count_, DType::timedelta64.with_step(unit_));
}

NodePtr Frequency::marked_days(const NodePtr& numbers, Calendar calendar) const {
  const DType dtype = DType::datetime64.with_step(unit_).with_calendar(calendar);
  if (unit_ == TimeUnit::day)
    return times_from(numbers * period_ + (remainder_ - day_of_week(0, calendar)), dtype);
  const NodePtr starts = in_unit(
      times_from(numbers * period_ + (remainder_ + (marks_ends_ ? 1 : 0)), dtype), TimeUnit::day);
  return marks_ends_ ? starts - one_day() : starts;
}

Index Frequency::number_near(const NodePtr& date, bool rounds_up) const {
  const NodePtr day = in_unit(date, TimeUnit::day);
  const auto marked = [&](Index number) {
    return marked_days(constant(Int128{number}, DType::int64), date->dtype().calendar());
  };
  auto number =
      static_cast<Index>(floor_quotient(read_index(steps_in(in_unit(day, unit_))), period_)) + 1;
  while (exec::holds_anywhere(less(day, marked(number)))) --number;
  return rounds_up && exec::holds_anywhere(less(marked(number), day)) ? number + 1 : number;
}

NodePtr Frequency::dates_from(const NodePtr& start, Index count) const {
  if (is_fixed()) return start + counting(count) * duration();
  const NodePtr time_of_day = start - in_unit(start, TimeUnit::day);
  return marked_days(counting(count) * count_ + number_near(start, true),
                     start->dtype().calendar()) +
         time_of_day;
}

Index Frequency::count_between(const NodePtr& start, const NodePtr& end) const {
  const Index steps = is_fixed() ? read_index(each("floor_divide", end - start, duration()))
                                 : (number_near(end, true) - number_near(start, true)) / count_;
  return std::max<Index>(steps, 0) + 2;
}

NodePtr Frequency::first_edge(const NodePtr& first, const NodePtr& origin,
                              bool is_closed_right) const {
  if (!is_fixed()) {
    const Index number =
        is_closed_right ? number_near(first, true) - count_ : number_near(first, false);
    return marked_days(constant(Int128{number}, DType::int64), first->dtype().calendar());
  }
  const NodePtr edge = first - (first - origin) % duration();
  return is_closed_right ? where(equal(edge, first), edge - duration(), edge) : edge;
}

NodePtr to_duration(const Value& value) {
  if (value.is<std::string>()) return Frequency(to_string(value)).duration();
  NodePtr duration = to_array(value);
  if (is_timedelta(duration->dtype())) return duration;
  throw Error("expected a duration, but got {}", describe(value))
      .hint("write one as in '3D' or timedelta64(3, 'D')");
}

}  // namespace ndc::library
