#pragma once

#include "io/formats/csv/records.h"

namespace ndc::io::csv {

/// The first few hundred records of a text, without those that are only delimiters.
std::vector<Record> first_records(std::string_view text, Index first_line, const Dialect& dialect);

/// The number of cells that most records have. Those that hold a number count for more, as a title
/// or notes may be longer than the data.
Index usual_width(const std::vector<Record>& records);

/// The delimiter under which the most text is numbers. Among equals, it is the one that gives rows
/// of equal width.
char likeliest_delimiter(std::string_view text, Index first_line, Dialect dialect);

/// What the commas and blanks mean in lines that could each be one number, as 1,5 or 1 234 could.
struct ColumnGuess {
  char delimiter;  ///< `no_delimiter` if they are part of the number.

  /// If they could as well be either, the first line that has one.
  std::optional<Record> ambiguous = {};
};

/// Takes a dialect with the likeliest delimiter, which it keeps unless the lines are like that.
ColumnGuess guess_columns(std::string_view text, Index first_line, Dialect dialect);

}  // namespace ndc::io::csv
