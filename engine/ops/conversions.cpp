#include "engine/ops/conversions.h"

#include <bit>
#include <charconv>
#include <cstring>

#include "engine/base/error.h"
#include "engine/base/warnings.h"
#include "engine/ops/scalars.h"
#include "engine/ops/ufuncs/define.h"
#include "engine/ops/ufuncs/families.h"
#include "engine/types/time_text.h"

namespace ndc::ops {
namespace {

template <class T>
T element_at(const std::byte* element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

Error unreadable_as(std::string_view text, DType dtype) {
  return Error("cannot read '{}' as {}", one_line(std::string(first_characters(text, 60))), dtype);
}

std::optional<Int128> integer_from(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  std::uint64_t size = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), size);
  if (failure != std::errc() || end != text.end()) return std::nullopt;
  return is_negative ? -Int128{size} : Int128{size};
}

/// Reads a float at the start of the text, and removes it.
std::optional<double> take_float(std::string_view& text) {
  const std::string copy(text);
  char* end = nullptr;
  const double value = std::strtod(copy.c_str(), &end);
  const std::string_view taken = text.substr(0, end - copy.c_str());
  text.remove_prefix(taken.size());
  // C also reads hexadecimal numbers, and NaNs with a payload.
  return taken.empty() || taken.find_first_of("xX( ") != taken.npos ? std::nullopt
                                                                    : std::optional(value);
}

std::optional<Number> float_from(std::string_view text, bool may_be_complex) {
  if (may_be_complex && text.starts_with('(') && text.ends_with(')'))
    text = text.substr(1, text.size() - 2);
  const std::optional<double> first = take_float(text);
  if (!first || text.empty()) return first;
  if (may_be_complex && text == "j") return ComplexNumber{0, *first};
  const std::optional<double> second =
      may_be_complex && text.find_first_of("+-") == 0 ? take_float(text) : std::nullopt;
  return second && text == "j" ? std::optional<Number>(ComplexNumber{*first, *second})
                               : std::nullopt;
}

/// As Python's `int`, `float` and `complex` read it.
Number number_from(std::string_view given, DType dtype) {
  if (dtype == DType::boolean) return !given.empty();
  const std::string_view text = trimmed(given, " \t\n\r\f\v");
  if (is_timedelta(dtype) && (text.empty() || lower_case(text) == "nat")) return Int128{nat_steps};
  const std::optional<Number> number =
      is_inexact(dtype) ? float_from(text, is_complex(dtype)) : integer_from(text);
  if (number) return *number;
  Error error = unreadable_as(given, dtype);
  if (text.empty() && is_inexact(dtype)) error.hint("replace it first: where(x == '', 'nan', x)");
  throw std::move(error);
}

Error out_of_range_of(DType time, const std::string& text) {
  return Error("{} is out of the range of {}", text, time).hint("use a longer unit");
}

ParsedTime date_from(const Text& text, Calendar calendar) {
  const ParsedTime parsed = time_from_text(view_of(text), calendar);
  if (parsed.has_offset) warn(Error("dates have no time zone, so a time with one becomes UTC"));
  return parsed;
}

std::int64_t date_steps(const ParsedTime& parsed, DType datetime) {
  if (const std::optional<std::int64_t> steps = parsed.steps_in(datetime)) return *steps;
  throw out_of_range_of(datetime, iso_text(parsed.time, parsed.unit));
}

Fault convert_elements(const std::byte* const* operands, std::byte* out, Index count) {
  const auto from = element_at<DType>(operands[1]);
  const auto to = element_at<DType>(operands[2]);
  const std::byte* const x = operands[0];
  const auto* const steps = reinterpret_cast<const std::int64_t*>(x);
  const auto* const texts = reinterpret_cast<const Text*>(x);
  auto* const out_steps = reinterpret_cast<std::int64_t*>(out);
  if (is_text(to)) {
    const NumberStyle style{.exponent_from = numpy_exponent_from(from)};
    for (Index index = 0; index < count; ++index)
      reinterpret_cast<Text*>(out)[index] =
          make_text(element_text(from, x + index * itemsize(from), style));
  } else if (is_text(from) && is_datetime(to)) {
    for (Index index = 0; index < count; ++index)
      out_steps[index] = date_steps(date_from(texts[index], to.calendar()), to);
  } else if (is_text(from)) {
    for (Index index = 0; index < count; ++index)
      store_number(number_from(view_of(texts[index]), to), to, out + index * itemsize(to));
  } else if (is_time(from) && from.id() == to.id()) {
    const StepConverter convert(from, to);
    for (Index index = 0; index < count; ++index) {
      const std::optional<std::int64_t> converted = convert(steps[index]);
      if (!converted && !civil_time(steps[index], from).exists(to.calendar()))
        throw Error("the {} calendar has no {}", name_of(to.calendar()),
                    time_text(steps[index], from));
      if (!converted) throw out_of_range_of(to, time_text(steps[index], from));
      out_steps[index] = *converted;
    }
  } else {
    std::memmove(out, x, count * sizeof(std::int64_t));
  }
  return Fault::none;
}

/// Text with any dtype, a time with one of its kind, and the steps of a time as int64.
constexpr auto conversion_loops = [] {
  std::array<Loop, 2 * (dtype_table.size() - 1) + 6> loops{};
  Loop* next = loops.data();
  const auto add = [&](DType from, DType to) {
    *next++ = {.inputs = {from, DType::int64, DType::int64},
               .output = to,
               .kernel = convert_elements,
               .keeps_small_floats = true,
               .can_fail = is_text(from) || from == to};
  };
  for (const DType time : {DType::timedelta64, DType::datetime64}) {
    add(time, time);
    add(time, DType::int64);
    add(DType::int64, time);
  }
  for (const DTypeInfo& info : dtype_table) {
    if (is_text(info.dtype)) continue;
    add(info.dtype, DType::text);
    add(DType::text, info.dtype);
  }
  return loops;
}();

struct ExactDate {
  static constexpr UfuncInfo info{.name = "exact_date",
                                  .help = "The date in x, which the dtype y must hold exactly."};
  using Loops = Types<baseline::Signature<Text, std::int64_t>>;

