#include "io/formats/csv/file_layout.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/base/warnings.h"
#include "io/codecs/recode.h"
#include "io/formats/csv/cell_value.h"
#include "io/formats/csv/delimiter.h"
#include "io/formats/csv/header.h"
#include "io/store/byte_stream.h"

namespace ndc::io::csv {
namespace {

constexpr Index step_bytes = 256 * kibibyte;

FilePtr as_utf8(const File& file, const std::string& encoding) {
  Recoder recoder(encoding, "UTF-8");
  return spool(file.name(), [&](const EmitBytes& append) {
    for (Index done = 0; done < file.size();) {
      const std::string piece = file.bytes_at(done, step_bytes);
      std::string_view rest = piece;
      append(recoder.convert_some(rest));
      if (rest.size() == piece.size())
        throw Error("{} is not valid {} at byte {}", file.name(), encoding, done);
      done += std::ssize(piece) - std::ssize(rest);
    }
  });
}

void skip_lines(const File& file, Position& from, Index count, char newline) {
  for (const Index wanted = from.line + count; from.line < wanted && from.offset < file.size();) {
    const std::string text = file.bytes_at(from.offset, step_bytes);
    std::size_t done = 0;
    for (; done < text.size() && from.line < wanted; ++done)
      from.line += text[done] == newline ? 1 : 0;
    from.offset += static_cast<Index>(done);
  }
}

/// Whole lines from the start: a good many, unless they are very long.
std::string sample_of(const File& file, const Position& from, char newline) {
  std::string text;
  for (Index wanted = step_bytes;; wanted *= 4) {
    text = file.bytes_at(from.offset, std::min(wanted, longest_line + 2));
    if (from.offset + std::ssize(text) == file.size()) break;
    text.resize(text.rfind(newline) + 1);
    const bool has_records = first_records(text, 1, {' ', newline}).size() >= 3;
    if (has_records || wanted > longest_line) break;
  }
  if (text.empty() && from.offset < file.size()) throw line_too_long(file, from.line);
  return text;
}

/// Those that are not empty are distinct.
std::vector<std::string> column_names(const Record& header, const FileLayout& layout) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  std::map<std::string, Index> copies;
  for (Index column = 0; column < layout.width; ++column) {
    std::string given = column < header.width() ? header.fields[column].text() : "";
    if (!is_utf8(given)) {
      warn(
          Error("{}: the header on line {} is not UTF-8", layout.file->name(), header.line)
              .hint("name its encoding, as in load('{}', encoding='cp1252')", layout.file->name()));
    }
    std::string name = given;
    while (!given.empty() && !taken.insert(name).second)
      name = formatted("{}.{}", given, ++copies[given]);
    names.push_back(std::move(name));
  }
  return names;
}

/// A line break between quotes may be of another kind than those that end lines.
char newline_of(std::string_view start) {
  bool is_quoted = false;
  for (const char byte : start) {
    is_quoted = is_quoted != (byte == '"');
    if (byte == '\n' && !is_quoted) return '\n';
  }
  const bool has_returns = start.find('\r') != start.npos && start.find("\r\n") == start.npos;
  return has_returns ? '\r' : '\n';
}

char detect_delimiter(std::string_view sample, const FileLayout& layout,
                      const TextFileOptions& options) {
  Dialect dialect = layout.dialect;
  dialect.delimiter = likeliest_delimiter(sample, layout.body.line, dialect);
  const auto [delimiter, ambiguous] = guess_columns(sample, layout.body.line, dialect);
  if (!ambiguous) return delimiter;
  if (options.decimal) return no_delimiter;
  const std::string& name = layout.file->name();
  throw Error("{}: line {} ({}) could be several numbers, or one", name, ambiguous->line,
              ambiguous->fields[0].raw)
      .hint(
          "for several, write load('{0}', delimiter='{1}'); for one, name its decimal mark: "
          "load('{0}', decimal=',') or decimal='.'",
          name, delimiter);
}

/// Finds the header, and what lies between the start of the sample and the rows.
void find_body(FileLayout& layout, const TextFileOptions& options, std::string_view sample,
               std::span<const Record> records) {
  const Dialect& dialect = layout.dialect;
  const auto comments_above = [&](const Record& record) {
    RecordReader reader(sample.substr(0, record.offset), layout.body.line, dialect);
    for (Record title; reader.next(title);) continue;
    return reader.comments();
  };
  std::vector<Comment> comments = comments_above(records[0]);
  FirstRecord first{records.data(), false};
  if (!comments.empty() && is_commented_header({layout, options, records}, comments.back())) {
    layout.names = column_names(comments.back().as_record(dialect.delimiter), layout);
    comments.clear();
  } else {
    first = first_after_title({layout, options, records});
    comments = comments_above(*first.record);
    if (first.is_header) layout.names = column_names(*first.record, layout);
    layout.has_bare_names =
        first.is_header && std::ranges::any_of(first.record->fields, [](const Field& name) {
          return !name.is_quoted && !name.raw.empty();
        });
  }

  layout.starts_with_number.resize(layout.width);
  const Record* const row = first.record + (first.is_header ? 1 : 0);
  if (row != records.data() + records.size()) {
    for (Index column = 0; column < std::min(row->width(), layout.width); ++column)
      layout.starts_with_number[column] = CellValue::of(row->fields[column], {}).is_number();
  }
  // Where all is text, the line that was taken for the header may be a row below the real one.
  if (!first.is_header || std::ranges::count(layout.starts_with_number, true) == 0) {
    const auto found = std::ranges::find_if(comments, [&](const Comment& comment) {
      const bool is_prose = layout.width == 1 && comment.text.starts_with("# ");
      const bool is_numbered = comment.text.find_first_of("0123456789") == 1;
      return is_numbered ? layout.could_be_row(comment)
                         : !is_prose && layout.is_like_first_row(comment);
    });
    if (found != comments.end()) layout.first_comment_like_row = found->line;
  }

  RecordReader reader(sample.substr(first.record->offset), first.record->line, dialect);
  if (Record header; first.is_header) reader.next(header);
  layout.body = {layout.body.offset + static_cast<Index>(first.record->offset + reader.offset()),
                 reader.line()};
}

/// The offset after so many rows, or that of the end of the file.
Index end_of_rows(const FileLayout& layout, Index rows) {
  for (Position next = layout.body; next.offset < layout.end;) {
    const Position start = next;
    const std::string text = next_records(*layout.file, next, step_bytes, layout.dialect);
    RecordReader reader(text, start.line, layout.dialect);
    for (Record record; reader.next(record);) {
      if (rows-- == 0) return start.offset + static_cast<Index>(record.offset);
    }
  }
  return layout.end;
}

}  // namespace

