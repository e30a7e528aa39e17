#include "io/formats/csv/decimal_marks.h"

#include "engine/base/warnings.h"

namespace ndc::io::csv {

DecimalMarks::DecimalMarks(ParsedPtr parsed) : parsed_(std::move(parsed)) {
  for (const ColumnSummary& column : parsed_->columns()) {
    if (column.text) continue;
    file_shows_point_ = file_shows_point_ || column.has(CellValue::Mark::point);
    file_shows_comma_ = file_shows_comma_ || column.has(CellValue::Mark::comma);
  }
}

std::optional<char> DecimalMarks::shown(Index column) const {
  const FileLayout& layout = parsed_->layout();
  if (const std::optional<char> given = layout.decimal_of(column)) return given;
  const ColumnSummary& own = parsed_->columns()[column];
  const bool has_point = own.has(CellValue::Mark::point);
  const bool has_comma = own.has(CellValue::Mark::comma);
  if (has_point && has_comma) return std::nullopt;
  if (has_point || has_comma) return has_point ? '.' : ',';
  if (file_shows_point_ == file_shows_comma_) return std::nullopt;
  // Other columns make a mark a thousands separator only if this one has integers too, or the
  // delimiter agrees. Spreadsheets write semicolons exactly where the comma is the decimal mark.
  const bool has_semicolons = layout.dialect.delimiter == ';';
  if (!own.has(CellValue::non_negative) &&
      (file_shows_point_ ? own.comma && has_semicolons : own.point && !has_semicolons))
    return std::nullopt;
  return file_shows_point_ ? '.' : ',';
}

void DecimalMarks::check(Index column) const {
  const ColumnSummary& own = parsed_->columns()[column];
  if ((!own.point && !own.comma) || shown(column)) return;
  const std::string& name = parsed_->layout().file->name();
  const std::string advice =
      formatted("name the decimal mark: load('{}', decimal=',') or decimal='.'", name);
  if (own.has(CellValue::Mark::point)) {
    throw Error("{}: line {} ({}) shows a decimal comma, and line {} ({}) a decimal point", name,
                own.comma->line, own.comma->text, own.point->line, own.point->text)
        .hint("{}", advice);
  }
  const char delimiter = parsed_->layout().dialect.delimiter;
  const bool is_usual_point = !own.comma && delimiter != ';' &&
                              (!file_shows_comma_ || (file_shows_point_ && delimiter == ','));
  const bool is_usual_comma = !own.point && delimiter == ';' && !file_shows_point_;
  const ColumnSummary::Cell& cell = own.comma ? *own.comma : *own.point;
  const std::string_view mark = own.comma ? "comma" : "point";
  if (!is_usual_point && !is_usual_comma) {
    throw Error("{}: in {} on line {}, the {} could set off decimals or thousands", name, cell.text,
                cell.line, mark)
        .hint("{}", advice);
  }
  // A program that writes 7 without decimals would not pad 1.25 to 1.250.
  if (own.has(CellValue::non_negative) &&
      (is_usual_comma || (delimiter != ',' && cell.text.ends_with('0')))) {
    warn(Error("{}: the {} in {} on line {} is read as a decimal mark, but may set off thousands",
               name, mark, cell.text, cell.line)
             .hint("{}", advice));
  }
}

std::string DecimalMarks::for_new_rows() const {
  std::string marks;
  for (const ColumnSummary& own : parsed_->columns()) {
    const Index column = std::ssize(marks);
    if (!own.text) check(column);
    marks += shown(column).value_or(own.comma && !own.text ? ',' : '.');
  }
  return marks;
}

ParsedPtr parse_with_decimal_marks(FileLayout layout) {
  auto parsed = std::make_shared<const ParsedFile>(std::move(layout));
  if (parsed->layout().decimal) return parsed;
  std::vector<std::optional<char>> decimals;
  bool was_misread = false;
  {
    const DecimalMarks marks(parsed);
    for (const ColumnSummary& own : parsed->columns()) {
      const bool has_quads =
          own.has(CellValue::Mark::dotted_quad) && own.has(CellValue::Mark::comma);
      const std::optional<char> mark = marks.shown(std::ssize(decimals));
      const bool has_thousands =
          (mark == '.' && own.has(CellValue::Mark::ambiguous_comma)) ||
          (mark == ',' && (own.has(CellValue::Mark::ambiguous_point) || has_quads));
      was_misread = was_misread || (has_thousands && (!own.text || has_quads));
      decimals.push_back(own.point || own.comma ? mark : std::nullopt);
    }
  }
  if (!was_misread) return parsed;
  FileLayout materialized = parsed->layout();
  materialized.decimals = std::move(decimals);
  parsed = nullptr;
  return std::make_shared<const ParsedFile>(std::move(materialized));
}

}  // namespace ndc::io::csv
