#include "io/formats/csv/sample.h"

#include <algorithm>

namespace ndc::io::csv {

Index Sample::texts(const Record& record) const {
  return std::ranges::count_if(
      record.fields, [&](const Field& field) { return value_of(field).kind == CellValue::text; });
}

Index Sample::numbers(const Record& record) const {
  return std::ranges::count_if(record.fields,
                               [&](const Field& field) { return value_of(field).is_number(); });
}

bool Sample::has_numbers() const {
  return std::ranges::any_of(records, [&](const Record& record) { return numbers(record) > 0; });
}

bool Sample::holds_numbers(Index column, std::size_t first) const {
  bool any = false;
  for (const Record& record : records.subspan(std::min(first, records.size()))) {
    if (column >= record.width()) continue;
    const CellValue cell = value_of(record.fields[column]);
    if (cell.kind == CellValue::text) return false;
    any = any || cell.is_number();
  }
  return any;
}

}  // namespace ndc::io::csv
