#include <algorithm>

#include "io/csv/csv.h"
#include "io/csv/parsed_file.h"
#include "io/replacement.h"

namespace ndc {
namespace {

struct Style {
  char delimiter;
  char decimal = '.';
  std::string line_end = "\n";
  bool writes_header = true;
};

class RowWriter {
 public:
  RowWriter(Style style, const EmitBytes& emit) : style_(std::move(style)), emit_(emit) {}

  void add_number(std::string text) {
    std::replace(text.begin(), text.end(), '.', style_.decimal);
    add(text, text.find(style_.delimiter) != std::string::npos);
  }

  void add_text(const std::string& text) {
    // Without the apostrophe, a spreadsheet would run it as a formula.
    const std::string safe = csv::resembles_formula(text) ? "'" + text : text;
    const bool is_plain =
        csv::Reading::of({safe}, {}).kind == csv::Reading::text && safe.front() != '#' &&
        safe.front() != ' ' && safe.back() != ' ' &&
        safe.find_first_of(std::string(",;|\t\"\r\n") + style_.delimiter) == std::string::npos;
    add(safe, !is_plain);
  }

  void add_row(const Row& row) {
    for (const Cell& cell : row) cell.is_number ? add_number(cell.text) : add_text(cell.text);
    end_row();
  }

  void end_row() {
    pending_ += style_.line_end;
    starts_row_ = true;
    if (std::ssize(pending_) >= 256 * kibibyte) flush();
  }

  void flush() { emit_(std::exchange(pending_, {})); }

 private:
  void add(const std::string& text, bool quotes) {
    if (!std::exchange(starts_row_, false)) pending_ += style_.delimiter;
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
  bool starts_row_ = true;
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

void write_rows(const Item& item, Index cells, const Style& style, const ElementFormat& format,
                const EmitBytes& emit) {
  RowWriter writer(style, emit);
  if (item.records) {
    const CellGrid grid(*item.records);
    if (style.writes_header && !grid.titles().empty()) writer.add_row(grid.titles());
    grid.for_each_row(format, [&](const Row& row) { writer.add_row(row); });
    return writer.flush();
  }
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

/// Copies the file as it is, and returns the style in which its rows go on.
Style continue_file(const Replacement& replacement, const Item& item, Index& cells,
                    char usual_delimiter) {
  const FilePtr& original = replacement.original();
  const std::string& name = original->name();
  if (!format_by_content(*original).is_text)
    throw Error("cannot append to {}: it is not a text file", name);
  const csv::ParsedFile parsed(csv::Structure::of(original, {}));
  const csv::Structure& old = parsed.structure();
  if (old.is_recoded) throw Error("cannot append to {}: it is not in UTF-8", name);

  std::vector<std::string> titles;
  if (item.records) {
    for (const Cell& title : Row(CellGrid(*item.records).titles())) titles.push_back(title.text);
  }
  std::vector<std::string> names = old.names;
  while (!names.empty() && names.back().empty()) names.pop_back();
  if (!names.empty() && !titles.empty() && titles != names)
    throw Error("cannot append the columns {} to {}, which has {}", some_names(titles), name,
                some_names(names));
  const auto fits = [&](Index count) { return count >= old.least_width && count <= old.width; };
  if (item.numbers && item.shape().size() == 1 && !fits(1)) cells = item.shape()[0];
  if (!fits(cells))
    throw Error("cannot append rows of {} to {}, whose rows have {}", counted(cells, "cell"), name,
                old.least_width);

  const auto has_commas = [](const csv::Census& column) { return !column.text && column.comma; };
  Style style{
      old.width > 1 || old.dialect.delimiter != ',' ? old.dialect.delimiter : usual_delimiter,
      std::any_of(parsed.columns().begin(), parsed.columns().end(), has_commas) ? ',' : '.',
      {old.dialect.newline},
      false};
  if (original->bytes_at(0, 256 * kibibyte).find("\r\n") != std::string::npos)
    style.line_end = "\r\n";
  replacement.copy_original();
  if (!original->has_at(original->size() - 1, {&old.dialect.newline, 1}))
    writing_to(replacement.draft(), original->size())(style.line_end);
  return style;
}

void write_file(const Replacement& replacement, const Item& item, const StoreOptions& options,
                char delimiter) {
  require_two_axes(item);
  Index cells = cells_in_row(item);
  const bool extends = options.append && replacement.replaces_content();
  const Style style =
      extends ? continue_file(replacement, item, cells, delimiter) : Style{delimiter};
  write_rows(item, cells, style, options.element_format,
             writing_to(replacement.draft(), replacement.draft()->size()));
}

}  // namespace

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
  write_rows(item, cells_in_row(item), {','}, format, emit);
}

}  // namespace ndc
