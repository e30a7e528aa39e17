#pragma once

#include "io/formats/csv/parsed_file.h"

namespace ndc::io::csv {

/// Whether a cell is `Total`, `Subtotal:` or the like and no more. It is quick enough for every
/// cell.
bool is_total_word(std::string_view cell);

/// Whether a cell could label a total, as `Sum`, `Total sales` and `Q1 total` could.
bool is_total_label(std::string_view cell);

struct LastRow {
  bool is_total = false;  ///< Whether it is labelled as one, and equals the sums of the others.
  std::optional<Error> warning = {};
};

/// The file must have a row.
LastRow examine_last_row(const ParsedFile& parsed);

}  // namespace ndc::io::csv
