#pragma once

#include "io/formats/csv/parsed_file.h"

namespace ndc::io::csv {

/// Decides for each column whether 1,234 and 1.234 have a decimal mark or a thousands separator.
class DecimalMarks {
 public:
  explicit DecimalMarks(ParsedPtr parsed);

  /// The mark that the column's cells show, or failing that the other columns.
  std::optional<char> shown(Index column) const;

  /// Throws if the numbers of the column can be read in two ways.
  void check(Index column) const;

  /// The mark that new rows must use in each column. Throws as check() does.
  std::string for_new_rows() const;

 private:
  ParsedPtr parsed_;
  bool file_shows_point_ = false;
  bool file_shows_comma_ = false;
};

/// Parses a file, and does so again if a cell turns out to have had a thousands separator.
ParsedPtr parse_with_decimal_marks(FileLayout layout);

}  // namespace ndc::io::csv
