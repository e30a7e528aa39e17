#include "io/formats/csv/parsed_file.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <mutex>

#include "engine/base/interrupt.h"
#include "engine/base/progress.h"
#include "engine/storage/budget.h"
#include "io/formats/csv/total_row.h"

namespace ndc::io::csv {
namespace {

constexpr Index cell_bytes = sizeof(std::uint64_t);

/// It follows the size of tiles, so that the tests, which shrink those, cut files in many places.
Index block_bytes() { return std::max<Index>(budget().run_bytes / 2, 1); }

void note(ColumnSummary::FirstCell& first, const Field& field, Index line) {
  constexpr Index most_characters = 40;
  if (first) return;
  first = std::make_shared<ColumnSummary::Cell>(
      ColumnSummary::Cell{line, std::string(first_characters(field.raw, most_characters))});
}

double as_real(std::uint64_t bits, DType stored) {
  const CellValue::Kind kind = stored == DType::float64 ? CellValue::real
                               : stored == DType::int64 ? CellValue::negative
                                                        : CellValue::above_int64;
  return CellValue{kind, {}, bits}.as_real();
}

}  // namespace

inline void ColumnSummary::add(const CellValue& cell, const Field& field, Index line) {
  kinds |= 1U << cell.kind;
  has_content = has_content || !field.raw.empty();
  if (cell.mark != Mark::none && !has(cell.mark)) {
    marks |= 1U << static_cast<int>(cell.mark);
    if (cell.mark == Mark::point) point = nullptr;
    if (cell.mark == Mark::comma) comma = nullptr;
    if (cell.mark == Mark::point || cell.mark == Mark::ambiguous_point) note(point, field, line);
    if (cell.mark == Mark::comma || cell.mark == Mark::ambiguous_comma) note(comma, field, line);
    if (cell.mark == Mark::long_integer) note(rounded, field, line);
  }
  if (cell.kind == CellValue::real) return;
  if (cell.is_integer()) return cell.is_rounded() ? note(rounded, field, line) : void();
  if (!field.is_quoted) bare_kinds |= 1U << cell.kind;
  if (cell.kind == CellValue::text) note(text, field, line);
}

void ColumnSummary::add(const ColumnSummary& other) {
  const auto merge = [&](FirstCell ColumnSummary::*first, CellValue::Mark sure) {
    const FirstCell& theirs = other.*first;
    const auto rank = [&](const ColumnSummary& summary) {
      return std::pair(!summary.has(sure), (summary.*first)->line);
    };
    if (theirs && (!(this->*first) || rank(other) < rank(*this))) this->*first = theirs;
  };
  merge(&ColumnSummary::point, CellValue::Mark::point);
  merge(&ColumnSummary::comma, CellValue::Mark::comma);
  merge(&ColumnSummary::text, CellValue::Mark::none);
  merge(&ColumnSummary::rounded, CellValue::Mark::none);
  kinds |= other.kinds;
  bare_kinds |= other.bare_kinds;
  marks |= other.marks;
  has_content = has_content || other.has_content;
}

DType ColumnSummary::dtype() const {
  if (kinds == 1U << CellValue::boolean) return DType::boolean;
  if (has(CellValue::complex)) return DType::complex128;
  const bool needs_floats =
      kinds == 0 || has(CellValue::missing) || has(CellValue::real) || has(CellValue::text);
  if (needs_floats || (has(CellValue::above_int64) && has(CellValue::negative)))
    return DType::float64;
  return has(CellValue::above_int64) ? DType::uint64 : DType::int64;
}

ParsedFile::ParsedFile(FileLayout layout) : layout_(std::move(layout)), columns_(layout_.width) {
  suspect_lines_.comment = layout_.first_comment_like_row;
  parse_all();
  // Keep the earliest line, whichever thread finished first.
  for (const Block& block : blocks_) {
    if (block.failure) std::rethrow_exception(block.failure);
    for (const auto first : {&SuspectLines::comment, &SuspectLines::empty, &SuspectLines::total}) {
      if (suspect_lines_.*first == 0) suspect_lines_.*first = block.suspect_lines.*first;
    }
  }
  count_rows();
}

void ParsedFile::parse_all() {
  const File& file = *layout_.file;
  std::mutex mutex;
  Position next = layout_.body;
  Index spill_end = 0;
  bool has_failed = false;
  Progress progress(Progress::Unit::bytes, static_cast<double>(file.size()));
  const auto work = [&] {
    Workspace workspace;
    const std::vector<std::uint64_t>& cells = workspace.cells;
    for (std::unique_lock lock(mutex); !has_failed && next.offset < layout_.end;) {
      Block& block = blocks_.emplace_back(Block{next});
      try {
        throw_if_interrupted();
        std::string text = next_records(file, next, block_bytes(), layout_.dialect);
        if (next.offset > layout_.end) text.resize(layout_.end - block.start.offset);
        progress.reach(static_cast<double>(next.offset));
        lock.unlock();
        parse(block, text, workspace);
        const Index bytes = std::ssize(cells) * cell_bytes;
        lock.lock();
        for (std::size_t column = 0; column < columns_.size(); ++column)
          columns_[column].add(workspace.found[column]);
        largest_block_ = std::max(largest_block_, bytes);
        const bool spills = bytes > std::ssize(free_arena_) && !fits_in_memory(bytes);
        if (spills && !spill_) spill_ = File::create_spill();
        if (spills) block.spill_offset = std::exchange(spill_end, spill_end + bytes);
        if (!spills) block.cells = allocate_cells(bytes, file.size() - block.start.offset);
        lock.unlock();
        if (spills) spill_->write_at(block.spill_offset, std::as_bytes(std::span(cells)));
        if (!spills && bytes > 0) std::memcpy(block.cells, cells.data(), bytes);
        lock.lock();
      } catch (...) {
        if (!lock) lock.lock();
        block.failure = std::current_exception();
        has_failed = true;
      }
    }
  };
  // A cell may be one byte of text, and take nine bytes once parsed.
  layout_.scheduler->run_on_threads(ceil_div(file.size(), block_bytes()), 12 * block_bytes(), work);
  file.require_unchanged();
}

std::byte* ParsedFile::allocate_cells(Index bytes, Index text_left) {
  if (bytes > std::ssize(free_arena_)) {
    // Large buffers get huge pages, and so take far fewer faults.
    const Index large = 32 * block_bytes();
    const bool is_large = bytes < large / 8 && text_left > large / 2 && fits_in_memory(large);
    const Index size = is_large ? large : bytes;
    free_arena_ = std::span(arenas_.emplace_back(size).data(), size);
  }
  return std::exchange(free_arena_, free_arena_.subspan(bytes)).data();
}

void ParsedFile::parse(Block& block, std::string_view text, Workspace& workspace) const {
  const auto width = static_cast<std::size_t>(layout_.width);
  auto& [record, found, cells, kinds] = workspace;
  found.assign(width, {});
  cells.clear();
  kinds.clear();
  block.text_bytes = std::ssize(text);
  RecordReader reader(text, block.start.line, layout_.dialect);
  std::vector<std::optional<char>> decimals = layout_.decimals;
  decimals.resize(width, layout_.decimal);
  SuspectLines odd;
  Position last_row;
  for (; reader.next(record); ++block.rows) {
    const std::size_t first = block.rows * width;
    if (first == cells.size()) {
      cells.resize(first + width * (1 + block.rows / 4));
      kinds.resize(cells.size(), CellValue::real);
    }
    if (record.is_blank() && !layout_.plain) {
      block.blank_rows.emplace_back(block.rows, record.line);
      continue;
    }
    if (!layout_.fits(record)) throw layout_.ragged(record);
    record.fields.resize(width);
    last_row = {block.start.offset + static_cast<Index>(record.offset), record.line};
    for (std::size_t column = 0; column < width; ++column) {
      const Field& field = record.fields[column];
      CellValue cell = CellValue::of(field, decimals[column]);
      if (layout_.plain && !(layout_.plain->has_numbers && is_plain_number(cell, field))) cell = {};
      found[column].add(cell, field, record.line);
      if (cell.kind == CellValue::text && odd.total == 0 && is_total_word(field.raw))
        odd.total = record.line;
      cells[first + column] = cell.bits;
      kinds[first + column] = cell.kind;
    }
  }
  cells.resize(block.rows * width);
  for (const Comment& comment : reader.comments()) {
    if (odd.comment == 0 && layout_.could_be_row(comment)) odd.comment = comment.line;
  }
  odd.empty = reader.first_empty_line();
  block.suspect_lines = odd;
  block.last_row = last_row;
  block.dtypes.reserve(width);
  for (std::size_t column = 0; column < width; ++column) {
    const DType dtype = block.dtypes.emplace_back(found[column].dtype());
    if (dtype != DType::float64 || found[column].kinds == 1U << CellValue::real) continue;
    for (std::size_t cell = column; cell < cells.size(); cell += width)
      cells[cell] = std::bit_cast<std::uint64_t>(CellValue{kinds[cell], {}, cells[cell]}.as_real());
  }
}

/// Spreadsheets save empty rows as bare delimiters, so those at the end are not rows.
void ParsedFile::count_rows() {
  for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
    for (; !block->blank_rows.empty() && block->blank_rows.back().first == block->rows - 1;
         --block->rows)
      block->blank_rows.pop_back();
    if (block->rows > 0) break;
  }
  std::erase_if(blocks_, [](const Block& block) { return block.rows == 0; });
  for (Block& block : blocks_) {
    block.first_row = std::exchange(rows_, rows_ + block.rows);
    if (first_blank_line_ == 0 && !block.blank_rows.empty())
      first_blank_line_ = block.blank_rows[0].second;
  }
  for (ColumnSummary& column : columns_)
    column.kinds |= first_blank_line_ > 0 ? 1U << CellValue::missing : 0;
}

