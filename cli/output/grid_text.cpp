#include "cli/output/grid_text.h"

#include <algorithm>

#include "io/formats/csv/csv.h"

namespace ndc::cli {

std::string tabbed_line(const io::Row& row) {
  std::string line;
  for (const io::Cell& cell : row)
    line += (&cell != row.data() ? "\t" : "") + (cell.is_number ? cell.text : one_line(cell.text));
  return line + "\n";
}

std::string aligned_lines(const std::vector<io::Row>& rows) {
  std::vector<Index> widths;
  std::vector<bool> has_numbers;
  for (const io::Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    has_numbers.resize(widths.size());
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], character_count(one_line(row[column].text)));
      has_numbers[column] = has_numbers[column] || row[column].is_number;
    }
  }
  std::string text;
  for (const io::Row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = one_line(row[column].text);
      const std::string padding(widths[column] - character_count(cell), ' ');
      line += (has_numbers[column] ? padding + cell : cell + padding) + "  ";
    }
    text.append(trimmed_end(line, " ")).append("\n");
  }
  return text;
}

std::string grid_text(const std::vector<io::Row>& rows, PrintFormat format) {
  if (format == PrintFormat::pretty) return aligned_lines(rows);
  std::string text;
  for (const io::Row& row : rows)
    text += format == PrintFormat::csv ? io::csv_line(row) : tabbed_line(row);
  return text;
}

}  // namespace ndc::cli
