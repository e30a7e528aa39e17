#include "io/formats/csv/cell_value.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <limits>

namespace ndc::io::csv {
namespace {

constexpr auto not_a_number =
    std::bit_cast<std::uint64_t>(std::numeric_limits<double>::quiet_NaN());

/// The words of Python, R, SQL and spreadsheets.
CellValue word_reading(std::string_view word) {
  constexpr std::array<std::string_view, 10> missing{"",     "NA",   "N/A",  "n/a",  "#N/A",
                                                     "<NA>", "null", "NULL", "None", "missing"};
  if (std::find(missing.begin(), missing.end(), word) != missing.end())
    return {CellValue::missing, Mark::none, not_a_number};
  if (word == "True" || word == "TRUE" || word == "true")
    return {CellValue::boolean, Mark::none, 1};
  if (word == "False" || word == "FALSE" || word == "false")
    return {CellValue::boolean, Mark::none, 0};
  return {complex_in(word) ? CellValue::complex : CellValue::text};
}

std::optional<CellValue> integer_reading(std::string_view digits, bool is_negative) {
  constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
  std::uint64_t value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc())
    return std::nullopt;
  if (!is_negative || value == 0)
    return CellValue{value < sign_bit ? CellValue::non_negative : CellValue::above_int64,
                     Mark::none, value};
  return value <= sign_bit ? std::optional(CellValue{CellValue::negative, Mark::none, 0 - value})
                           : std::nullopt;
}

std::string_view take_digits(std::string_view& text) {
  const auto count = std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
  return std::exchange(text, text.substr(count)).substr(0, count);
}

/// The thousands separator that a text begins with, or nothing.
std::string_view leading_separator(std::string_view text) {
  constexpr std::array<std::string_view, 8> separators{",",      ".",      " ",      "'",
                                                       "\u00a0", "\u202f", "\u2009", "\u2019"};
  for (const std::string_view separator : separators) {
    if (text.starts_with(separator)) return separator;
  }
  return {};
}

/// A number with thousands separators, in groups of three or in India's, as in 12,34,567.
[[gnu::noinline]] std::optional<CellValue> grouped_reading(std::string_view text, char sign,
                                                           std::optional<char> decimal) {
  const std::string_view lead = take_digits(text);
  const std::string_view separator = leading_separator(text);
  if (separator.empty() || separator[0] == decimal || lead[0] == '0') return std::nullopt;
  std::string plain(lead);
  std::array<Index, 4> groups_of{};
  bool has_only_octets = lead.size() < 3 || lead <= "255";
  std::string_view group;
  while (text.starts_with(separator)) {
    text.remove_prefix(separator.size());
    group = take_digits(text);
    if (group.size() != 2 && group.size() != 3) return std::nullopt;
    ++groups_of[group.size()];
    has_only_octets = has_only_octets && group <= "255";
    plain += group;
  }
  const bool is_indian = separator == "," && lead.size() < 3 && groups_of[3] == 1;
  if (group.size() != 3 || (groups_of[2] > 0 && !is_indian)) return std::nullopt;

  Mark mark = separator == "," ? Mark::point : separator == "." ? Mark::comma : Mark::none;
  if (text.empty()) {
    if (sign == '+' && separator == " ") return std::nullopt;  // A telephone number.
    if (!decimal && separator == "." && groups_of[3] == 3 && has_only_octets)
      return CellValue{CellValue::text, Mark::dotted_quad};
    if (std::optional<CellValue> whole = integer_reading(plain, sign == '-')) {
      whole->mark = whole->is_rounded() ? Mark::long_integer : mark;
      return whole;
    }
    mark = Mark::long_integer;
  } else {
    const char point = text[0];
    text.remove_prefix(1);
    if ((point != '.' && point != ',') || point != decimal.value_or(point)) return std::nullopt;
    plain.append(".").append(take_digits(text));
    if (!text.empty() || plain.back() == '.') return std::nullopt;
    mark = point == '.' ? Mark::point : Mark::comma;
  }
  double value = 0;
  fast_float::from_chars(plain.data(), plain.data() + plain.size(), value);
  return CellValue{CellValue::real, mark,
                   std::bit_cast<std::uint64_t>(sign == '-' ? -value : value)};
}

}  // namespace

