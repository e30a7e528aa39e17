#pragma once

#include "io/csv/records.h"

namespace ndc::csv {

/// The first few hundred records of a text, without those that are only delimiters.
std::vector<Record> first_records(std::string_view text, Index first_line, const Dialect& dialect);

/// The number of cells that most records have. Those that hold a number count for more, as a title
/// or notes may be longer than the data.
Index usual_width(const std::vector<Record>& records);

/// The one under which the most text is numbers, and of equals the one that gives even rows.
char likeliest_delimiter(std::string_view text, Index first_line, Dialect dialect);

}  // namespace ndc::csv
