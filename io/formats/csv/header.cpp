#include "io/formats/csv/header.h"

#include <algorithm>
#include <cctype>

#include "engine/base/warnings.h"
#include "io/formats/csv/reading.h"

namespace ndc::csv {
namespace {

using Records = std::span<const Record>;

bool is_letter(unsigned char byte) { return std::isalpha(byte) != 0; }

/// Whether it has a digit, and no letter before that.
bool is_figure(std::string_view text) {
  const auto first =
      std::ranges::find_if(text, [](unsigned char byte) { return std::isalnum(byte); });
  return first != text.end() && *first <= '9';
}

/// The text with 0 for each run of digits.
std::string pattern_of(std::string_view text) {
  std::string pattern;
  for (const char byte : text) {
    const bool is_digit = byte >= '0' && byte <= '9';
    if (!is_digit || !pattern.ends_with('0')) pattern += is_digit ? '0' : byte;
  }
  return pattern;
}

/// Tells the title, the header and the rows apart.
class HeaderSearch {
 public:
  HeaderSearch(const Structure& structure, const TextFileOptions& options, Records records)
      : structure_(structure), options_(options), rest_(records), name_(structure.file->name()) {}

  /// Whether a comment is names alone, one for each column of the rows just below it.
  bool is_header(const Comment& comment) const {
    const Record& first = rest_[0];
    const char delimiter = structure_.dialect.delimiter;
    if (options_.header || options_.comments || delimiter == ' ' ||
        comment.line + 1 != first.line || !structure_.fits(first) || is_words(first))
      return false;
    // NumPy's savetxt writes its header as a comment, and its numbers as %.18e.
    if (trimmed(first.fields[0].raw, "-").find('e') == 20) return false;
    const bool is_prose =
        !comment.text.starts_with("# of ") &&
        (structure_.width == 1 || comment.text.find_first_of(":=") != std::string::npos ||
         comment.text.find(std::string{delimiter, ' '}) != std::string::npos);
    const Record names = comment.as_record(delimiter);
    return !is_prose && structure_.fits(names) && texts(names) >= structure_.least_width;
  }

