#include "io/conventions/cf_time.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/storage/runs.h"
#include "engine/types/time_text.h"

namespace ndc::io {
namespace {

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
constexpr std::int64_t nanoseconds_per_day = 86'400 * nanoseconds_per_second;

/// The spellings of UDUNITS. 0 for anything else.
std::int64_t nanoseconds_in(const std::string& unit, Calendar calendar) {
  constexpr auto lengths = std::to_array<std::pair<std::string_view, std::int64_t>>({
      {"weeks week", 7 * nanoseconds_per_day},
      {"days day d", nanoseconds_per_day},
      {"hours hour hrs hr h", 3600 * nanoseconds_per_second},
      {"minutes minute mins min", 60 * nanoseconds_per_second},
      {"seconds second secs sec s", nanoseconds_per_second},
      {"milliseconds millisecond millisecs millisec msecs msec ms", 1'000'000},
      {"microseconds microsecond microsecs microsec us", 1000},
      {"nanoseconds nanosecond ns", 1},
  });
  for (const auto& [names, length] : lengths) {
    if (is_among(unit, names)) return length;
  }
  if (calendar == Calendar::day_360 && is_among(unit, "months month"))
    return 30 * nanoseconds_per_day;
  if (calendar == Calendar::noleap && is_among(unit, "common_years common_year"))
    return 365 * nanoseconds_per_day;
  return 0;
}

/// Reads "1-1-1 0:0:0.0", "1992-10-8 15:15:42.5 -6:00" and ISO 8601.
std::optional<Int128> epoch_from(std::string_view text, Calendar calendar) {
  const auto take = [&](std::string_view signs) {
    const bool is_there = text.find_first_of(signs) == 0;
    text.remove_prefix(is_there ? 1 : 0);
    return is_there;
  };
  std::size_t digits = 0;
  const auto number = [&] {
    digits = std::min({text.find_first_not_of("0123456789"), text.size(), std::size_t{9}});
    const int value = whole_text_as<int>(text.substr(0, digits)).value_or(-1);
    text.remove_prefix(digits);
    return value;
  };
  const auto skip_blanks = [&] { text = trimmed(text, " "); };
  const int sign = take("-") ? -1 : 1;
  CivilTime time{Int128{sign} * number()};
  if (digits == 0 || digits > 6) return std::nullopt;
  if (take("-")) time.month = number();
  if (take("-")) time.day = number();
  skip_blanks();
  Int128 nanoseconds = 0;
  if (take("t") || text.find_first_of("0123456789") == 0) {
    time.hour = number();
    if (take(":")) time.minute = number();
    if (take(":")) time.second = number();
    if (take(".")) nanoseconds = std::max(number(), 0);
    for (; digits < 9; ++digits) nanoseconds *= 10;
    while (take("0")) continue;
    skip_blanks();
  }
  int zone_minutes = 0;
  if (!text.empty() && !is_among(text, "z utc gmt")) {
    const int zone_sign = take("-") ? -1 : 1;
    take("+");
    const int first = number();
    const int clock = digits > 2 ? first : 100 * first + (take(":") ? number() : 0);
    if (clock < 0 || clock >= 2400 || !text.empty()) return std::nullopt;
    zone_minutes = zone_sign * (clock / 100 * 60 + clock % 100);
  }
  if (!time.exists(calendar)) return std::nullopt;
  const int seconds = 3600 * time.hour + 60 * (time.minute - zone_minutes) + time.second;
  return days_since_1970(time, calendar) * nanoseconds_per_day +
         Int128{seconds} * nanoseconds_per_second + nanoseconds;
}

/// Between stored numbers and the steps of one dtype.
class TimeCodec {
 public:
  using Exact = CfPacking::Exact;

  TimeCodec(DType dtype, CfPacking packing, const CfTimeUnits& units, std::string address)
      : dtype_(dtype),
        packing_(std::move(packing)),
        units_(units),
        address_(std::move(address)),
        step_(StepConverter(DType::timedelta64.with_step_of(dtype),
                            DType::timedelta64.with_step(TimeUnit::nanosecond))(1)
                  .value()) {}

  DType dtype() const { return dtype_; }
  const CfPacking& packing() const { return packing_; }

  /// Rounds to the nearest step. Nothing if it is out of range.
  std::optional<std::int64_t> steps_for(Exact number) const {
    if (is_gap(number)) return nat_steps;
    if (!(std::abs(unpacked(number)) < 0x1p64)) return std::nullopt;
    const Int128 steps = floor_quotient(nanoseconds_for(number) + step_ / 2, step_);
    if (steps <= nat_steps || steps > std::numeric_limits<std::int64_t>::max()) return std::nullopt;
    return static_cast<std::int64_t>(steps);
  }

  std::int64_t decoded(Exact number) const {
    if (const std::optional<std::int64_t> steps = steps_for(number)) return *steps;
    throw Error("{} holds {}, which is too large for a time", address_, static_cast<double>(number))
        .hint("load(.., decode_times=False) reads its numbers");
  }