bool has_utf16_mark(const File& file) {
  return file.has_at(0, "\xFF\xFE") || file.has_at(0, "\xFE\xFF");
}

FileLayout FileLayout::of(const FilePtr& file, const TextFileOptions& options,
                          const IoScheduler& scheduler) {
  FileLayout layout{
      .file = file, .scheduler = &scheduler, .decimal = options.decimal, .plain = options.plain};
  layout.is_recoded = has_utf16_mark(*file) || !options.encoding.empty();
  if (layout.is_recoded)
    layout.file = as_utf8(*file, options.encoding.empty() ? "UTF-16" : options.encoding);
  const File& text_file = *layout.file;
  Dialect& dialect = layout.dialect;
  Position& body = layout.body;
  dialect.has_comments = options.comments.value_or(true);
  dialect.skips_blank_lines = options.skip_blank_lines.value_or(true);
  if (options.plain) {
    dialect.has_quotes = options.plain->has_quotes;
    dialect.comment_marks = options.plain->comment_marks;
  }
  layout.end = text_file.size();
  for (const Index line : options.skipped_lines) dialect.skipped_lines.push_back(line + 1);
  std::sort(dialect.skipped_lines.begin(), dialect.skipped_lines.end());

  if (text_file.has_at(0, byte_order_mark)) body.offset = std::ssize(byte_order_mark);
  const std::string start = text_file.bytes_at(body.offset, step_bytes);
  dialect.newline = newline_of(start);
  // Excel's way of naming the delimiter.
  const bool names_delimiter = start.starts_with("sep=") && start.find_first_of("\r\n") == 5;
  skip_lines(text_file, body, std::max<Index>(options.skipped_first, names_delimiter ? 1 : 0),
             dialect.newline);

  const std::string sample = sample_of(text_file, body, dialect.newline);
  dialect.delimiter = options.delimiter ? *options.delimiter
                      : names_delimiter ? start[4]
                                        : detect_delimiter(sample, layout, options);
  const std::vector<Record> records = first_records(sample, body.line, dialect);
  if (options.plain) {
    layout.width = layout.least_width = records.empty() ? 1 : records[0].width();
    layout.starts_with_number.resize(layout.width);
    if (options.plain->most_rows) layout.end = end_of_rows(layout, *options.plain->most_rows);
    return layout;
  }
  if (records.empty()) {
    next_records(text_file, body, step_bytes, dialect);  // Throws if a quote is the cause.
    Error error("{} holds no data", file->name());
    if (dialect.has_comments && sample.find('#') != std::string::npos)
      error.hint("if lines that begin with # are rows, write load('{}', comments=False)",
                 file->name());
    throw Error(std::move(error));
  }
  layout.width = usual_width(records);
  for (const Record& record : records) {
    if (record.width() == layout.width)
      layout.least_width = std::max(layout.least_width, record.filled_width());
  }

  find_body(layout, options, sample, records);
  return layout;
}

bool FileLayout::is_like_first_row(const Comment& comment) const {
  const Record record = comment.as_record(dialect.delimiter);
  for (Index column = 0; column < std::min(record.width(), width); ++column) {
    if (starts_with_number[column] &&
        CellValue::of(record.fields[column], {}).kind == CellValue::text)
      return false;
  }
  return fits(record);
}

bool FileLayout::could_be_row(const Comment& comment) const {
  if (is_like_first_row(comment)) return true;
  const bool is_prose =
      width == 1 ? comment.text.find(' ') != std::string::npos : comment.text.starts_with("# ");
  return !is_prose && comment.text != "#" && dialect.delimiter != ' ' &&
         fits(comment.as_record(dialect.delimiter));
}

Error FileLayout::ragged(const Record& record) const {
  const std::string& name = file->name();
  if (record.has_stray_quote) {
    return Error("{}: line {} opens a quote that ends inside a cell of a later line", name,
                 record.line)
        .hint("a cell with a quote in it needs quotes around it, and its own doubled");
  }
  return Error("{}: line {} has {}, and other lines have {}", name, record.line,
               counted(record.width(), "cell"), width)
      .hint(
          "mend the line, or say how to read the file: load('{}', delimiter=, skiprows=, header=)",
          name);
}

}  // namespace ndc::io::csv
