#pragma once

#include "io/csv/records.h"
#include "io/options.h"

namespace ndc::csv {

bool has_utf16_mark(const File& file);

/// What the first records of a file show of the whole.
struct Structure {
  FilePtr file;  ///< As UTF-8.
  bool is_recoded = false;
  Dialect dialect = {};
  std::optional<char> decimal = {};

  /// Where the rows begin, after any title and header.
  Position body = {};

  /// A row has `width` cells. Only those past `least_width` may be left out, or follow it empty.
  Index width = 0;
  Index least_width = 0;

  /// One for each cell of a row, or none if there is no header.
  std::vector<std::string> names = {};

  /// Throws, giving the line and what the user can say, where the file can be read in two ways.
  static Structure of(const FilePtr& file, const TextFileOptions& options);

  bool fits(const Record& record) const {
    return record.width() == width ||
           (record.width() >= least_width && record.filled_width() <= width);
  }

  Error ragged(const Record& record) const;
};

}  // namespace ndc::csv