  /// Whether the number is what a program would write for its step. As in cftime, a float may be a
  /// microsecond off.
  bool is_on_step(Exact number) const {
    const std::int64_t steps = decoded(number);
    if (steps == nat_steps || nearest_number(steps) == number) return true;
    const Int128 error = nanoseconds_for(number) - steps * step_;
    return (is_inexact(packing_.stored) || packing_.is_scaled()) && error <= 1000 && error >= -1000;
  }

  /// Makes encoded() give this very number for its time.
  void remember(Exact number) {
    const std::int64_t steps = decoded(number);
    if (steps != nat_steps && nearest_number(steps) != number) originals_.emplace(steps, number);
  }

  template <class Stored>
  Stored encoded(std::int64_t steps) const {
    const auto original = originals_.find(steps);
    const Exact number = original != originals_.end() ? original->second
                         : steps != nat_steps         ? nearest_number(steps)
                         : !packing_.fills.empty()    ? packing_.fills[0]
                         : std::integral<Stored>      ? Exact{nat_steps}
                                                      : Exact{NAN};
    const bool fits = !std::integral<Stored> || (number >= std::numeric_limits<Stored>::lowest() &&
                                                 number <= std::numeric_limits<Stored>::max());
    if (fits && steps_for(number) == steps) return static_cast<Stored>(number);
    throw Error("{} stores times as {}, which cannot hold {} in its units", address_,
                packing_.stored, time_text(steps, dtype_))
        .hint("save them to a new file, with other units: encoding=dict(units=.., dtype=..)");
  }

 private:
  /// xarray writes NaT as the lowest int64.
  bool is_gap(Exact number) const {
    const auto is_it = [&](Exact fill) { return as_stored(fill) == number; };
    return std::isnan(number) || number == nat_steps ||
           std::ranges::any_of(packing_.fills, is_it) ||
           (packing_.lowest && number < *packing_.lowest) ||
           (packing_.highest && number > *packing_.highest);
  }

  Exact as_stored(Exact number) const {
    return packing_.stored == DType::float32   ? static_cast<float>(number)
           : packing_.stored == DType::float64 ? static_cast<double>(number)
                                               : std::round(number);
  }

  Exact scale() const { return packing_.scale ? packing_.scale->value : 1; }
  Exact offset() const { return packing_.offset ? packing_.offset->value : 0; }
  Exact unpacked(Exact number) const { return number * scale() + offset(); }

  Int128 nanoseconds_for(Exact number) const {
    const Exact count = unpacked(number);
    // Most counts are whole, and libm's functions of a long double are slow.
    if (std::abs(count) < 0x1p63 && static_cast<std::int64_t>(count) == count)
      return units_.epoch + static_cast<std::int64_t>(count) * Int128{units_.nanoseconds};
    Exact whole = 0;
    const Exact fraction = std::modf(count, &whole);
    return units_.epoch + static_cast<Int128>(whole) * units_.nanoseconds +
           std::llround(fraction * static_cast<Exact>(units_.nanoseconds));
  }

  Exact nearest_number(std::int64_t steps) const {
    const Int128 nanoseconds = steps * step_ - units_.epoch;
    const Int128 whole = nanoseconds / units_.nanoseconds;
    const Exact fraction = static_cast<Exact>(nanoseconds - whole * units_.nanoseconds) /
                           static_cast<Exact>(units_.nanoseconds);
    return as_stored((static_cast<Exact>(whole) + fraction - offset()) / scale());
  }

