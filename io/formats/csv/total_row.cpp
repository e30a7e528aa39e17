#include "io/formats/csv/total_row.h"

#include <strings.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/interrupt.h"

namespace ndc::io::csv {
namespace {

/// Whether a label begins or ends with one of these words, in any case.
bool has_word_at_edge(std::string_view label, std::string_view words) {
  std::string text = case_folded(label);
  const auto is_punctuation = [](char byte) {
    return std::string_view(":.-_*()[]=/").find(byte) != std::string::npos;
  };
  std::ranges::replace_if(text, is_punctuation, ' ');
  const std::string_view inner = trimmed(text, " ");
  return std::ranges::any_of(split_text(words), [&](std::string_view word) {
    return word == inner.substr(0, inner.find(' ')) || word == inner.substr(inner.rfind(' ') + 1);
  });
}

/// Of the numbers in one column, without those that are missing.
struct ColumnSum {
  double sum = 0;
  double magnitude = 0;  ///< The sum of the absolute values.
  double count = 0;
};

std::vector<ColumnSum> sums_above_last_row(const ParsedFile& parsed) {
  const Index width = parsed.layout().width;
  const Index batch = ceil_div(Index{32768}, width);
  std::vector<ColumnSum> sums(width);
  std::vector<double> cells(batch * width);
  for (Index first = 0; first < parsed.rows() - 1; first += batch) {
    throw_if_interrupted();
    const Index count = std::min(batch, parsed.rows() - 1 - first);
    parsed.read({first, count}, {0, width}, DType::float64,
                reinterpret_cast<std::byte*>(cells.data()));
    for (Index cell = 0; cell < count * width; ++cell) {
      if (std::isnan(cells[cell])) continue;
      ColumnSum& column = sums[cell % width];
      column.sum += cells[cell];
      column.magnitude += std::abs(cells[cell]);
      ++column.count;
    }
  }
  return sums;
}

/// The value of the last digit of a number as it is spelled.
double last_place(std::string_view number, char decimal) {
  const std::size_t exponent = std::min(number.find_first_of("eE"), number.size());
  const std::size_t mark = number.find(decimal);
  const double power = whole_text_as<double>(trimmed(number.substr(exponent), "eE+ ")).value_or(0) -
                       (mark < exponent ? static_cast<double>(exponent - mark - 1) : 0);
  return std::pow(10.0, power);
}

/// Whether a cell shows the column's sum divided by `divisor`. The cell is rounded, and if it has
/// decimals, the cells above it may have been rounded too, after they were added.
bool shows(const Field& cell, const ColumnSum& column, double divisor) {
  return std::ranges::any_of(std::string_view(".,"), [&](char decimal) {
    const CellValue number = CellValue::of(cell, decimal);
    if (!number.is_number() || !std::isfinite(column.magnitude)) return false;
    const double place = last_place(trimmed(cell.raw, " "), decimal);
    const double drift = place < 1 ? std::sqrt(column.count) * place : 0;
    const double noise = std::numeric_limits<double>::epsilon() * column.count * column.magnitude;
    return std::abs(number.as_real() - column.sum / divisor) <=
           place / 2 + (drift + noise) / divisor;
  });
}

/// Whether it is the next of 0, 1, 2 and so on, or of 1, 2, 3, as in a column that numbers the
/// rows.
bool continues_count(double value, const ColumnSum& column) {
  return (value == column.count || value == column.count + 1) &&
         column.sum == value * (value - 1) / 2;
}

/// How the numbers of the last row compare with the columns above them.
struct Comparison {
  Index sums = 0;
  Index means = 0;
  const Field* other = nullptr;  ///< The first that is neither.
};

Comparison compare_with_columns(const ParsedFile& parsed, const Record& last) {
  const std::vector<ColumnSum> sums = sums_above_last_row(parsed);
  Comparison found;
  for (Index column = 0; column < last.width(); ++column) {
    const ColumnSummary& summary = parsed.columns()[column];
    const Field& cell = last.fields[column];
    const CellValue number = CellValue::of(cell, parsed.layout().decimal_of(column));
    if (summary.text || summary.has(CellValue::complex) || std::isnan(number.as_real())) continue;
    if (column == 0 && continues_count(number.as_real(), sums[0]) && !shows(cell, sums[0], 1))
      continue;
    if (shows(cell, sums[column], 1)) {
      found.sums += sums[column].count > 0 ? 1 : 0;
    } else if (sums[column].count > 0 && shows(cell, sums[column], sums[column].count)) {
      ++found.means;
    } else if (found.other == nullptr) {
      found.other = &cell;
    }
  }
  return found;
}

}  // namespace

bool is_total_word(std::string_view cell) {
  static constexpr std::array<std::string_view, 9> words{
      "total", "totals", "subtotal",    "sub-total",    "grand total",
      "summe", "gesamt", "gesamtsumme", "zwischensumme"};
  if (cell.ends_with(':')) cell.remove_suffix(1);
  if (cell.size() < 5) return false;
  const int initial = cell[0] | ' ';
  const int second = cell[1] | ' ';
  if (!(initial == 't' && second == 'o') && !(initial == 's' && second == 'u') && initial != 'g' &&
      initial != 'z')
    return false;
  return std::ranges::any_of(words, [&](std::string_view word) {
    return word.size() == cell.size() && second == word[1] &&
           strncasecmp(word.data(), cell.data(), cell.size()) == 0;
  });
}

bool is_total_label(std::string_view cell) {
  return has_word_at_edge(
      cell,
      "total totals subtotal grandtotal sum sums overall summe summen gesamt gesamtsumme "
      "gesamtergebnis gesamtbetrag insgesamt totaal totale totali totales totalt totaux somme "
      "somma "
      "soma suma summa razem celkem összesen yhteensä toplam итого всего σ ∑ 合計 合计 总计 総計 "
      "합계");
}

LastRow examine_last_row(const ParsedFile& parsed) {
  const FileLayout& layout = parsed.layout();
  const Index text_columns = std::ranges::count_if(parsed.columns(), &ColumnSummary::has_text);
  if (text_columns == 0 || text_columns == layout.width || parsed.rows() < 2) return {};
  Position from = parsed.last_row();
  const std::string text = next_records(*layout.file, from, kibibyte, layout.dialect);
  Record last;
  RecordReader(text, parsed.last_row().line, layout.dialect).next(last);
  last.fields.resize(layout.width);

  // The label is any text that could be one, or else the first.
  Index place = -1;
  for (Index column = layout.width - 1; column >= 0; --column) {
    if (!parsed.columns()[column].text || last.fields[column].raw.empty()) continue;
    if (place < 0 || !is_total_label(last.fields[place].raw)) place = column;
  }
  const Field label = place < 0 ? Field() : last.fields[place];
  const bool is_labelled = is_total_label(label.raw);
  const bool may_be_summary =
      parsed.rows() > 2 && (place < 0 || has_word_at_edge(label.raw, "all average avg mean"));
  if (!is_labelled && !may_be_summary) return {};

  const auto [sums, means, other] = compare_with_columns(parsed, last);
  const std::string& name = layout.file->name();
  const std::string advice =
      formatted("say whether it is a total: load('{}', total_row=True), or total_row=False", name);
  const auto kept = [&](std::string_view what) {
    return LastRow{
        false,
        Error("{}: line {} is read as a row, though {}", name, last.line, what).hint("{}", advice)};
  };
  if (!is_labelled) {
    if (other != nullptr || sums + (place < 0 ? 0 : means) == 0) return {};
    return kept(sums > 0 ? "it equals the totals of the rows above"
                         : "it equals the means of the rows above");
  }
  const std::string labelled = formatted("it is labelled '{}'", first_characters(label.raw, 40));
  if (other != nullptr)
    return kept(formatted("{}: {} is not the total of its column", labelled, other->raw));
  if (sums == 0) return kept(labelled + ": it has no total of a column");
  // This is how the writer marks a row that only looks like a total.
  if (label.is_quoted && label.raw.find_first_of(",;") == std::string::npos &&
      parsed.columns()[place].has_bare(CellValue::text))
    return kept(labelled + " and equals the totals: its label is quoted, and others are not");
  return {true, Error("{}: line {} is left out, as {} and is the total of the rows above", name,
                      last.line, labelled)
                    .hint("{}", advice)};
}

}  // namespace ndc::io::csv
