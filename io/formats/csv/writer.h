#pragma once

#include "io/formats/csv/csv.h"
#include "io/formats/csv/dates.h"

namespace ndc::io {

struct RowStyle {
  char delimiter;
  std::string decimals = {};  ///< The mark of each column. A point, where there is none.
  std::string line_end = "\n";
  std::vector<csv::DateSpelling> date_spellings = {};  ///< By column.
};

void require_two_axes(const Item& item);
Index cells_in_row(const Item& item);

/// Writes no header, and numbers in rows of so many `cells`. Returns whether any text reads as a
/// number with a decimal comma, which may change the mark that the file is read with.
bool write_rows(const Item& item, Index cells, const RowStyle& style, const ElementFormat& format,
                const EmitBytes& emit);

}  // namespace ndc::io
