#pragma once

#include "engine/types/time.h"

// Dates in ISO 8601, as NumPy reads and writes them.

namespace ndc {

struct ParsedTime {
  CivilTime time = {};                ///< In UTC.
  TimeUnit unit = TimeUnit::generic;  ///< That of its last field. It is generic only for NaT.
  bool has_offset = false;            ///< Whether it named a time zone other than UTC.

  /// Rounds down. Nothing if it is out of the dtype's range.
  std::optional<std::int64_t> steps_in(DType datetime) const {
    return unit == TimeUnit::generic ? nat_steps : steps_at(time, datetime);
  }
};

/// Reads from `2024` to `2024-02-29T12:30:15.25+01:00`, with a space for the `T` if need be. `NaT`
/// and nothing at all are NaT. It gives nothing for other text, or a day that does not exist.
std::optional<ParsedTime> parse_iso_time(std::string_view text,
                                         Calendar calendar = Calendar::proleptic_gregorian);

/// The same for what follows the day: `12:30`, `12:30:15.25Z`.
std::optional<ParsedTime> parse_clock(const CivilTime& day, std::string_view text,
                                      Calendar calendar = Calendar::proleptic_gregorian);

/// As parse_iso_time(), and also `today` and `now`. Throws, saying what is wrong.
ParsedTime time_from_text(std::string_view text, Calendar calendar = Calendar::proleptic_gregorian);

/// "2024-02-29T12:30", "90 minutes", "NaT".
std::string time_text(std::int64_t steps, DType time);

/// As Python's `strftime`.
std::string formatted_date(std::int64_t steps, DType datetime, std::string_view pattern);

/// With the fields down to that unit.
std::string iso_text(const CivilTime& time, TimeUnit unit);

}  // namespace ndc
