#include <algorithm>

#include "engine/base/warnings.h"
#include "io/formats/csv/csv.h"
#include "io/formats/csv/decimal_marks.h"
#include "io/formats/csv/total_row.h"
#include "io/store/replacement.h"

namespace ndc::io {
namespace {

struct Style {
  char delimiter;
  std::string decimals = {};  ///< The mark of each column. A point, where there is none.
  std::string line_end = "\n";
};

/// Whether blanks would be taken for the delimiter of this line.
bool could_be_numbers(std::string_view line) {
  const std::size_t blank = line.find(' ');
  return blank != line.npos && csv::CellValue::of({line.substr(0, blank)}, {}).is_number();
}

class RowWriter {
 public:
  RowWriter(Style style, const EmitBytes& emit) : style_(std::move(style)), emit_(emit) {}

  void add_number(std::string text) {
    const char decimal = column_ < style_.decimals.size() ? style_.decimals[column_] : '.';
    // Among semicolons, 1.125 could be over a thousand.
    if (style_.delimiter == ';' && decimal == '.' &&
        csv::CellValue::of({text}, {}).mark == csv::CellValue::Mark::ambiguous_point)
      text += '0';
    if (decimal != '.' && !text.ends_with('j'))
      std::replace(text.begin(), text.end(), '.', decimal);
    add(text, text.find(style_.delimiter) != std::string::npos);
  }

  /// Quotes text that could be taken for something else, given the row that it is in.
  void add_text(const std::string& text, bool is_alone, bool is_in_last_row) {
    // Without the apostrophe, a spreadsheet would run it as a formula.
    const std::string safe = csv::resembles_formula(text) ? "'" + text : text;
    const bool is_plain =
        csv::CellValue::of({safe}, {}).kind == csv::CellValue::text && safe.front() != '#' &&
        safe.front() != ' ' && safe.back() != ' ' &&
        safe.find_first_of(std::string(",;|\t\"\r\n") + style_.delimiter) == std::string::npos &&
        !(is_alone && could_be_numbers(safe)) && !(is_in_last_row && csv::is_total_label(safe));
    add(safe, !is_plain);
  }

  void add_row(const Row& row, bool is_last = false) {
    for (const Cell& cell : row)
      cell.is_number ? add_number(cell.text) : add_text(cell.text, row.size() == 1, is_last);
    end_row();
  }

  void end_row() {
    pending_ += style_.line_end;
    column_ = 0;
    if (std::ssize(pending_) >= 256 * kibibyte) flush();
  }

  void flush() { emit_(std::exchange(pending_, {})); }

 private:
  void add(const std::string& text, bool quotes) {
    if (column_++ > 0) pending_ += style_.delimiter;
    if (!quotes) {
      pending_ += text;
      return;
    }
    pending_ += '"';
    for (const char byte : text) pending_.append(byte == '"' ? 2 : 1, byte);
    pending_ += '"';
  }

  Style style_;
  const EmitBytes& emit_;
  std::string pending_;
  std::size_t column_ = 0;
};

void require_two_axes(const Item& item) {
  const Shape shape = item.shape();
  if (shape.size() <= 2 || (item.records && table_in(*item.records))) return;
  throw Error("CSV has rows and columns, so it cannot hold shape {}", shape)
      .hint("reshape it, as in x.reshape(len(x), -1)");
}

Index cells_in_row(const Item& item) {
  if (item.records) return CellGrid(*item.records).column_count();
  return item.shape().size() == 2 ? item.shape()[1] : 1;
}

/// Returns a column of text in which each cell reads as a number or as missing, if there is one.
std::optional<std::size_t> write_records(const Item& item, RowWriter& writer, bool writes_header,
                                         const ElementFormat& format) {
  const CellGrid grid(*item.records);
  if (writes_header && !grid.titles().empty()) writer.add_row(grid.titles());
  Index rows_left = grid.titles().empty() ? 0 : element_count(item.shape());
  std::vector<bool> has_words(grid.column_count());
  std::vector<bool> has_figures(grid.column_count());
  grid.for_each_row(format, [&](const Row& row) {
    writer.add_row(row, --rows_left == 0);
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (row[column].is_number || has_words[column]) continue;
      const csv::CellValue cell = csv::CellValue::of({row[column].text, true}, {});
      has_words[column] =
          cell.kind == csv::CellValue::text || csv::resembles_formula(row[column].text);
      has_figures[column] = !has_words[column] && (has_figures[column] || cell.is_number());
    }
  });
  writer.flush();
  const auto found = std::ranges::find(has_figures, true);
  if (found == has_figures.end()) return std::nullopt;
  return found - has_figures.begin();
}

void write_numbers(const Item& item, Index cells, RowWriter& writer, const ElementFormat& format) {
  const DType dtype = item.numbers->type.dtype;
  Index written = 0;
  emit_numbers(*item.numbers, [&](std::string_view bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += itemsize(dtype)) {
      writer.add_number(format(dtype, reinterpret_cast<const std::byte*>(&bytes[at])));
      if (++written % cells == 0) writer.end_row();
    }
  });
  writer.flush();
}