// Flattened, so that fast_float is compiled for these options.
[[gnu::flatten]] CellValue CellValue::of(const Field& field, std::optional<char> decimal) {
  std::string_view text = field.raw;
  while (field.is_quoted && text.starts_with(' ')) text.remove_prefix(1);
  while (field.is_quoted && text.ends_with(' ')) text.remove_suffix(1);
  if (text.empty()) return word_reading(text);
  constexpr std::string_view typeset_minus = "\u2212";
  // Signs come at random, so nothing branches on one.
  bool is_negative = text.front() == '-';
  std::string_view unsigned_text = text;
  unsigned_text.remove_prefix(std::size_t{is_negative} + std::size_t{text.front() == '+'});
  if (text.front() == typeset_minus.front() && text.starts_with(typeset_minus)) {
    is_negative = true;
    unsigned_text.remove_prefix(typeset_minus.size());
  }
  if (unsigned_text.starts_with('-') || unsigned_text.ends_with(',')) return {};
  std::size_t digits = 0;
  std::uint64_t whole_part = 0;
  for (; digits < unsigned_text.size() && is_digit(unsigned_text[digits]); ++digits)
    whole_part = 10 * whole_part + static_cast<unsigned char>(unsigned_text[digits] - '0');
  const bool has_leading_zero = unsigned_text.starts_with('0');

  Mark mark = Mark::none;
  if (digits > 0 && digits == unsigned_text.size()) {
    // A code such as "007", whose writer took care to keep it.
    if (field.is_quoted && has_leading_zero && digits > 1) return {};
    if (digits <= std::numeric_limits<std::int64_t>::digits10) {
      return {is_negative && whole_part != 0 ? negative : non_negative,
              has_leading_zero && digits >= 5 ? Mark::zero_padded : Mark::none,
              is_negative ? 0 - whole_part : whole_part};
    }
    if (const std::optional<CellValue> whole = integer_reading(unsigned_text, is_negative))
      return *whole;
    mark = Mark::long_integer;
  } else if (digits < unsigned_text.size()) {
    // A date is no number, and neither is any word but inf and nan.
    const int next = unsigned_text[digits] | ' ';
    if (next != '.' && (digits > 0 ? next == '-' : next >= 'a' && next != 'i' && next != 'n'))
      return word_reading(text);
    const bool may_be_thousands =
        unsigned_text.size() == digits + 4 && digits >= 1 && digits <= 3 && !has_leading_zero &&
        std::all_of(unsigned_text.begin() + digits + 1, unsigned_text.end(), is_digit);
    if (unsigned_text[digits] == '.') mark = may_be_thousands ? Mark::ambiguous_point : Mark::point;
    if (unsigned_text[digits] == ',') mark = may_be_thousands ? Mark::ambiguous_comma : Mark::comma;
  }
  const char point =
      decimal.value_or(mark == Mark::comma || mark == Mark::ambiguous_comma ? ',' : '.');
  double value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, failure] = fast_float::from_chars_advanced(
      unsigned_text.data(), last, value,
      fast_float::parse_options(fast_float::chars_format::general, point));
  if (end != last || failure == std::errc::invalid_argument) {
    if (digits < 1 || digits > 3 || !is_digit(text.back())) return word_reading(text);
    const auto grouped = grouped_reading(unsigned_text, is_negative ? '-' : text.front(), decimal);
    return grouped ? *grouped : word_reading(text);
  }
  return {real, mark, std::bit_cast<std::uint64_t>(value) | std::uint64_t{is_negative} << 63};
}

[[gnu::noinline]] std::optional<std::array<double, 2>> complex_in(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  if (!text.ends_with('j')) return std::nullopt;
  std::array<double, 2> parts{};
  const char* const last = &text.back();
  const auto [middle, failure] = std::from_chars(text.data(), last, parts[0]);
  if (failure != std::errc()) return std::nullopt;
  if (middle == last) return std::array{0.0, parts[0]};
  if (*middle != '+' && *middle != '-') return std::nullopt;
  const std::optional<double> imaginary =
      whole_text_as<double>({middle + (*middle == '+' ? 1 : 0), last});
  return imaginary ? std::optional(std::array{parts[0], *imaginary}) : std::nullopt;
}

bool is_plain_number(const CellValue& cell, const Field& field) {
  return cell.is_number() && cell.kind != CellValue::boolean &&
         std::ranges::none_of(field.raw, [](unsigned char byte) {
           return byte == ',' || byte == ' ' || byte == '\'' || byte >= 0x80;
         });
}

double CellValue::as_real() const {
  if (!is_integer()) return std::bit_cast<double>(bits);
  return kind == negative ? static_cast<double>(static_cast<std::int64_t>(bits))
                          : static_cast<double>(bits);
}

}  // namespace ndc::io::csv
