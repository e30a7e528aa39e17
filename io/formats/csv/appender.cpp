#include <algorithm>

#include "io/formats/csv/dates.h"
#include "io/formats/csv/decimal_marks.h"
#include "io/formats/csv/total_row.h"
#include "io/formats/csv/writer.h"
#include "io/store/replacement.h"

namespace ndc::io {
namespace {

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

bool is_all_utf8(const File& file) {
  for (Index start = 0; start < file.size();) {
    std::string text = file.bytes_at(start, mebibyte);
    // Each piece but the last ends before a character.
    const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
    if (start + std::ssize(text) < file.size()) {
      const auto last = std::find_if(text.rbegin(), text.rend() - 1, starts_character);
      if (last != text.rend() - 1) text.erase(last.base() - 1, text.end());
    }
    if (!is_utf8(text)) return false;
    start += std::max<Index>(std::ssize(text), 1);
  }
  return true;
}

/// Empty unless the item is a table.
Strings titles_of(const Item& item) {
  Strings titles;
  if (!item.records) return titles;
  for (const Cell& title : Row(CellGrid(*item.records).titles())) titles.push_back(title.text);
  return titles;
}

/// A first row of numbers, such as years, is the header if the item's columns have those names.
Strings column_names(const csv::FileLayout& layout, const Item& item) {
  const Strings titles = titles_of(item);
  if (!layout.names.empty() || titles.empty() || !whole_text_as<double>(titles[0]))
    return layout.names;
  const Strings first_row =
      csv::FileLayout::of(layout.file, {.header = true}, *layout.scheduler).names;
  return std::ranges::is_permutation(first_row, titles) ? first_row : Strings();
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
    const Strings titles = titles_of(item);
    if (!names.empty() && !titles.empty() && titles != names)
      throw Error("cannot append the columns {} to {}, which has {}", some_names(titles), file,
                  some_names(names));
    if (const Index cells = cells_of(item); !has_room_for(cells))
      throw Error("cannot append rows of {} to {}, whose rows have {}", counted(cells, "cell"),
                  file, least_width);
  }
};

/// The part of a file that shows its columns, whatever rows other programs add or remove.
struct Heading {
  Index size;
  bool has_names;
  char newline;
  char delimiter;

  /// Without names, the delimiters of the first row stand for them.
  std::string of(const File& file) const {
    std::string first_row = has_names ? "" : file.bytes_at(size, mebibyte);
    first_row = first_row.substr(0, first_row.find(newline));
    std::erase_if(first_row, [this](char byte) { return byte != delimiter && byte != '\r'; });
    return file.bytes_at(0, size) + first_row;
  }
};

RowStyle style_of(const csv::ParsedPtr& parsed, const File& file, char usual_delimiter) {
  const csv::FileLayout& old = parsed->layout();
  const bool shows_delimiter =
      old.width > 1 || (old.dialect.delimiter != ',' && old.dialect.delimiter != csv::no_delimiter);
  RowStyle style{shows_delimiter ? old.dialect.delimiter : usual_delimiter,
                 csv::DecimalMarks(parsed).for_new_rows(),
                 {old.dialect.newline}};
  if (file.bytes_at(0, 256 * kibibyte).find("\r\n") != std::string::npos) style.line_end = "\r\n";
  for (Index column = 0; column < old.width; ++column) {
    if (!parsed->columns()[column].has_text()) continue;
    style.date_spellings.resize(column);
    style.date_spellings.push_back(csv::find_dates(parsed, column, "", file.name()).spelling);
  }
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

  Columns columns{name, column_names(old, item), old.least_width, old.width};
  while (!columns.names.empty() && columns.names.back().empty()) columns.names.pop_back();
  columns.require_fit(item);
  if (parsed->rows() > 0 && csv::examine_last_row(*parsed).is_total) {
    throw Error("cannot append to {}: line {} is the total of the rows above it", name,
                parsed->last_row().line)
        .hint("remove that line first, or it would be read as a row");
  }

  const RowStyle style = style_of(parsed, *original, delimiter);
  const auto is_style_stale = std::make_shared<bool>();
  const auto encode = [=, format = options.element_format, takes_utf8 = is_all_utf8(*original)](
                          const Item& rows, const EmitBytes& emit) {
    const auto checked = [&](std::string_view bytes) {
      if (!takes_utf8 && !std::ranges::all_of(bytes, isascii))
        throw Error("cannot append text beyond ASCII to {}: it is not in UTF-8", columns.file)
            .hint("load it with encoding=, and save it again");
      emit(bytes);
    };
    *is_style_stale = write_rows(rows, columns.cells_of(rows), style, format, checked);
  };
  copy_content(replacement, old.dialect, style.line_end);
  encode(item, writing_to(replacement.draft(), replacement.draft()->size()));
  const auto fits = [=](const Item& rows) {
    columns.require_fit(rows);
    return !*is_style_stale;
  };
  const Heading heading{old.body.offset, !old.names.empty(), old.dialect.newline, style.delimiter};
  return {fits, encode,
          [heading, before = heading.of(*replacement.draft()), dialect = old.dialect,
           line_end = style.line_end](const Replacement& next, Index /*bytes*/) {
            if (heading.of(*next.original()) != before) return false;
            copy_content(next, dialect, line_end);
            return true;
          }};
}

}  // namespace

std::optional<Appender> append_to_csv(const Replacement& replacement, const Item& item,
                                      const StoreOptions& options) {
  return append_to_file(replacement, item, options, ',');
}

std::optional<Appender> append_to_tsv(const Replacement& replacement, const Item& item,
                                      const StoreOptions& options) {
  return append_to_file(replacement, item, options, '\t');
}

}  // namespace ndc::io
