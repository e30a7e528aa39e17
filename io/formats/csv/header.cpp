#include "io/formats/csv/header.h"

#include <algorithm>
#include <cctype>
#include "engine/base/warnings.h"
#include "io/formats/csv/title.h"

namespace ndc::io::csv {
namespace {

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
    if (!is_digit(byte) || !pattern.ends_with('0')) pattern += is_digit(byte) ? '0' : byte;
  }
  return pattern;
}

Error with_header_hint(const Sample& sample, Error message) {
  return message.hint("say which: load('{}', header=True), or header=False", sample.name());
}

Error ambiguous_header(const Sample& sample, std::string_view why) {
  return with_header_hint(sample, Error("{}: line {} could be a header or a row: {}", sample.name(),
                                        sample.records[0].line, why));
}

/// Whether each text is a date, a price or the like, spelled as the one below it is.
bool has_like_values(const Sample& sample, const Record& first, const Record& second) {
  for (Index column = 0; column < std::min(first.width(), second.width()); ++column) {
    const Field& field = first.fields[column];
    if (sample.value_of(field).kind != CellValue::text) continue;
    if (!is_figure(field.raw) || pattern_of(field.raw) != pattern_of(second.fields[column].raw))
      return false;
  }
  return true;
}

/// Whether its numbers are quoted for no reason but that they are names, as those below are not.
bool quotes_only_names(const Sample& sample, const Record& first, const Record& second) {
  for (Index column = 0; column < std::min(first.width(), second.width()); ++column) {
    const Field& field = first.fields[column];
    if (!sample.value_of(field).is_number()) continue;
    if (!field.is_quoted || field.raw.find_first_of(", ") != std::string::npos ||
        second.fields[column].is_quoted)
      return false;
  }
  return sample.numbers(first) > 0;
}

/// Throws if the first record has no numbers only because they are missing or misspelt.
void check_words_are_names(const Sample& sample) {
  const Record& first = sample.records[0];
  bool has_gap = false;
  for (Index column = 0; column < std::min(first.width(), sample.layout.width); ++column) {
    if (!sample.holds_numbers(column, 1)) continue;
    const std::string_view cell = first.fields[column].raw;
    if ((cell.starts_with('#') && is_spreadsheet_error(cell)) ||
        (sample.layout.width == 1 && is_figure(cell) && std::ranges::none_of(cell, is_letter)))
      throw ambiguous_header(sample, formatted("'{}' is neither a name nor a number", cell));
    if (sample.value_of(first.fields[column]).kind == CellValue::text) return;
    // pandas gives no name to the labels of the rows.
    has_gap = has_gap || column > 0;
  }
  if (has_gap) throw ambiguous_header(sample, "it names no column of numbers");
}

/// As in `,0,1,2`.
bool counts_columns(const Record& record) {
  for (Index column = 1; column < record.width(); ++column) {
    if (record.fields[column].raw != std::to_string(column - 1)) return false;
  }
  return record.width() > 1 && record.fields[0].raw.empty();
}

/// Whether the first record is evenly spaced integers that are unlike the rows below: pandas'
/// default names, years, or the likes of wavelengths.
bool looks_like_numeric_names(const Sample& sample) {
  std::vector<Index> names;
  for (const Field& field :
       std::span(sample.records[0].fields).first(sample.records[0].filled_width())) {
    const std::optional<std::int32_t> name = whole_text_as<std::int32_t>(field.raw);
    if (!name) return false;
    names.push_back(*name);
  }
  if (names.empty() || sample.records.size() < 3) return false;
  const Index step = names.size() > 1 ? names[1] - names[0] : 1;
  const auto is_uneven = [&](Index left, Index right) { return right - left != step; };
  if (step <= 0 || std::ranges::adjacent_find(names, is_uneven) != names.end()) return false;

  const auto is_year = [](double number) { return number >= 1800 && number <= 2200; };
  std::vector<bool> has_integer(names.size());
  bool has_year = false;
  for (const Record& row : sample.records.subspan(1)) {
    for (std::size_t column = 0; column < std::min(names.size(), row.fields.size()); ++column) {
      const CellValue cell = sample.value_of(row.fields[column]);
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

bool is_header(const Sample& sample) {
  const Record& first = sample.records[0];
  if (sample.records.size() > 1 && sample.texts(first) > 0 &&
      has_like_values(sample, first, sample.records[1]))
    return false;
  if (sample.is_words(first)) {
    check_words_are_names(sample);
    return true;
  }
  if (sample.texts(first) == 0 && counts_columns(first))
    throw ambiguous_header(sample, "it may number the columns, as pandas does");
  if (sample.records.size() > 1 && quotes_only_names(sample, first, sample.records[1])) return true;
  if (sample.texts(first) == 0) {
    if (looks_like_numeric_names(sample))
      warn(with_header_hint(sample,
                            Error("{}: line {} is read as a row, though it may name the columns",
                                  sample.name(), first.line)));
    return false;
  }
  bool resembles_rows = false;
  bool is_labelled = true;
  for (Index column = 0; column < first.width(); ++column) {
    const Field& field = first.fields[column];
    const CellValue cell = sample.value_of(field);
    if (cell.kind == CellValue::text && sample.holds_numbers(column, 1)) is_labelled = false;
    const auto repeats = [&](const Record& row) {
      return column < row.width() && row.fields[column].raw == field.raw;
    };
    resembles_rows = resembles_rows || cell.kind == CellValue::real ||
                     (cell.kind == CellValue::text &&
                      std::any_of(sample.records.begin() + 1, sample.records.end(), repeats));
  }
  if (is_labelled && (resembles_rows || sample.records.size() == 1)) return false;
  throw ambiguous_header(sample, "it has both words and numbers");
}

}  // namespace

FirstRecord first_after_title(Sample sample) {
  const std::span<const Record> title = take_title(sample);
  const Record& first = sample.records[0];
  if (!sample.layout.fits(first)) throw sample.layout.ragged(first);
  const bool has_header = sample.options.header ? *sample.options.header : is_header(sample);
  check_title(sample, title, has_header);
  return {&first, has_header};
}

bool is_commented_header(const Sample& sample, const Comment& comment) {
  const Record& first = sample.records[0];
  const char delimiter = sample.layout.dialect.delimiter;
  if (sample.options.header || sample.options.comments || delimiter == ' ' ||
      comment.line + 1 != first.line || !sample.layout.fits(first) || sample.is_words(first))
    return false;
  // NumPy's savetxt writes its header as a comment, and its numbers as %.18e.
  if (trimmed(first.fields[0].raw, "-").find('e') == 20) return false;
  const bool is_prose =
      !comment.text.starts_with("# of ") &&
      (sample.layout.width == 1 || comment.text.find_first_of(":=") != std::string::npos ||
       comment.text.find(std::string{delimiter, ' '}) != std::string::npos);
  const Record names = comment.as_record(delimiter);
  return !is_prose && sample.layout.fits(names) && sample.texts(names) >= sample.layout.least_width;
}

}  // namespace ndc::io::csv
