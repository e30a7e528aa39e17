#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/index.h"
#include "engine/base/number.h"
#include "engine/types/calendar.h"

// The units of datetime64 and timedelta64.

namespace ndc {

inline constexpr std::int64_t nat_steps = std::numeric_limits<std::int64_t>::min();

/// In the order of TimeUnit.
inline constexpr std::string_view time_unit_names = "Y, M, W, D, h, m, s, ms, us, ns, ps, fs, as";

/// "days", "seconds".
std::string_view plural_of(TimeUnit unit);

/// "s", "15m".
std::string step_text(DType time);

/// The same kind of time in such a step. Nothing if the text names none.
std::optional<DType> with_step_named(DType time, std::string_view step);

/// Whether its unit is years or months, which are no fixed number of days.
constexpr bool is_in_months(DType time) { return time.unit() <= TimeUnit::month; }

/// Whether every time in the step of `from` is one in that of `to`.
bool is_whole_steps(DType from, DType to);

/// One of the two, in the longest step that both are whole numbers of. Throws if there is none, as
/// for durations in months and in days.
DType common_step(DType first, DType second);

/// The calendar in which two dtypes' dates can be compared. Throws if there is none.
Calendar common_calendar(DType first, DType second);

/// `steps` is not NaT, and the dtype has a unit.
CivilTime civil_time(std::int64_t steps, DType datetime);

/// Rounds down. Nothing if it is out of the dtype's range.
std::optional<std::int64_t> steps_at(const CivilTime& time, DType datetime);

/// Converts times to another step, rounding down. NaT stays NaT. A duration in months or years
/// counts their mean length, as in NumPy. A date in another calendar keeps its day and month.
class StepConverter {
 public:
  StepConverter(DType from, DType to);

  /// Nothing if it is out of range, or the calendar lacks it.
  std::optional<std::int64_t> operator()(std::int64_t steps) const;

 private:
  DType from_;
  DType to_;
  Int128 numerator_ = 1;
  Int128 denominator_ = 1;
};

}  // namespace ndc