  DType dtype_;
  CfPacking packing_;
  CfTimeUnits units_;
  std::string address_;
  Int128 step_;  ///< In nanoseconds.
  std::map<std::int64_t, Exact> originals_;
};

ElementEncoding encoding_by(const std::shared_ptr<const TimeCodec>& codec) {
  const DType stored = codec->packing().stored;
  ElementEncoding encoding{.kind = ElementEncoding::Kind::cf_time,
                           .dtype = stored,
                           .stored_type = name_of(stored),
                           .attributes = CfPacking::attributes(),
                           .time = codec->dtype()};
  encoding.attributes.insert(encoding.attributes.end(), {"units", "calendar", "dtype"});
  encoding.encode = [codec, stored](const std::byte* times, Index count, std::byte* out) {
    visit_type(OrdinaryReals{}, stored, [&]<class Stored>() {
      std::ranges::transform(std::span(reinterpret_cast<const std::int64_t*>(times), count),
                             reinterpret_cast<Stored*>(out),
                             [&](std::int64_t steps) { return codec->encoded<Stored>(steps); });
    });
  };
  return encoding;
}

/// `numbers` is nothing if they are too many to look at.
TimeCodec codec_for(const std::optional<std::vector<CfPacking::Exact>>& numbers,
                    const CfPacking& packing, const CfTimeUnits& units,
                    const std::string& address) {
  const auto is_whole_in = [&](std::int64_t step) {
    return units.epoch % step == 0 && units.nanoseconds % step == 0;
  };
  const auto in_unit = [&](DType dtype, TimeUnit unit) {
    return TimeCodec(dtype.with_step(unit), packing, units, address);
  };
  const auto holds_all = [&](TimeUnit unit, std::int64_t step) {
    if (is_integer(packing.stored) && !packing.is_scaled() && is_whole_in(step)) return true;
    return numbers && std::ranges::all_of(*numbers, std::bind_front(&TimeCodec::is_on_step,
                                                                    in_unit(units.dtype, unit)));
  };
  const TimeUnit unit = holds_all(TimeUnit::second, nanoseconds_per_second) ? TimeUnit::second
                        : holds_all(TimeUnit::millisecond, 1'000'000)       ? TimeUnit::millisecond
                        : is_whole_in(1000)                                 ? TimeUnit::microsecond
                                                                            : TimeUnit::nanosecond;
  TimeCodec codec = in_unit(units.dtype, unit);
  if (units.dtype.calendar() == Calendar::standard) {
    const auto is_julian = [&](CfPacking::Exact number) {
      const std::int64_t steps = codec.decoded(number);
      return steps != nat_steps && days_since_1970(civil_time(steps, codec.dtype()),
                                                   Calendar::standard) < first_gregorian_day;
    };
    if (numbers ? std::ranges::none_of(*numbers, is_julian) : !is_julian(0))
      codec = in_unit(DType::datetime64, unit);
  }
  if (numbers) std::ranges::for_each(*numbers, [&](auto number) { codec.remember(number); });
  return codec;
}

}  // namespace

CfTimeUnits CfTimeUnits::parse(const std::string& units, const std::string& calendar_name) {
  const std::optional<Calendar> calendar =
      calendar_name.empty() ? Calendar::standard : find_calendar(trimmed(calendar_name, " "));
  if (!calendar) throw Error("there is no calendar '{}'", calendar_name);
  const std::string text = lower_case(units);
  const std::size_t since = text.find(" since ");
  const std::string unit(trimmed(std::string_view(text).substr(0, since), " "));
  const Int128 length = nanoseconds_in(unit, *calendar);
  if (length == 0) throw Error("'{}' is no fixed length of time", unit);
  if (since == text.npos) return {length, 0, DType::timedelta64};
  const std::string_view start = trimmed(std::string_view(text).substr(since + 7), " ");
  const std::optional<Int128> epoch = epoch_from(start, *calendar);
  if (!epoch) throw Error("'{}' is no date in the {} calendar", start, name_of(*calendar));
  return {length, *epoch, DType::datetime64.with_calendar(*calendar)};
}

Decoded decode_cf_times(const SourcePtr& stored, const CfPacking& packing,
                        const CfTimeUnits& units) {
  constexpr Index most_read_at_once = Index{1} << 19;
  const Index size = stored->type().size();
  const bool is_plain_from_header = is_integer(packing.stored) && !packing.is_scaled() &&
                                    units.nanoseconds % nanoseconds_per_second == 0 &&
                                    units.epoch % nanoseconds_per_second == 0 &&
                                    units.dtype.calendar() != Calendar::standard;
  std::optional<std::vector<CfPacking::Exact>> numbers;
  if (size <= most_read_at_once && !is_plain_from_header)
    numbers = size > 0 ? read_exactly(*stored, 0, size) : std::vector<CfPacking::Exact>();
  const auto codec =
      std::make_shared<const TimeCodec>(codec_for(numbers, packing, units, stored->describe()));
  ReadCost cost = stored->cost();
  cost.per_element += itemsize(packing.stored);
  const auto read = [stored, codec](const Region& region, std::byte* out) {
    const Index count = element_count(shape_of(region));
    ScratchFrame frame;
    std::byte* const data = frame.take(count * itemsize(stored->type().dtype));
    stored->read(region, data);
    visit_type(OrdinaryReals{}, stored->type().dtype, [&]<class Stored>() {
      std::ranges::transform(std::span(reinterpret_cast<const Stored*>(data), count),
                             reinterpret_cast<std::int64_t*>(out),
                             [&](Stored number) { return codec->decoded(number); });
    });
  };
  return {function_source({codec->dtype(), stored->type().shape}, stored->layout(), cost,
                          stored->describe(), read),
          [stored, codec](Metadata& metadata) {
            metadata.stored_as = name_of(stored->type().dtype);
            Encoding encoding = encoding_in(metadata);
            encoding.elements = std::make_shared<ElementEncoding>(encoding_by(codec));
            encoding.stored = stored;
            metadata.encoding = shared(std::move(encoding));
          }};
}

ElementEncoding cf_time_encoding(DType dtype, const CfPacking& packing, const CfTimeUnits& units,
                                 const std::string& address) {
  return encoding_by(std::make_shared<const TimeCodec>(dtype, packing, units, address));
}

}  // namespace ndc::io
