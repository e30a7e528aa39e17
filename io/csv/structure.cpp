#include "io/csv/structure.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/core/warnings.h"
#include "io/csv/delimiter.h"
#include "io/csv/header.h"
#include "io/item.h"
#include "io/recode.h"

namespace ndc::csv {
namespace {

constexpr Index step_bytes = 256 * kibibyte;

FilePtr as_utf8(const File& file, const std::string& encoding) {
  Recoder recoder(encoding, "UTF-8");
  const FilePtr spill = File::create_spill();
  const EmitBytes append = writing_to(spill, 0);
  for (Index done = 0; done < file.size();) {
    const std::string piece = file.bytes_at(done, step_bytes);
    std::string_view rest = piece;
    append(recoder.convert_some(rest));
    if (rest.size() == piece.size())
      throw Error("{} is not valid {} at byte {}", file.name(), encoding, done);
    done += std::ssize(piece) - std::ssize(rest);
  }
  return File::duplicate(spill->descriptor(), file.name());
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
std::vector<std::string> column_names(const Record& header, const Structure& structure) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  std::map<std::string, Index> copies;
  for (Index column = 0; column < structure.width; ++column) {
    std::string given = column < header.width() ? header.fields[column].text() : "";
    if (!is_utf8(given)) {
      warn(Error("{}: the header on line {} is not UTF-8", structure.file->name(), header.line)
               .hint("name its encoding, as in load('{}', encoding='cp1252')",
                     structure.file->name()));
    }
    std::string name = given;
    while (!given.empty() && !taken.insert(name).second)
      name = formatted("{}.{}", given, ++copies[given]);
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace

bool has_utf16_mark(const File& file) {
  return file.has_at(0, "\xFF\xFE") || file.has_at(0, "\xFE\xFF");
}

Structure Structure::of(const FilePtr& file, const TextFileOptions& options) {
  Structure structure{.file = file, .decimal = options.decimal};
  structure.is_recoded = has_utf16_mark(*file) || !options.encoding.empty();
  if (structure.is_recoded)
    structure.file = as_utf8(*file, options.encoding.empty() ? "UTF-16" : options.encoding);
  const File& text_file = *structure.file;
  Dialect& dialect = structure.dialect;
  Position& body = structure.body;
  dialect.has_comments = options.comments.value_or(true);
  for (const Index line : options.skipped_lines) dialect.skipped_lines.push_back(line + 1);
  std::sort(dialect.skipped_lines.begin(), dialect.skipped_lines.end());

  if (text_file.has_at(0, byte_order_mark)) body.offset = std::ssize(byte_order_mark);
  const std::string start = text_file.bytes_at(body.offset, step_bytes);
  if (start.find('\n') == std::string::npos && start.find('\r') != std::string::npos)
    dialect.newline = '\r';
  // Excel's way of naming the delimiter.
  const bool names_delimiter = start.starts_with("sep=") && start.find_first_of("\r\n") == 5;
  skip_lines(text_file, body, std::max<Index>(options.skipped_first, names_delimiter ? 1 : 0),
             dialect.newline);

  const std::string sample = sample_of(text_file, body, dialect.newline);
  dialect.delimiter = options.delimiter ? *options.delimiter
                      : names_delimiter ? start[4]
                                        : likeliest_delimiter(sample, body.line, dialect);
  const std::vector<Record> records = first_records(sample, body.line, dialect);
  if (records.empty()) {
    next_records(text_file, body, step_bytes, dialect);  // Throws if a quote is the cause.
    throw Error("{} holds no data", file->name());
  }
  structure.width = usual_width(records);
  for (const Record& record : records) {
    if (record.width() == structure.width)
      structure.least_width = std::max(structure.least_width, record.filled_width());
  }

  const auto [first, is_header] = first_after_title(structure, options, records);
  if (is_header) structure.names = column_names(*first, structure);
  RecordReader reader(std::string_view(sample).substr(first->offset), first->line, dialect);
  if (Record header; is_header) reader.next(header);
  body = {body.offset + static_cast<Index>(first->offset + reader.offset()), reader.line()};
  return structure;
}

Error Structure::ragged(const Record& record) const {
  const std::string& name = file->name();
  return Error("{}: line {} has {}, and other lines have {}", name, record.line,
               counted(record.width(), "cell"), width)
      .hint(
          "mend the line, or say how to read the file: load('{}', delimiter=, skiprows=, header=)",
          name);
}

}  // namespace ndc::csv
