#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/index.h"
#include "engine/storage/file.h"

namespace ndc::io::csv {

inline constexpr Index longest_line = 16 * mebibyte;

/// The delimiter of a file that has one column of numbers, whose commas and blanks are their own.
inline constexpr char no_delimiter = '\0';

/// What it takes to cut a text into cells.
struct Dialect {
  char delimiter = ',';  ///< A space means any run of blanks.
  char newline = '\n';
  bool has_comments = true;
  bool skips_blank_lines = true;
  bool has_quotes = true;
  /// Unlike a `#` under `has_comments`, each begins a comment wherever it stands.
  std::vector<std::string> comment_marks = {};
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

/// Whether it begins with `#N/A`, `#DIV/0!` or the like, which is a cell and not a comment.
bool is_spreadsheet_error(std::string_view line);

/// A line, or several if quotes hold line breaks.
struct Record {
  std::vector<Field> fields;
  Index line = 0;
  std::size_t offset = 0;  ///< In the text.

  /// Whether a quote that opens a cell is closed in the middle of one on a later line.
  bool has_stray_quote = false;

  Index width() const { return std::ssize(fields); }

  /// Up to the last field that is not empty.
  Index filled_width() const;

  /// Whether it is only delimiters, as spreadsheets save an empty row.
  bool is_blank() const {
    return fields[0].raw.empty() && filled_width() == 0 && !fields[0].is_quoted;
  }
};

/// A line that begins with `#`.
struct Comment {
  std::string_view text;
  Index line;

  /// Its cells, if it were a record. There are none if it leaves a quote open.
  Record as_record(char delimiter) const;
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

  /// What it has passed over so far. The line is 0 if there was none.
  const std::vector<Comment>& comments() const { return comments_; }
  Index first_empty_line() const { return first_empty_line_; }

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
  std::vector<Comment> comments_;
  Index first_empty_line_ = 0;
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

}  // namespace ndc::io::csv