/// Where the empty rows at the end begin. Above new rows, they would be read as missing values.
Index end_of_content(const File& file, const csv::Dialect& dialect) {
  const std::string blanks = std::string(" \t\r\n\x1a") + dialect.delimiter;
  Index end = file.size();
  for (Index start = end; start > 0;) {
    const Index size = std::min(start, 64 * kibibyte);
    const std::string text = file.bytes_at(start -= size, size);
    const std::size_t blanks_start = text.find_last_not_of(blanks) + 1;
    const std::size_t newline = text.find(dialect.newline, blanks_start);
    if (newline != std::string::npos) end = start + static_cast<Index>(newline) + 1;
    if (blanks_start > 0) break;
  }
  return end;
}

/// Copies the original as it is, up to where new rows begin.
void copy_content(const Replacement& replacement, const csv::Dialect& dialect,
                  const std::string& line_end) {
  replacement.copy_original();
  const Index end = end_of_content(*replacement.original(), dialect);
  replacement.draft()->truncate(end);
  if (!replacement.original()->has_at(end - 1, {&dialect.newline, 1}))
    writing_to(replacement.draft(), end)(line_end);
}

/// What a file asks of new rows.
struct Columns {
  std::string file;
  Strings names;
  Index least_width;
  Index width;

  bool has_room_for(Index cells) const { return cells >= least_width && cells <= width; }

  /// How many cells each of the item's rows has here.
  Index cells_of(const Item& item) const {
    const bool is_one_row = item.numbers && item.shape().size() == 1 && !has_room_for(1);
    return is_one_row ? item.shape()[0] : cells_in_row(item);
  }

  void require_fit(const Item& item) const {
    require_two_axes(item);
    Strings titles;
    if (item.records) {
      for (const Cell& title : Row(CellGrid(*item.records).titles())) titles.push_back(title.text);
    }
    if (!names.empty() && !titles.empty() && titles != names)
      throw Error("cannot append the columns {} to {}, which has {}", some_names(titles), file,
                  some_names(names));
    if (const Index cells = cells_of(item); !has_room_for(cells))
      throw Error("cannot append rows of {} to {}, whose rows have {}", counted(cells, "cell"),
                  file, least_width);
  }
};

Style style_of(const csv::ParsedPtr& parsed, const File& file, char usual_delimiter) {
  const csv::FileLayout& old = parsed->layout();
  const bool shows_delimiter =
      old.width > 1 || (old.dialect.delimiter != ',' && old.dialect.delimiter != csv::no_delimiter);
  Style style{shows_delimiter ? old.dialect.delimiter : usual_delimiter,
              csv::DecimalMarks(parsed).for_new_rows(),
              {old.dialect.newline}};
  if (file.bytes_at(0, 256 * kibibyte).find("\r\n") != std::string::npos) style.line_end = "\r\n";
  return style;
}

