#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>

#include "io/formats/csv/records.h"

namespace ndc::io::csv {

inline constexpr auto is_digit = [](char byte) { return byte >= '0' && byte <= '9'; };

/// What a cell can be read as.
struct CellValue {
  enum Kind : std::uint8_t {
    missing,
    boolean,
    non_negative,  ///< Fits int64 and uint64.
    negative,      ///< Fits int64.
    above_int64,   ///< Fits uint64.
    real,
    complex,  ///< Its value takes complex_in().
    text,
  };

  /// What the spelling shows. `point` and `comma` name the decimal mark, so 1,234,567 shows
  /// `point`.
  enum class Mark : std::uint8_t {
    none,
    point,
    comma,
    ambiguous_comma,  ///< As in 1,234, where it may also set off thousands.
    ambiguous_point,
    long_integer,  ///< Past 64 bits, or past what float64 holds if it has thousands separators.
    dotted_quad,   ///< As in 10.100.200.250, which is text unless the decimal mark is a comma.
    zero_padded,   ///< As a postal code such as 01234 is. Shorter ones are months and the like.
  };

  Kind kind = text;
  Mark mark = Mark::none;
  std::uint64_t bits = 0;  ///< Of an integer, or else of a float64.

  /// Without a `decimal` mark, it takes a point or a comma, and an ambiguous one for that mark.
  static CellValue of(const Field& field, std::optional<char> decimal);

  bool is_integer() const { return kind >= boolean && kind <= above_int64; }
  bool is_number() const { return kind != missing && kind != text; }

  /// Whether float64 cannot hold this integer.
  bool is_rounded() const {
    constexpr int digits = std::numeric_limits<double>::digits;
    const std::uint64_t magnitude = kind == negative ? 0 - bits : bits;
    return magnitude >> digits != 0 && (magnitude >> std::countr_zero(magnitude)) >> digits != 0;
  }

  /// Rounded, where it is an integer.
  double as_real() const;
};

using Mark = CellValue::Mark;

/// Whether Python's `float` or `complex` would read it too: it is no word, and has no separators.
bool is_plain_number(const CellValue& cell, const Field& field);

/// The parts of a complex number as Python and NumPy write it: `2j`, `1+2j` or `(1+2j)`.
std::optional<std::array<double, 2>> complex_in(std::string_view text);

}  // namespace ndc::io::csv