template <class Visit>
void ParsedFile::for_each_block(const Interval& rows, Visit visit) const {
  auto block = std::partition_point(blocks_.begin(), blocks_.end(), [&](const Block& other) {
    return other.first_row + other.rows <= rows.start;
  });
  for (; block != blocks_.end() && block->first_row <= rows.last(); ++block) {
    if (const auto shared = overlap({block->first_row, block->rows}, rows))
      visit(*block, shared->in_first);
  }
}

void ParsedFile::read(const Interval& rows, const Interval& columns, DType dtype,
                      std::byte* out) const {
  if (dtype == DType::complex128) return read_complex(rows, columns, out);
  const Index row_bytes = layout_.width * cell_bytes;
  const Index size = itemsize(dtype);
  for_each_block(rows, [&](const Block& block, const Interval& own) {
    ScratchFrame frame;
    const std::byte* first = block.cells;
    if (first != nullptr) {
      first += own.start * row_bytes;
    } else {
      const Index bytes = (own.last() - own.start + 1) * row_bytes;
      const std::span room(frame.take(bytes), bytes);
      spill_->read_at(block.spill_offset + own.start * row_bytes, room);
      first = room.data();
    }
    const bool is_whole = own.step == 1 && columns.count == layout_.width && size == cell_bytes;
    if (is_whole) std::memcpy(out, first, own.count * row_bytes);
    for (Index place = 0; place < columns.count; ++place) {
      const Index column = columns.start + place * columns.step;
      const DType stored = block.dtypes[column];
      const bool converts = dtype == DType::float64 && stored != dtype;
      if (is_whole && !converts) continue;
      for (Index row = 0; row < own.count; ++row) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, first + row * own.step * row_bytes + column * cell_bytes, cell_bytes);
        if (converts) bits = std::bit_cast<std::uint64_t>(as_real(bits, stored));
        std::byte* cell = out + (row * columns.count + place) * size;
        dtype == DType::boolean ? std::memcpy(cell, &bits, 1)
                                : std::memcpy(cell, &bits, cell_bytes);
      }
    }
    for (const auto& blank : block.blank_rows) {
      if (const auto hit = overlap(own, {blank.first, 1})) {
        std::fill_n(reinterpret_cast<double*>(out) + hit->in_first.start * columns.count,
                    columns.count, std::numeric_limits<double>::quiet_NaN());
      }
    }
    out += own.count * columns.count * size;
  });
}

