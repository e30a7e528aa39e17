#include "io/formats/csv/records.h"

#include <algorithm>

namespace ndc::io::csv {
namespace {

constexpr auto npos = std::string_view::npos;

Index count_of(char byte, std::string_view text) {
  // A count of one byte keeps every lane of a vector busy.
  constexpr std::size_t stretch = 192;
  Index count = 0;
  for (; text.size() >= stretch; text.remove_prefix(stretch)) {
    std::uint8_t found = 0;
    for (std::size_t at = 0; at < stretch; ++at)
      found += static_cast<std::uint8_t>(text[at] == byte);
    count += found;
  }
  return count + std::ranges::count(text, byte);
}

/// The quote that closes a field whose text begins at `at`.
std::size_t closing_quote(std::string_view text, std::size_t at) {
  while ((at = text.find('"', at)) != npos && text.substr(at).starts_with("\"\"")) at += 2;
  return at;
}

}  // namespace

bool resembles_formula(std::string_view text) {
  const auto first = text.find_first_not_of('\'');
  return first != npos && std::string_view("=+-@\t\r").find(text[first]) != npos;
}

bool is_spreadsheet_error(std::string_view line) {
  const auto end = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0", 1);
  return line.starts_with("#N/A") ||
         (end != npos && end > 3 && (line[end] == '!' || line[end] == '?'));
}

std::string Field::text() const {
  std::string result;
  for (std::size_t at = raw.starts_with('\'') && resembles_formula(raw) ? 1 : 0; at < raw.size();
       ++at) {
    result += raw[at];
    if (is_quoted && raw[at] == '"') ++at;
  }
  return result;
}

Index Record::filled_width() const {
  const auto is_filled = [](const Field& field) { return !field.raw.empty(); };
  return fields.rend() - std::find_if(fields.rbegin(), fields.rend(), is_filled);
}

Record Comment::as_record(char delimiter) const {
  const Dialect dialect{.delimiter = delimiter, .has_comments = false};
  Record record;
  if (!RecordReader(text, line, dialect).next(record)) record.fields.clear();
  return record;
}

bool RecordReader::is_blank(char byte) const {
  return static_cast<unsigned char>(byte) <= ' ' &&
         (byte == ' ' || (byte == '\r' && dialect_.newline != '\r') ||
          (byte == '\t' && dialect_.delimiter != '\t'));
}

std::string_view RecordReader::trimmed(std::string_view text) const {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

bool RecordReader::is_ignored(std::string_view line) {
  // DOS ends a file with Ctrl-Z.
  if (line == "\x1a") return true;
  if (std::binary_search(dialect_.skipped_lines.begin(), dialect_.skipped_lines.end(), line_))
    return true;
  if (line.empty()) {
    if (first_empty_line_ == 0 && dialect_.skips_blank_lines) first_empty_line_ = line_;
    return dialect_.skips_blank_lines;
  }
  const bool is_column_name =
      dialect_.delimiter != ' ' && line.size() > 1 && line[1] == dialect_.delimiter;
  if (!dialect_.has_comments || line.front() != '#' || is_column_name || is_spreadsheet_error(line))
    return false;
  comments_.push_back({line, line_});
  return true;
}

[[gnu::flatten]] void RecordReader::split_plain(std::string_view line, Record& record) const {
  const bool by_blanks = dialect_.delimiter == ' ';
  while (true) {
    const auto end = by_blanks ? line.find_first_of(" \t") : line.find(dialect_.delimiter);
    // Build the Field in place: building and then copying it stalls the processor.
    record.fields.emplace_back().raw = trimmed(line.substr(0, end));
    if (end == npos) return;
    line = by_blanks ? trimmed(line.substr(end)) : line.substr(end + 1);
    if (by_blanks && dialect_.has_comments && line.starts_with('#') && !is_spreadsheet_error(line))
      return;
  }
}

std::optional<std::size_t> RecordReader::split_quoted(Record& record) const {
  const bool by_blanks = dialect_.delimiter == ' ';
  const auto ends_record = [&](std::size_t at) {
    return at == text_.size() || text_[at] == dialect_.newline;
  };
  const auto ends_field = [&](std::size_t at) {
    return ends_record(at) || (by_blanks ? is_blank(text_[at]) : text_[at] == dialect_.delimiter);
  };
  for (std::size_t at = offset_;; ++at) {
    while (!ends_record(at) && is_blank(text_[at])) ++at;
    if (by_blanks && ends_record(at)) return at;
    const std::size_t start = at;
    const bool is_quoted = !ends_record(at) && text_[at] == '"';
    if (is_quoted && (at = closing_quote(text_, at + 1)) == npos) return std::nullopt;
    const std::size_t quote = at;
    while (!ends_field(at)) ++at;
    // With more after its closing quote, a field is taken as it stands.
    const std::string_view whole = trimmed(text_.substr(start, at - start));
    const bool is_enclosed = is_quoted && start + whole.size() == quote + 1;
    if (is_quoted && !is_enclosed && whole.find(dialect_.newline) != npos)
      record.has_stray_quote = true;
    record.fields.push_back({is_enclosed ? whole.substr(1, whole.size() - 2) : whole, is_enclosed});
    if (ends_record(at)) return at;
  }
}

bool RecordReader::next(Record& record) {
  while (offset_ < text_.size()) {
    std::size_t end = std::min(text_.find(dialect_.newline, offset_), text_.size());
    std::string_view line = trimmed(text_.substr(offset_, end - offset_));
    const bool has_quotes = dialect_.has_quotes && line.find('"') != npos;
    for (const std::string& mark : dialect_.comment_marks)
      line = trimmed(line.substr(0, line.find(mark)));
    const bool is_record = !is_ignored(line);
    record.fields.clear();
    record.line = line_;
    record.offset = offset_;
    record.has_stray_quote = false;
    if (is_record && !has_quotes) {
      split_plain(line, record);
    } else if (is_record) {
      const std::optional<std::size_t> closed = split_quoted(record);
      if (!closed) return false;
      end = *closed;
      line_ += count_of(dialect_.newline, text_.substr(offset_, end - offset_));
    }
    offset_ = std::min(end + 1, text_.size());
    ++line_;
    if (is_record) return true;
  }
  return false;
}

Error line_too_long(const File& file, Index line) {
  return Error("{}: line {} is longer than {}, which is the limit", file.name(), line,
               byte_size_text(longest_line));
}

std::string next_records(const File& file, Position& from, Index wanted, const Dialect& dialect) {
  constexpr Index most = longest_line + 2;
  for (;; wanted = std::min(4 * wanted, most)) {
    std::string text = file.bytes_at(from.offset, wanted);
    file.require_unchanged();
    const bool is_last = std::ssize(text) < wanted;
    if (!is_last) text.resize(text.rfind(dialect.newline) + 1);
    bool is_open = false;
    if (text.find('"') != npos) {
      RecordReader reader(text, from.line, dialect);
      for (Record record; reader.next(record);) continue;
      is_open = reader.offset() < text.size();
      text.resize(reader.offset());
    }
    if (text.empty() && is_open && (is_last || wanted == most))
      throw Error("{}: line {} opens a quote that is never closed", file.name(), from.line);
    if (text.empty() && wanted == most) throw line_too_long(file, from.line);
    if (text.empty() && !is_last) continue;
    from.offset += std::ssize(text);
    from.line += count_of(dialect.newline, text);
    return text;
  }
}

}  // namespace ndc::io::csv
