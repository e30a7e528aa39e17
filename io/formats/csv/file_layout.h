#pragma once

#include "io/formats/csv/records.h"
#include "io/formats/options.h"

namespace ndc::io::csv {

bool has_utf16_mark(const File& file);

/// What the first records of a file show of the whole.
struct FileLayout {
  FilePtr file;                            ///< As UTF-8.
  const IoScheduler* scheduler = nullptr;  ///< It supplies the threads that parse the rows.
  bool is_recoded = false;
  Dialect dialect = {};
  std::optional<char> decimal = {};  ///< As the user gives it.

  std::optional<PlainTextOptions> plain = {};

  /// For each column, the decimal mark that an earlier pass has found. Empty on the first.
  std::vector<std::optional<char>> decimals = {};

  /// Where the rows begin, after any title and header.
  Position body = {};
  Index end = 0;  ///< The offset at which they end.

  /// A row has `width` cells. Only those past `least_width` may be left out, or follow it empty.
  Index width = 0;
  Index least_width = 0;

  /// One for each cell of a row, or none if there is no header.
  std::vector<std::string> names = {};
  bool has_bare_names = false;  ///< Whether the header leaves any without quotes.

  /// For each cell of the first row, whether it is a number.
  std::vector<bool> starts_with_number = {};

  /// The first comment above the rows that could be a row or the header, or 0.
  Index first_comment_like_row = 0;

  /// Throws, giving the line and what the user can say, where the file can be read in two ways.
  static FileLayout of(const FilePtr& file, const TextFileOptions& options,
                       const IoScheduler& scheduler);

  bool fits(const Record& record) const {
    return !record.has_stray_quote && (record.width() == width || (record.width() >= least_width &&
                                                                   record.filled_width() <= width));
  }

  std::optional<char> decimal_of(std::size_t column) const {
    return decimals.empty() ? decimal : decimals[column];
  }

  /// Whether a comment has the cells of a row, with text only where the first row has no number.
  bool is_like_first_row(const Comment& comment) const;

  /// The same, but among the rows `#1,2` counts whatever its cells are.
  bool could_be_row(const Comment& comment) const;

  Error ragged(const Record& record) const;
};

}  // namespace ndc::io::csv
