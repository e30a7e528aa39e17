#include "io/formats/csv/title.h"

#include <algorithm>
#include "engine/base/warnings.h"

namespace ndc::io::csv {
namespace {

void warn_of_title(const Sample& sample, const Record& title, const Record& header) {
  warn(Error("{}: line {} is taken for a title, and line {} for the header", sample.name(),
             title.line, header.line)
           .hint("to say so, write load('{}', skiprows={})", sample.name(), header.line - 1));
}

/// Whether the second record is words, of which one stands over nothing but numbers.
bool has_header_second(const Sample& sample) {
  if (sample.records.size() < 3 || !sample.is_words(sample.records[1]) ||
      !sample.layout.fits(sample.records[1]))
    return false;
  for (Index column = 0; column < sample.records[1].width(); ++column) {
    if (sample.value_of(sample.records[1].fields[column]).kind == CellValue::text &&
        sample.holds_numbers(column, 2))
      return true;
  }
  return false;
}

/// In one column, the empty row below a title may be saved as `""`.
bool has_title_over_empty_cell(const Sample& sample) {
  return sample.layout.width == 1 && sample.records.size() > 3 &&
         sample.is_words(sample.records[0]) && sample.records[1].filled_width() == 0 &&
         sample.is_words(sample.records[2]) && sample.holds_numbers(0, 3);
}

bool is_title(const Sample& sample, const Record& record, const Record& next) {
  // A title may have numbers, as a year or `Run,7` does.
  if (sample.numbers(record) > 0 && has_header_second(sample) &&
      sample.texts(next) == sample.layout.least_width &&
      (record.filled_width() < sample.layout.least_width || next.line > record.line + 1) &&
      sample.layout.width > 1)
    return true;
  if (sample.texts(record) == 0) return false;
  if (!sample.layout.fits(record)) return true;
  // A spreadsheet pads a title with empty cells.
  if (sample.layout.least_width > 1 && record.filled_width() == 1)
    return sample.is_words(next) || sample.value_of(next.fields[0]).is_number() ||
           !sample.layout.fits(next);
  if (!sample.is_words(record) || !has_header_second(sample) || sample.options.header) return false;
  if (next.line > record.line + 1) return true;
  if (sample.layout.width == 1) {
    warn_of_title(sample, record, next);
    return true;
  }
  throw Error("{}: lines {} and {} could both be the header", sample.name(), record.line, next.line)
      .hint(
          "to skip a title, write load('{0}', skiprows={1}); to skip a line of units, "
          "load('{0}', skiprows=[{1}])",
          sample.name(), next.line - 1);
}

/// With no header below it, a title may be a header or a row that has the wrong number of cells.
void check_title_of_plain_rows(const Sample& sample, std::span<const Record> title) {
  const auto has_only_figures = [](const Field& field) {
    return field.raw.find_first_not_of("0123456789.,;|+-eE \t") == std::string::npos &&
           field.raw.find_first_of("0123456789") != std::string::npos;
  };
  for (const Record& line : title) {
    if (has_only_figures(line.fields[0])) throw sample.layout.ragged(line);
  }
  const Record& last = title.back();
  const bool is_apart = sample.records[0].line > last.line + 1;
  // Any title has blanks. R's header lacks one cell, for the names of the rows.
  const bool is_prose = sample.layout.dialect.delimiter == ' ' && !last.fields[0].is_quoted;
  if (!is_apart && last.filled_width() > 1 && !is_prose) throw sample.layout.ragged(last);
}

/// Where all is text, nothing but its width tells a title from the header of ragged rows.
void check_title_of_text(const Sample& sample, const Record& last) {
  if (sample.layout.fits(last) || sample.records[0].line > last.line + 1 || sample.has_numbers())
    return;
  warn_of_title(sample, last, sample.records[0]);
}

}  // namespace

std::span<const Record> take_title(Sample& sample) {
  const TextFileOptions& options = sample.options;
  if (options.skipped_first > 0 || !options.skipped_lines.empty() || options.header == false)
    return {};
  std::span<const Record>& rest = sample.records;
  const Record* const start = rest.data();
  while (rest.size() > 1 && is_title(sample, rest[0], rest[1])) rest = rest.subspan(1);
  if (has_title_over_empty_cell(sample)) rest = rest.subspan(2);
  return {start, rest.data()};
}

void check_title(const Sample& sample, std::span<const Record> title, bool has_header) {
  if (title.empty()) return;
  has_header ? check_title_of_text(sample, title.back()) : check_title_of_plain_rows(sample, title);
}

}  // namespace ndc::io::csv
