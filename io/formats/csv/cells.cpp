#include "io/formats/csv/cells.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "engine/base/text.h"
#include "engine/storage/budget.h"
#include "engine/storage/runs.h"

namespace ndc::io {
namespace {

/// Each name, once for every position in `shape`.
std::vector<std::string> with_positions(std::vector<std::string> names,
                                        std::span<const Index> shape) {
  for (const Index length : shape) {
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (Index index = 0; index < length; ++index)
        longer.push_back(formatted("{}[{}]", name, index));
    }
    names = std::move(longer);
  }
  return names;
}

void read_cells(const Member& data, Index first, Index count, const ElementFormat& format,
                Strings& cells) {
  if (count == 0) return;
  if (const SourcePtr text = text_in(data)) {
    std::ranges::move(read_strings(*text, first, count), std::back_inserter(cells));
    return;
  }
  const Source& source = *std::get<SourcePtr>(data);
  const DType dtype = source.type().dtype;
  ScratchFrame frame;
  std::byte* numbers = frame.take(count * itemsize(dtype));
  read_run(source, first, count, numbers);
  for (Index index = 0; index < count; ++index)
    cells.push_back(format(dtype, numbers + index * itemsize(dtype)));
}

}  // namespace

CellGrid::CellGrid(const Member& member) {
  const Shape shape = shape_of(member);
  if (table_in(member)) {
    row_count_ = element_count(shape);
    add_columns(member, {""});
    column_count_ = std::ssize(titles_);
  } else {
    row_count_ = shape.empty() ? 1 : shape[0];
    column_count_ = shape.size() == 2 ? shape[1] : 1;
    columns_.push_back({member, column_count_});
  }
}

void CellGrid::add_columns(const Member& member, const std::vector<std::string>& prefixes) {
  const GroupPtr table = table_in(member);
  if (!table) {
    columns_.push_back({member, std::ssize(prefixes)});
    for (const std::string& title : prefixes) titles_.push_back({title});
    return;
  }
  for (const std::string& name : table->names()) {
    const Member column = member_at(member, name);
    std::vector<std::string> names = prefixes;
    for (std::string& prefix : names) prefix += (prefix.empty() ? "" : ".") + name;
    const Shape shape = shape_of(column);
    add_columns(column, with_positions(names, std::span(shape).subspan(table->rows()->size())));
  }
}

void CellGrid::for_each_row(const ElementFormat& format,
                            const std::function<void(const Row&)>& visit) const {
  Index row_bytes = column_count_ * static_cast<Index>(sizeof(Cell));
  for (const Column& column : columns_) {
    if (const auto* array = std::get_if<SourcePtr>(&column.data))
      row_bytes = std::max(row_bytes, (*array)->cost().per_element);
  }
  // Each read of a column should take several cells, however many columns there are.
  constexpr Index fewest_rows = 8;
  const bool has_only_cells = row_bytes == column_count_ * static_cast<Index>(sizeof(Cell));
  if (has_only_cells && std::ssize(columns_) == column_count_)
    row_bytes = std::min(row_bytes, budget().run_bytes / fewest_rows);
  Strings texts;
  Row row(column_count_);
  for_each_run(row_count_, row_bytes, [&](Index first, Index rows) {
    texts.clear();
    texts.reserve(rows * column_count_);
    for (const Column& column : columns_)
      read_cells(column.data, first * column.cells, rows * column.cells, format, texts);
    for (Index index = 0; index < rows; ++index) {
      Index place = 0;
      for (const Column& column : columns_) {
        const Index start = place * rows + index * column.cells;
        for (Index cell = 0; cell < column.cells; ++cell)
          row[place++] = {std::move(texts[start + cell]), column.has_numbers};
      }
      visit(row);
    }
  });
}

}  // namespace ndc::io
