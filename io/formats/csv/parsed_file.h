#pragma once

#include <deque>

#include "engine/storage/buffer.h"
#include "engine/storage/region.h"
#include "engine/storage/text_source.h"
#include "io/formats/csv/cell_value.h"
#include "io/formats/csv/file_layout.h"

namespace ndc::io::csv {

/// A summary of the cells of one or more columns, from which their dtype is inferred.
struct ColumnSummary {
  struct Cell {
    Index line;
    std::string text;
  };

  /// The first cell of some kind, or null. A line can have millions of columns, so this is small.
  using FirstCell = std::shared_ptr<const Cell>;

  std::uint16_t kinds = 0;       ///< A bit for each CellValue::Kind.
  std::uint16_t bare_kinds = 0;  ///< The same for missing cells and text without quotes.
  std::uint16_t marks = 0;       ///< A bit for each CellValue::Mark.
  bool has_content = false;      ///< Whether any cell is not empty.
  FirstCell text = {};
  FirstCell point = {};  ///< An ambiguous one only if there is no other, and so for `comma`.
  FirstCell comma = {};
  FirstCell rounded = {};  ///< An integer that float64 cannot hold.

  bool has_text() const { return text != nullptr; }
  bool has(CellValue::Kind kind) const { return (kinds >> kind & 1) != 0; }
  bool has(CellValue::Mark mark) const { return (marks >> static_cast<int>(mark) & 1) != 0; }
  bool has_bare(CellValue::Kind kind) const { return (bare_kinds >> kind & 1) != 0; }
  void add(const CellValue& cell, const Field& field, Index line);
  void add(const ColumnSummary& other);

  /// The one that holds all the numbers: bool, int64, uint64, float64 or complex128.
  DType dtype() const;
};

/// The number of the first line of each kind that may deserve a warning, or 0.
struct SuspectLines {
  Index comment = 0;  ///< Skipped, though it has the cells of a row.
  Index empty = 0;    ///< Skipped.
  Index total = 0;    ///< A row with a cell such as `Total`.
};

/// The numbers of a whole file, parsed on all threads and held in memory or in a spill file.
class ParsedFile {
 public:
  explicit ParsedFile(FileLayout layout);

  const FileLayout& layout() const { return layout_; }
  Index rows() const { return rows_; }
  const std::vector<ColumnSummary>& columns() const { return columns_; }

  /// The first row between others that has only delimiters, or 0.
  Index first_blank_line() const { return first_blank_line_; }

  const SuspectLines& suspect_lines() const { return suspect_lines_; }

  /// Where the last row begins. There must be one.
  Position last_row() const { return blocks_.back().last_row; }

  /// Thread-safe.
  void read(const Interval& rows, const Interval& columns, DType dtype, std::byte* out) const;

  /// Parses those rows again. Thread-safe.
  Strings read_text(Index column, const Interval& rows) const;

  /// What read() takes besides its output.
  Index scratch_bytes() const { return spill_ ? largest_block_ : 0; }

 private:
  /// Whole records of about 256 KiB, with 8 bytes for each cell.
  struct Block {
    Position start;
    Index text_bytes = 0;
    Index first_row = 0;
    Index rows = 0;
    std::vector<DType> dtypes = {};                        ///< Of each column's cells.
    std::vector<std::pair<Index, Index>> blank_rows = {};  ///< With their lines.
    SuspectLines suspect_lines = {};
    Position last_row = {};      ///< The last that is not blank.
    std::byte* cells = nullptr;  ///< Null if they are in the spill file.
    Index spill_offset = 0;
    std::exception_ptr failure = nullptr;
  };

  /// A thread reuses this for each block, since a wide file has only a row or two in one.
  struct Workspace {
    Record record;
    std::vector<ColumnSummary> found;
    std::vector<std::uint64_t> cells;
    std::vector<CellValue::Kind> kinds;
  };

  void parse_all();
  void parse(Block& block, std::string_view text, Workspace& workspace) const;
  std::byte* allocate_cells(Index bytes, Index text_left);
  void count_rows();

  /// Calls `visit` for each block that has some of those rows.
  template <class Visit>
  void for_each_block(const Interval& rows, Visit visit) const;

  /// Calls `visit` with the fields of each row, for what does not fit in a cell.
  template <class Visit>
  void parse_again(const Interval& rows, Visit visit) const;
  void read_complex(const Interval& rows, const Interval& columns, std::byte* out) const;

  FileLayout layout_;
  std::deque<Block> blocks_;
  std::vector<ColumnSummary> columns_;
  Index rows_ = 0;
  Index first_blank_line_ = 0;
  SuspectLines suspect_lines_;
  Index largest_block_ = 0;
  std::vector<Buffer> arenas_;
  std::span<std::byte> free_arena_;
  FilePtr spill_;
};
using ParsedPtr = std::shared_ptr<const ParsedFile>;

}  // namespace ndc::io::csv
