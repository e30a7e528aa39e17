#include "io/csv/delimiter.h"

#include <algorithm>
#include <map>

#include "io/csv/reading.h"

namespace ndc::csv {
namespace {

bool is_number(const Field& field) { return Reading::of(field, {}).is_number(); }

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
    const auto is_text = [](const Field& field) {
      return Reading::of(field, {}).kind == Reading::text;
    };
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
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    dialect.delimiter = delimiter;
    const std::vector<Record> records = first_records(text, first_line, dialect);
    const Index width = usual_width(records);
    if (width < 2) continue;
    std::pair<std::size_t, Index> score{0, 0};
    for (const Record& record : records) {
      score.second += record.width() == width ? 1 : 0;
      for (const Field& field : record.fields)
        score.first += is_number(field) ? field.raw.size() : 0;
    }
    // Words have spaces between them too, and so may the thousands of a number.
    const std::vector<Field>& last = records.back().fields;
    const bool is_doubtful =
        delimiter == ' ' &&
        (score.second <= best_score.second || !std::all_of(last.begin(), last.end(), is_number));
    if (is_doubtful || score <= best_score) continue;
    best = delimiter;
    best_score = score;
  }
  return best;
}

}  // namespace ndc::csv
