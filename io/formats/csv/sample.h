#pragma once

#include <span>
#include "io/formats/csv/cell_value.h"
#include "io/formats/csv/file_layout.h"

namespace ndc::io::csv {

/// The first records of a file whose dialect and width are known, in which to look for its title
/// and its header.
struct Sample {
  const FileLayout& layout;
  const TextFileOptions& options;
  std::span<const Record> records;

  const std::string& name() const { return layout.file->name(); }
  CellValue value_of(const Field& field) const { return CellValue::of(field, options.decimal); }

  /// How many cells of the record are text, and how many are numbers.
  Index texts(const Record& record) const;
  Index numbers(const Record& record) const;

  bool is_words(const Record& record) const { return texts(record) > 0 && numbers(record) == 0; }
  bool has_numbers() const;

  /// Whether the records from `first` on have numbers, and no text, in that column.
  bool holds_numbers(Index column, std::size_t first) const;
};

}  // namespace ndc::io::csv
