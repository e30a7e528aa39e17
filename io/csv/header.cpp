#include "io/csv/header.h"

#include <algorithm>

#include "engine/core/warnings.h"
#include "io/csv/reading.h"

namespace ndc::csv {
namespace {

using Records = std::span<const Record>;

/// Tells the title, the header and the rows apart.
class HeaderSearch {
 public:
  HeaderSearch(const Structure& structure, const TextFileOptions& options, Records records)
      : structure_(structure), options_(options), rest_(records), name_(structure.file->name()) {}

  FirstRecord run() {
    const bool is_told =
        options_.skipped_first > 0 || !options_.skipped_lines.empty() || options_.header == false;
    const Record* const start = rest_.data();
    while (!is_told && rest_.size() > 1 && is_title(rest_[0], rest_[1])) rest_ = rest_.subspan(1);
    const Records title(start, rest_.data());
    const Record& first = rest_[0];
    if (!structure_.fits(first)) throw structure_.ragged(first);
    const bool has_header = options_.header ? *options_.header : is_header();
    if (!has_header && !title.empty()) check_title_of_plain_rows(title);
    return {&first, has_header};
  }

 private:
  Reading reading(const Field& field) const { return Reading::of(field, options_.decimal); }

  Index count(const Record& record, bool (*counts)(const Reading&)) const {
    return std::count_if(record.fields.begin(), record.fields.end(),
                         [&](const Field& field) { return counts(reading(field)); });
  }
  Index texts(const Record& record) const {
    return count(record, [](const Reading& cell) { return cell.kind == Reading::text; });
  }
  Index numbers(const Record& record) const {
    return count(record, [](const Reading& cell) { return cell.is_number(); });
  }
  bool is_words(const Record& record) const { return texts(record) > 0 && numbers(record) == 0; }

  /// Whether the records from `first` on have numbers, and no text, in that column.
  bool holds_numbers(Index column, std::size_t first) const {
    bool any = false;
    for (const Record& record : rest_.subspan(std::min(first, rest_.size()))) {
      if (column >= record.width()) continue;
      const Reading cell = reading(record.fields[column]);
      if (cell.kind == Reading::text) return false;
      any = any || cell.is_number();
    }
    return any;
  }

  /// Whether the next two records are words, over nothing but numbers.
  bool has_two_lines_of_words() const {
    if (rest_.size() < 3 || !is_words(rest_[0]) || !is_words(rest_[1]) ||
        !structure_.fits(rest_[1]))
      return false;
    for (Index column = 0; column < rest_[1].width(); ++column) {
      if (reading(rest_[1].fields[column]).kind == Reading::text && holds_numbers(column, 2))
        return true;
    }
    return false;
  }

  bool is_title(const Record& record, const Record& next) const {
    if (texts(record) == 0) return false;
    if (!structure_.fits(record)) return true;
    // A spreadsheet pads a title with empty cells.
    if (structure_.width > 1 && record.filled_width() == 1)
      return is_words(next) || reading(next.fields[0]).is_number() || !structure_.fits(next);
    if (!has_two_lines_of_words() || options_.header) return false;
    if (next.line > record.line + 1) return true;
    if (structure_.width == 1) {
      warn(Error("{}: line {} is taken for a title, and line {} for the header", name_, record.line,
                 next.line)
               .hint("to say so, write load('{}', skiprows={})", name_, next.line - 1));
      return true;
    }
    throw Error("{}: lines {} and {} could both be the header", name_, record.line, next.line)
        .hint(
            "to skip a title, write load('{0}', skiprows={1}); to skip a line of units, "
            "load('{0}', skiprows=[{1}])",
            name_, next.line - 1);
  }

  bool is_header() const {
    const Record& first = rest_[0];
    if (is_words(first)) return true;
    if (texts(first) == 0) {
      if (counts_columns(first)) throw in_doubt("it may number the columns, as pandas does");
      const auto all_quoted = [](const Record& record) {
        return std::all_of(record.fields.begin(), record.fields.end(), [](const Field& field) {
          return field.is_quoted && field.raw.find(',') == std::string::npos;
        });
      };
      const auto is_bare_number = [&](const Field& field) {
        return !field.is_quoted && reading(field).is_number();
      };
      return rest_.size() > 1 && all_quoted(first) && numbers(first) > 0 &&
             std::all_of(rest_[1].fields.begin(), rest_[1].fields.end(), is_bare_number);
    }
    bool resembles_rows = false;
    bool is_labelled = true;
    for (Index column = 0; column < first.width(); ++column) {
      const Field& field = first.fields[column];
      const Reading cell = reading(field);
      if (cell.kind == Reading::text && holds_numbers(column, 1)) is_labelled = false;
      const auto repeats = [&](const Record& row) {
        return column < row.width() && row.fields[column].raw == field.raw;
      };
      resembles_rows =
          resembles_rows || cell.kind == Reading::real ||
          (cell.kind == Reading::text && std::any_of(rest_.begin() + 1, rest_.end(), repeats));
    }
    if (is_labelled && (resembles_rows || rest_.size() == 1)) return false;
    throw in_doubt("it has both words and numbers");
  }

  /// As in `,0,1,2`.
  static bool counts_columns(const Record& record) {
    for (Index column = 1; column < record.width(); ++column) {
      if (record.fields[column].raw != std::to_string(column - 1)) return false;
    }
    return record.width() > 1 && record.fields[0].raw.empty();
  }

  Error in_doubt(std::string_view why) const {
    return Error("{}: line {} could be a header or a row: {}", name_, rest_[0].line, why)
        .hint("say which: load('{}', header=True), or header=False", name_);
  }

  /// With no header below it, a title may be a header or a row that has the wrong number of cells.
  void check_title_of_plain_rows(Records title) const {
    const auto has_only_figures = [](const Field& field) {
      return field.raw.find_first_not_of("0123456789.,;|+-eE \t") == std::string::npos &&
             field.raw.find_first_of("0123456789") != std::string::npos;
    };
    for (const Record& line : title) {
      if (has_only_figures(line.fields[0])) throw structure_.ragged(line);
    }
    const Record& last = title.back();
    const bool is_apart = rest_[0].line > last.line + 1;
    // Any title has blanks. R's header lacks one cell, for the names of the rows.
    const bool is_prose = structure_.dialect.delimiter == ' ' && !last.fields[0].is_quoted;
    if (!is_apart && last.filled_width() > 1 && !is_prose) throw structure_.ragged(last);
    const auto may_be_one_number = [&](const Record& row) {
      const auto is_digits = [](std::string_view text) {
        return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
      };
      return row.width() <= 2 && reading(row.fields[0]).is_integer() &&
             (row.width() == 1 || is_digits(row.fields[1].raw));
    };
    if (is_apart || options_.delimiter || structure_.dialect.delimiter != ',' ||
        structure_.width != 2 || last.width() > 1 ||
        !std::all_of(rest_.begin(), rest_.end(), may_be_one_number)) {
      return;
    }
    throw Error("{}: line {} could be two numbers, or one with a decimal comma", name_,
                rest_[0].line)
        .hint("for two, write load('{0}', delimiter=','); for one, load('{0}', delimiter=';')",
              name_);
  }

  const Structure& structure_;
  const TextFileOptions& options_;
  Records rest_;
  const std::string& name_;
};

}  // namespace

FirstRecord first_after_title(const Structure& structure, const TextFileOptions& options,
                              std::span<const Record> records) {
  return HeaderSearch(structure, options, records).run();
}

}  // namespace ndc::csv
