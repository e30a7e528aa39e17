#pragma once

#include "io/formats/csv/parsed_file.h"

// Columns of dates.

namespace ndc::io::csv {

struct DateSpelling {
  /// For strftime. A time of day follows after a space. Empty for ISO 8601 with a `T`.
  std::string day = {};
  bool has_clock = false;
};

struct DateColumn {
  SourcePtr dates = nullptr;
  /// If it begins like dates but is none, the reason, which can follow "as".
  std::string why_not = {};
  bool is_ambiguous = false;  ///< As Metadata::has_ambiguous_dates.
  DateSpelling spelling = {};
};

/// A date in ISO 8601 in that spelling. Other text stays as it is.
std::string respelt_date(const std::string& text, const DateSpelling& spelling);

/// Whether the first cell of a column that is not missing has that format, which is strptime's.
bool begins_with_date(const ParsedFile& parsed, Index column, const std::string& format);

/// Reads the column through if it begins with a date. It is dates if all its cells have one
/// spelling, or are in ISO 8601, and no other spelling would read them differently. With a
/// `format` that is not empty, a cell that has another is an error.
DateColumn find_dates(const ParsedPtr& parsed, Index column, const std::string& format,
                      const std::string& address);

}  // namespace ndc::io::csv
