#include "io/formats/csv/delimiter.h"

#include <algorithm>
#include <map>
#include <span>

#include "io/formats/csv/cell_value.h"

namespace ndc::io::csv {
namespace {

bool is_number(const Field& field) { return CellValue::of(field, {}).is_number(); }

bool is_text(const Field& field) { return CellValue::of(field, {}).kind == CellValue::text; }

bool is_numeric(const Record& record) {
  return std::ranges::none_of(record.fields, is_text) &&
         std::ranges::any_of(record.fields, is_number);
}

/// Whether a number has blanks or apostrophes between its thousands.
bool is_spaced(const Field& field) {
  return field.raw.find_first_of(" '\xC2\xE2", 1) != std::string::npos;
}

/// The number of cells that a delimiter cuts each of these lines into, or 0 if they differ or are
/// not all plain numbers.
Index even_width(std::span<const Record> lines, char delimiter) {
  Index width = 0;
  for (const Record& line : lines) {
    if (line.fields[0].is_quoted) return 0;
    const Record cut = Comment{line.fields[0].raw, line.line}.as_record(delimiter);
    if (!is_numeric(cut) || std::ranges::any_of(cut.fields, is_spaced)) return 0;
    if (std::exchange(width, cut.width()) != cut.width() && &line != lines.data()) return 0;
  }
  return width;
}

/// As in 1,000, which would be an odd way to write 1 and 0.
bool has_padded_group(const Record& line) {
  const std::string_view text = line.fields[0].raw;
  const std::size_t at = std::min(text.find(",0"), text.find(" 0"));
  return at != text.npos &&
         std::min(text.find_first_not_of("0123456789", at + 1), text.size()) == at + 4;
}

}  // namespace

std::vector<Record> first_records(std::string_view text, Index first_line, const Dialect& dialect) {
  constexpr std::size_t most_records = 300;
  constexpr Index enough_cells = 30000;
  std::vector<Record> records;
  RecordReader reader(text, first_line, dialect);
  Index cells = 0;
  for (Record record; records.size() < most_records &&
                      (cells < enough_cells || records.size() < 3) && reader.next(record);) {
    if (record.is_blank()) continue;
    cells += record.width();
    records.push_back(record);
  }
  return records;
}

Index usual_width(const std::vector<Record>& records) {
  std::map<Index, std::pair<Index, Index>> votes;
  for (const Record& record : records) {
    const bool has_number = std::any_of(record.fields.begin(), record.fields.end(), is_number);
    auto& [weight, earliness] = votes.try_emplace(record.width(), 0, -record.line).first->second;
    weight += !has_number                                                        ? 1
              : std::any_of(record.fields.begin(), record.fields.end(), is_text) ? 3
                                                                                 : 8;
  }
  const auto by_votes = [](const auto& left, const auto& right) {
    return left.second < right.second;
  };
  return votes.empty() ? 0 : std::max_element(votes.begin(), votes.end(), by_votes)->first;
}

char likeliest_delimiter(std::string_view text, Index first_line, Dialect dialect) {
  char best = ',';
  std::pair<std::size_t, Index> best_score{0, 0};
  Index best_numeric_rows = 0;
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    dialect.delimiter = delimiter;
    const std::vector<Record> records = first_records(text, first_line, dialect);
    const Index width = usual_width(records);
    // A character that occurs only in the title is not the delimiter.
    if (width < 2 || (best_score.second > 1 && records.back().width() == 1)) continue;
    std::pair<std::size_t, Index> score{0, 0};
    for (const Record& record : records) {
      score.second += record.width() == width ? 1 : 0;
      for (const Field& field : record.fields)
        score.first += is_number(field) ? field.raw.size() : 0;
    }
    // Words have spaces between them too, and so may the thousands of a number.
    const Index numeric_rows = std::ranges::count_if(
        records, [](const Record& record) { return record.width() > 1 && is_numeric(record); });
    const bool is_ambiguous =
        delimiter == ' ' && (numeric_rows <= best_numeric_rows ||
                             !std::ranges::all_of(records.back().fields, is_number));
    if (is_ambiguous || score <= best_score) continue;
    best = delimiter;
    best_score = score;
    best_numeric_rows = numeric_rows;
  }
  return best;
}

ColumnGuess guess_columns(std::string_view text, Index first_line, Dialect dialect) {
  const char likeliest = std::exchange(dialect.delimiter, no_delimiter);
  if (likeliest != ',' && likeliest != ' ') return {likeliest};
  const std::vector<Record> records = first_records(text, first_line, dialect);
  const auto has_text = [](const Record& line) { return is_text(line.fields[0]); };
  const std::span lines(std::ranges::find_if_not(records, has_text), records.end());
  if (lines.empty() || std::ranges::any_of(lines, has_text)) return {likeliest};

  // The line just above may name one column, or several.
  const Record* above = lines.size() < records.size() ? lines.data() - 1 : nullptr;
  const Comment names{above != nullptr ? above->fields[0].raw : "", 0};
  const bool is_one_name = above != nullptr && above->fields[0].is_quoted;
  if (!is_one_name && names.as_record(',').width() > 1) return {likeliest};
  const Index by_blanks = even_width(lines, ' ');
  const Record words = names.as_record(' ');
  if (!is_one_name && by_blanks > 1 && words.width() == by_blanks) return {' '};
  const bool is_named = above != nullptr && above->line + 1 == lines[0].line && !is_numeric(words);

  const auto has_both = [](const Record& line) {
    return is_spaced(line.fields[0]) && line.fields[0].raw.find(',') != std::string::npos;
  };
  if (std::ranges::any_of(lines, has_both)) return {no_delimiter};
  if (by_blanks < 2 && even_width(lines, ',') < 2) return {is_named ? no_delimiter : likeliest};
  if (is_named || std::ranges::any_of(lines, has_padded_group)) return {likeliest, lines[0]};
  return {likeliest};
}

}  // namespace ndc::io::csv
