#pragma once

#include "engine/storage/groups/group.h"
#include "io/formats/options.h"

// A table as a grid of text. A column that is itself a table or an array spreads over several:
// `position.x`, `spectrum[0]`.

namespace ndc::io {

struct Cell {
  std::string text;
  bool is_number = false;
};
using Row = std::vector<Cell>;

class CellGrid {
 public:
  /// Takes a table, or an array or text with at most two axes.
  explicit CellGrid(const Member& member);

  /// Empty unless it is a table.
  const Row& titles() const { return titles_; }

  Index column_count() const { return column_count_; }

  void for_each_row(const ElementFormat& format,
                    const std::function<void(const Row&)>& visit) const;

 private:
  void add_columns(const Member& member, const std::vector<std::string>& prefixes);

  struct Column {
    Member data;
    Index cells;  ///< In each row.
    bool has_numbers = numbers_in(data) && is_number(numbers_in(data)->type().dtype);
  };

  std::vector<Column> columns_;
  Row titles_;
  Index row_count_ = 0;
  Index column_count_ = 0;
};

}  // namespace ndc::io