Appender append_to_file(const Replacement& replacement, const Item& item,
                        const StoreOptions& options, char delimiter) {
  const FilePtr& original = replacement.original();
  const std::string& name = original->name();
  if (!format_by_content(*original).is_text)
    throw Error("cannot append to {}: it is not a text file", name);
  const csv::ParsedPtr parsed =
      csv::parse_with_decimal_marks(csv::FileLayout::of(original, {}, *options.scheduler));
  const csv::FileLayout& old = parsed->layout();
  if (old.is_recoded) throw Error("cannot append to {}: it is not in UTF-8", name);

  Columns columns{name, old.names, old.least_width, old.width};
  while (!columns.names.empty() && columns.names.back().empty()) columns.names.pop_back();
  columns.require_fit(item);
  if (parsed->rows() > 0 && csv::examine_last_row(*parsed).is_total) {
    throw Error("cannot append to {}: line {} is the total of the rows above it", name,
                parsed->last_row().line)
        .hint("remove that line first, or it would be read as a row");
  }

  const Style style = style_of(parsed, *original, delimiter);
  const auto encode = [style, columns, format = options.element_format](const Item& rows,
                                                                        const EmitBytes& emit) {
    RowWriter writer(style, emit);
    rows.numbers ? write_numbers(rows, columns.cells_of(rows), writer, format)
                 : void(write_records(rows, writer, false, format));
  };
  copy_content(replacement, old.dialect, style.line_end);
  encode(item, writing_to(replacement.draft(), replacement.draft()->size()));
  return {[columns](const Item& rows) {
            columns.require_fit(rows);
            return true;
          },
          encode,
          // A file that begins as it did has the same columns, though others may have added rows.
          [start = replacement.draft()->bytes_at(0, 64 * kibibyte), dialect = old.dialect,
           line_end = style.line_end](const Replacement& next, Index /*bytes*/) {
            if (!next.original()->has_at(0, start)) return false;
            copy_content(next, dialect, line_end);
            return true;
          }};
}

void write_file(const Replacement& replacement, const Item& item, const StoreOptions& options,
                char delimiter) {
  require_two_axes(item);
  const EmitBytes emit = writing_to(replacement.draft(), 0);
  RowWriter writer({delimiter}, emit);
  if (item.numbers) return write_numbers(item, cells_in_row(item), writer, options.element_format);
  const auto figures = write_records(item, writer, true, options.element_format);
  const std::string& name = replacement.draft()->name();
  if (!table_in(*item.records)) {
    warn(Error("{}: an array of text gets no header, so its first row could be read as one", name)
             .hint("read it with load('{}', header=False), or save table(name=x)", name));
  } else if (figures) {
    warn(Error("{}: the text in column '{}' will be read back as numbers", name,
               Row(CellGrid(*item.records).titles())[*figures].text)
             .hint("CSV keeps no dtypes; .h5 and .npy do"));
  }
}

}  // namespace

void write_csv(const Replacement& replacement, const Item& item, const StoreOptions& options) {
  write_file(replacement, item, options, ',');
}

void write_tsv(const Replacement& replacement, const Item& item, const StoreOptions& options) {
  write_file(replacement, item, options, '\t');
}

std::optional<Appender> append_to_csv(const Replacement& replacement, const Item& item,
                                      const StoreOptions& options) {
  return append_to_file(replacement, item, options, ',');
}

std::optional<Appender> append_to_tsv(const Replacement& replacement, const Item& item,
                                      const StoreOptions& options) {
  return append_to_file(replacement, item, options, '\t');
}

std::string csv_line(const Row& row) {
  std::string line;
  const EmitBytes keep = [&](std::string_view text) { line += text; };
  RowWriter writer({','}, keep);
  writer.add_row(row);
  writer.flush();
  return line;
}

void write_csv_stream(const Item& item, const ElementFormat& format, const EmitBytes& emit) {
  require_two_axes(item);
  RowWriter writer({','}, emit);
  if (item.numbers) return write_numbers(item, cells_in_row(item), writer, format);
  write_records(item, writer, true, format);
}

}  // namespace ndc::io