  static Datetime apply(Text x, std::int64_t y) {
    const auto dtype = std::bit_cast<DType>(y);
    const ParsedTime parsed = date_from(x, dtype.calendar());
    if (parsed.unit == TimeUnit::generic) return Datetime{nat_steps};
    if (dtype.unit() != TimeUnit::generic) {
      const std::int64_t steps = date_steps(parsed, dtype);
      if (civil_time(steps, dtype) == parsed.time) return Datetime{steps};
    }
    throw Error("{} cannot hold '{}' exactly", dtype, view_of(x))
        .hint("make the text a date first, as in datetime64(text)");
  }
};

struct DateUnit {
  static constexpr UfuncInfo info{
      .name = "date_unit", .help = "The TimeUnit of the date in x, or -1 for NaT. y is its dtype."};
  using Loops = Types<baseline::Signature<Text, std::int64_t>>;

  static std::int8_t apply(Text x, std::int64_t y) {
    const TimeUnit unit = time_from_text(view_of(x), std::bit_cast<DType>(y).calendar()).unit;
    return static_cast<std::int8_t>(unit == TimeUnit::generic ? -1 : static_cast<int>(unit));
  }
};

struct FormatDate {
  static constexpr UfuncInfo info{.name = "format_date",
                                  .help = "The date x steps into the dtype y, in the pattern z."};
  using Loops = Types<baseline::Signature<std::int64_t, std::int64_t, Text>>;

  static Text apply(std::int64_t x, std::int64_t y, Text z) {
    return make_text(formatted_date(x, std::bit_cast<DType>(y), view_of(z)));
  }
};

}  // namespace

std::string element_text(DType dtype, const std::byte* element, const NumberStyle& style) {
  if (is_time(dtype)) return time_text(element_at<std::int64_t>(element), dtype);
  if (!is_text(dtype)) return number_text(load_number(dtype, element), dtype, style);
  const auto text = element_at<Text>(element);
  return std::string(view_of(text));
}

std::span<const Ufunc> baseline::conversion_ufuncs() {
  static constexpr std::array ufuncs{
      Ufunc{
          {.name = "convert", .help = "x, from the dtype y to the dtype z."}, 3, conversion_loops},
      make_ufunc<ExactDate>(), make_ufunc<DateUnit>(), make_ufunc<FormatDate>()};
  return ufuncs;
}

}  // namespace ndc::ops