template <class Visit>
void ParsedFile::parse_again(const Interval& rows, Visit visit) const {
  for_each_block(rows, [&](const Block& block, const Interval& own) {
    const std::string text = layout_.file->bytes_at(block.start.offset, block.text_bytes);
    layout_.file->require_unchanged();
    RecordReader reader(text, block.start.line, layout_.dialect);
    Record record;
    for (Index row = 0; row <= own.last() && reader.next(record); ++row) {
      record.fields.resize(layout_.width);
      if (row >= own.start && (row - own.start) % own.step == 0) visit(record.fields);
    }
  });
}

void ParsedFile::read_complex(const Interval& rows, const Interval& columns, std::byte* out) const {
  auto* next = reinterpret_cast<std::array<double, 2>*>(out);
  parse_again(rows, [&](const std::vector<Field>& fields) {
    for (Index place = 0; place < columns.count; ++place) {
      const Index column = columns.start + place * columns.step;
      const Field& field = fields[column];
      const std::optional<std::array<double, 2>> both = complex_in(trimmed(field.raw, " "));
      *next++ = both ? *both
                     : std::array{CellValue::of(field, layout_.decimal_of(column)).as_real(), 0.0};
    }
  });
}

Strings ParsedFile::read_text(Index column, const Interval& rows) const {
  Strings strings;
  parse_again(rows,
              [&](const std::vector<Field>& fields) { strings.push_back(fields[column].text()); });
  return strings;
}

}  // namespace ndc::io::csv