  FirstRecord run() {
    const bool is_told =
        options_.skipped_first > 0 || !options_.skipped_lines.empty() || options_.header == false;
    const Record* const start = rest_.data();
    while (!is_told && rest_.size() > 1 && is_title(rest_[0], rest_[1])) rest_ = rest_.subspan(1);
    if (!is_told && has_title_over_empty_cell()) rest_ = rest_.subspan(2);
    const Records title(start, rest_.data());
    const Record& first = rest_[0];
    if (!structure_.fits(first)) throw structure_.ragged(first);
    const bool has_header = options_.header ? *options_.header : is_header();
    if (!has_header && !title.empty()) check_title_of_plain_rows(title);
    if (has_header && !title.empty()) check_title_of_text(title.back());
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
  bool has_numbers() const {
    return std::ranges::any_of(rest_, [&](const Record& record) { return numbers(record) > 0; });
  }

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

  /// Whether the second record is words, of which one stands over nothing but numbers.
  bool has_header_second() const {
    if (rest_.size() < 3 || !is_words(rest_[1]) || !structure_.fits(rest_[1])) return false;
    for (Index column = 0; column < rest_[1].width(); ++column) {
      if (reading(rest_[1].fields[column]).kind == Reading::text && holds_numbers(column, 2))
        return true;
    }
    return false;
  }

  /// In one column, the empty row below a title may be saved as `""`.
  bool has_title_over_empty_cell() const {
    return structure_.width == 1 && rest_.size() > 3 && is_words(rest_[0]) &&
           rest_[1].filled_width() == 0 && is_words(rest_[2]) && holds_numbers(0, 3);
  }

  bool is_title(const Record& record, const Record& next) const {
    // As a year is, or `Run,7`.
    if (numbers(record) > 0 && has_header_second() && texts(next) == structure_.least_width &&
        (record.filled_width() < structure_.least_width || next.line > record.line + 1) &&
        structure_.width > 1)
      return true;
    if (texts(record) == 0) return false;
    if (!structure_.fits(record)) return true;
    // A spreadsheet pads a title with empty cells.
    if (structure_.least_width > 1 && record.filled_width() == 1)
      return is_words(next) || reading(next.fields[0]).is_number() || !structure_.fits(next);
    if (!is_words(record) || !has_header_second() || options_.header) return false;
    if (next.line > record.line + 1) return true;
    if (structure_.width == 1) {
      warn_of_title(record, next);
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
    if (rest_.size() > 1 && texts(first) > 0 && has_like_values(first, rest_[1])) return false;
    if (is_words(first)) {
      check_words_are_names();
      return true;
    }
    if (texts(first) == 0 && counts_columns(first))
      throw in_doubt("it may number the columns, as pandas does");
    if (rest_.size() > 1 && quotes_only_names(first, rest_[1])) return true;
    if (texts(first) == 0) {
      if (looks_like_numeric_names())
        warn(with_header_hint(Error("{}: line {} is read as a row, though it may name the columns",
                                    name_, first.line)));
      return false;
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

  /// Whether each text is a date, a price or the like, spelled as the one below it is.
  bool has_like_values(const Record& first, const Record& second) const {
    for (Index column = 0; column < std::min(first.width(), second.width()); ++column) {
      const Field& field = first.fields[column];
      if (reading(field).kind != Reading::text) continue;
      if (!is_figure(field.raw) || pattern_of(field.raw) != pattern_of(second.fields[column].raw))
        return false;
    }
    return true;
  }

  /// Whether its numbers are quoted for no reason but that they are names, as those below are not.
  bool quotes_only_names(const Record& first, const Record& second) const {
    for (Index column = 0; column < std::min(first.width(), second.width()); ++column) {
      const Field& field = first.fields[column];
      if (!reading(field).is_number()) continue;
      if (!field.is_quoted || field.raw.find_first_of(", ") != std::string::npos ||
          second.fields[column].is_quoted)
        return false;
    }
    return numbers(first) > 0;
  }

  /// Throws if the first record has no numbers only because they are missing or misspelt.
  void check_words_are_names() const {
    const Record& first = rest_[0];
    bool has_gap = false;
    for (Index column = 0; column < std::min(first.width(), structure_.width); ++column) {
      if (!holds_numbers(column, 1)) continue;
      const std::string_view cell = first.fields[column].raw;
      if ((cell.starts_with('#') && is_spreadsheet_error(cell)) ||
          (structure_.width == 1 && is_figure(cell) && std::ranges::none_of(cell, is_letter)))
        throw in_doubt(formatted("'{}' is neither a name nor a number", cell));
      if (reading(first.fields[column]).kind == Reading::text) return;
      // pandas gives no name to the labels of the rows.
      has_gap = has_gap || column > 0;
    }
    if (has_gap) throw in_doubt("it names no column of numbers");
  }

  /// As in `,0,1,2`.
  static bool counts_columns(const Record& record) {
    for (Index column = 1; column < record.width(); ++column) {
      if (record.fields[column].raw != std::to_string(column - 1)) return false;
    }
    return record.width() > 1 && record.fields[0].raw.empty();
  }

  /// Whether the first record is evenly spaced integers that are unlike the rows below: pandas'
  /// default names, years, or the likes of wavelengths.
  bool looks_like_numeric_names() const {
    std::vector<Index> names;
    for (const Field& field : std::span(rest_[0].fields).first(rest_[0].filled_width())) {
      const std::optional<std::int32_t> name = whole_text_as<std::int32_t>(field.raw);
      if (!name) return false;
      names.push_back(*name);
    }
    if (names.empty() || rest_.size() < 3) return false;
    const Index step = names.size() > 1 ? names[1] - names[0] : 1;
    const auto is_uneven = [&](Index left, Index right) { return right - left != step; };
    if (step <= 0 || std::ranges::adjacent_find(names, is_uneven) != names.end()) return false;

    const auto is_year = [](double number) { return number >= 1800 && number <= 2200; };
    std::vector<bool> has_integer(names.size());
    bool has_year = false;
    for (const Record& row : rest_.subspan(1)) {
      for (std::size_t column = 0; column < std::min(names.size(), row.fields.size()); ++column) {
        const Reading cell = reading(row.fields[column]);
        if (cell.is_integer()) has_integer[column] = true;
        has_year = has_year || (cell.is_number() && is_year(cell.as_real()));
      }
    }
    const Index without_integers = std::count(has_integer.begin(), has_integer.end(), false);
    if (names[0] == 0 && step == 1) return without_integers > 0;
    if (names.size() > 1 && is_year(static_cast<double>(names[0])) &&
        is_year(static_cast<double>(names.back())) && !has_year)
      return true;
    return names.size() > 2 && without_integers == std::ssize(names);
  }

  Error with_header_hint(Error message) const {
    return message.hint("say which: load('{}', header=True), or header=False", name_);
  }

  Error in_doubt(std::string_view why) const {
    return with_header_hint(
        Error("{}: line {} could be a header or a row: {}", name_, rest_[0].line, why));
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
  }

  /// Where all is text, nothing but its width tells a title from the header of ragged rows.
  void check_title_of_text(const Record& last) const {
    if (structure_.fits(last) || rest_[0].line > last.line + 1 || has_numbers()) return;
    warn_of_title(last, rest_[0]);
  }

  void warn_of_title(const Record& title, const Record& header) const {
    warn(Error("{}: line {} is taken for a title, and line {} for the header", name_, title.line,
               header.line)
             .hint("to say so, write load('{}', skiprows={})", name_, header.line - 1));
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

bool is_commented_header(const Structure& structure, const TextFileOptions& options,
                         const Comment& comment, std::span<const Record> records) {
  return HeaderSearch(structure, options, records).is_header(comment);
}

}  // namespace ndc::csv
