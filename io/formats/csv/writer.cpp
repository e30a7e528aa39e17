#include "io/formats/csv/writer.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "io/formats/csv/dates.h"
#include "io/formats/csv/total_row.h"
#include "io/store/replacement.h"

namespace ndc::io {
namespace {

/// Whether blanks would be taken for the delimiter of this line.
bool could_be_numbers(std::string_view line) {
  const std::size_t blank = line.find(' ');
  return blank != line.npos && csv::CellValue::of({line.substr(0, blank)}, {}).is_number();
}

class RowWriter {
 public:
  RowWriter(RowStyle style, const EmitBytes& emit) : style_(std::move(style)), emit_(emit) {}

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
  void add_text(std::string text, bool is_alone, bool is_in_last_row) {
    if (column_ < style_.date_spellings.size())
      text = csv::respelt_date(text, style_.date_spellings[column_]);
    // Without the apostrophe, a spreadsheet would run it as a formula.
    const std::string safe = csv::resembles_formula(text) ? "'" + text : text;
    const bool is_plain =
        csv::CellValue::of({safe}, {}).kind == csv::CellValue::text && safe.front() != '#' &&
        safe.front() != ' ' && safe.back() != ' ' &&
        safe.find_first_of(std::string(",;|\t\"\r\n") + style_.delimiter) == std::string::npos &&
        !(is_alone && could_be_numbers(safe)) && !(is_in_last_row && csv::is_total_label(safe));
    add(safe, !is_plain);
    if (safe.find(',') != std::string::npos && csv::CellValue::of({safe, true}, {}).is_number())
      has_text_with_decimal_comma_ = true;
  }

  bool has_text_with_decimal_comma() const { return has_text_with_decimal_comma_; }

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

  RowStyle style_;
  const EmitBytes& emit_;
  std::string pending_;
  std::size_t column_ = 0;
  bool has_text_with_decimal_comma_ = false;
};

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
      std::string text = format(dtype, reinterpret_cast<const std::byte*>(&bytes[at]));
      is_number(dtype) ? writer.add_number(std::move(text))
                       : writer.add_text(text, cells == 1, false);
      if (++written % cells == 0) writer.end_row();
    }
  });
  writer.flush();
}

void write_plain_text(const Item& item, const PlainTextStyle& style, const EmitBytes& emit) {
  std::string pending = style.header;
  const auto add = [&](const std::string& text) {
    pending += text;
    if (std::ssize(pending) >= 256 * kibibyte) emit(std::exchange(pending, {}));
  };
  if (item.numbers) {
    const DType dtype = item.numbers->type.dtype;
    emit_numbers(*item.numbers, [&](std::string_view bytes) {
      for (std::size_t at = 0; at < bytes.size(); at += itemsize(dtype))
        add(style.number(dtype, reinterpret_cast<const std::byte*>(&bytes[at])));
    });
  } else {
    CellGrid(*item.records).for_each_row({}, [&](const Row& row) {
      for (const Cell& cell : row) {
        const bool could_run =
            csv::resembles_formula(cell.text) && !csv::CellValue::of({cell.text}, '.').is_number();
        add(style.text(could_run ? "'" + cell.text : cell.text));
      }
    });
  }
  emit(pending + style.footer);
}

void write_file(const Replacement& replacement, const Item& item, const StoreOptions& options,
                char delimiter) {
  require_two_axes(item);
  const EmitBytes emit = writing_to(replacement.draft(), 0);
  if (options.plain_text) return write_plain_text(item, *options.plain_text, emit);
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

bool write_rows(const Item& item, Index cells, const RowStyle& style, const ElementFormat& format,
                const EmitBytes& emit) {
  RowWriter writer(style, emit);
  item.numbers ? write_numbers(item, cells, writer, format)
               : void(write_records(item, writer, false, format));
  return writer.has_text_with_decimal_comma();
}

void write_csv(const Replacement& replacement, const Item& item, const StoreOptions& options) {
  write_file(replacement, item, options, ',');
}

void write_tsv(const Replacement& replacement, const Item& item, const StoreOptions& options) {
  write_file(replacement, item, options, '\t');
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
