#pragma once

#include <deque>

#include "engine/core/buffer.h"
#include "engine/core/region.h"
#include "engine/core/text_array.h"
#include "io/csv/reading.h"
#include "io/csv/structure.h"

namespace ndc::csv {

/// What the cells of one or more columns are.
struct Census {
  struct Cell {
    Index line;
    std::string text;
  };

  /// The first cell of some kind, or null. A line can have millions of columns, so this is small.
  using Sighting = std::shared_ptr<const Cell>;

  unsigned kinds = 0;        ///< A bit for each Reading::Kind.
  bool has_content = false;  ///< Whether any cell is not empty.
  bool has_sure_comma = false;
  bool has_sure_point = false;
  Sighting text = {};
  Sighting point = {};
  Sighting comma = {};
  Sighting rounded = {};  ///< An integer that float64 cannot hold.

  bool has(Reading::Kind kind) const { return (kinds >> kind & 1) != 0; }
  void add(const Reading& cell, const Field& field, Index line);
  void add(const Census& other);

  /// The one that holds all the numbers: bool, int64, uint64, float64 or complex128.
  DType dtype() const;
};

/// The numbers of a whole file, parsed on all threads and held in memory or in a spill file.
class ParsedFile {
 public:
  explicit ParsedFile(Structure structure);

  const Structure& structure() const { return structure_; }
  Index rows() const { return rows_; }
  const std::vector<Census>& columns() const { return columns_; }

  /// The first row between others that has only delimiters, or 0.
  Index first_blank_line() const { return first_blank_line_; }

  /// The first line that was passed over as a comment and has the cells of a row, or 0.
  Index first_comment_like_row() const { return first_comment_like_row_; }

  /// Thread-safe.
  void read(const Interval& rows, const Interval& columns, DType dtype, std::byte* out) const;

  /// Parses those rows again. Thread-safe.
  Strings read_text(Index column, Index first, Index count) const;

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
    Index first_comment_like_row = 0;
    std::byte* cells = nullptr;  ///< Null if they are in the spill file.
    Index spill_offset = 0;
    std::exception_ptr failure = nullptr;
  };

  void parse_all();
  std::vector<Census> parse(Block& block, std::string_view text,
                            std::vector<std::uint64_t>& cells) const;
  std::byte* room_for(Index bytes, Index text_left);
  void count_rows();

  /// Calls `visit` for each block that has some of those rows.
  template <class Visit>
  void for_each_block(const Interval& rows, Visit visit) const;

  /// Calls `visit` with the fields of each row, for what does not fit in a cell.
  template <class Visit>
  void parse_again(const Interval& rows, Visit visit) const;
  void read_complex(const Interval& rows, const Interval& columns, std::byte* out) const;

  Structure structure_;
  std::deque<Block> blocks_;
  std::vector<Census> columns_;
  Index rows_ = 0;
  Index first_blank_line_ = 0;
  Index first_comment_like_row_ = 0;
  Index largest_block_ = 0;
  std::vector<Buffer> rooms_;
  std::span<std::byte> free_room_;
  FilePtr spill_;
};

}  // namespace ndc::csv
