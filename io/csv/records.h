#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/error.h"
#include "engine/core/file.h"
#include "engine/core/settings.h"

namespace ndc::csv {

inline constexpr Index longest_line = 16 * mebibyte;

/// What it takes to cut a text into cells.
struct Dialect {
  char delimiter = ',';  ///< A space means any run of blanks.
  char newline = '\n';
  bool has_comments = true;
  std::vector<Index> skipped_lines = {};  ///< Ascending, and counted from 1.
};

struct Field {
  std::string_view raw;  ///< Without its quotes, or any blanks around them or it.
  bool is_quoted = false;

  /// With doubled quotes made single, and without the mark that keeps text from being a formula.
  std::string text() const;
};

/// Whether a spreadsheet would run it, once any apostrophes in front are gone.
bool resembles_formula(std::string_view text);

/// A line, or several if quotes hold line breaks.
struct Record {
  std::vector<Field> fields;
  Index line = 0;
  std::size_t offset = 0;  ///< In the text.

  Index width() const { return std::ssize(fields); }

  /// Up to the last field that is not empty.
  Index filled_width() const;

  /// Whether it is only delimiters, as spreadsheets save an empty row.
  bool is_blank() const { return width() > 1 && filled_width() == 0 && !fields[0].is_quoted; }
};

/// Goes through a text that ends with a whole line. It passes over blank lines and comments.
class RecordReader {
 public:
  RecordReader(std::string_view text, Index first_line, const Dialect& dialect)
      : text_(text), line_(first_line), dialect_(dialect) {}

  /// False at the end, and at a quote that the text does not close.
  bool next(Record& record);

  /// Where it stopped, which is the end unless a quote is not closed.
  std::size_t offset() const { return offset_; }
  Index line() const { return line_; }

  /// The first comment so far that could be a row of so many cells, as `#ff0000,3` could; or 0.
  Index first_comment_like_row(Index width) const;

 private:
  bool is_ignored(std::string_view line);
  bool is_blank(char byte) const;
  std::string_view trimmed(std::string_view text) const;
  void split_plain(std::string_view line, Record& record) const;

  /// Returns where the record ends, or nothing if it does not.
  std::optional<std::size_t> split_quoted(Record& record) const;

  std::string_view text_;
  std::size_t offset_ = 0;
  Index line_;
  const Dialect& dialect_;
  std::map<Index, Index> first_comment_by_width_;
};

/// Where a record begins in a file.
struct Position {
  Index offset = 0;
  Index line = 1;
};

/// The text of the records that begin at `from`, about `wanted` bytes of them, and empty at the end
/// of the file. Moves `from` past them. Throws for a line past the limit or a quote that is not
/// closed.
std::string next_records(const File& file, Position& from, Index wanted, const Dialect& dialect);

Error line_too_long(const File& file, Index line);

}  // namespace ndc::csv
