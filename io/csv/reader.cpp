#include <algorithm>
#include <set>

#include "engine/core/warnings.h"
#include "io/csv/csv.h"
#include "io/csv/parsed_file.h"

namespace ndc {
namespace csv {
namespace {

using ParsedPtr = std::shared_ptr<const ParsedFile>;

Census census_of_numbers(const ParsedFile& parsed, const Interval& columns) {
  Census all;
  for (Index column = columns.start; column < columns.start + columns.count; ++column) {
    if (!parsed.columns()[column].text) all.add(parsed.columns()[column]);
  }
  return all;
}

/// Throws unless it is clear what the commas and points in these columns mean.
void check_decimal_marks(const Structure& structure, const Census& own, const Census& whole_file) {
  const bool is_concerned = own.comma || (own.point && structure.dialect.delimiter != ',');
  if (structure.decimal || !is_concerned) return;
  const std::string& name = structure.file->name();
  if (!whole_file.comma) {
    if (structure.dialect.delimiter != ';' || whole_file.has_sure_point ||
        !own.has(Reading::natural))
      return;
    return warn(
        Error(
            "{}: the point in {} on line {} is read as a decimal point, but may set off thousands",
            name, own.point->text, own.point->line)
            .hint("if it is a decimal point, write load('{}', decimal='.')", name));
  }
  const Census::Cell& comma = *whole_file.comma;
  const std::string advice = formatted(
      "name the decimal mark, as in load('{}', decimal=','); ndc does not read thousands "
      "separators",
      name);
  if (whole_file.point) {
    throw Error("{}: line {} has a decimal comma ({}), and line {} a decimal point ({})", name,
                comma.line, comma.text, whole_file.point->line, whole_file.point->text)
        .hint("{}", advice);
  }
  // Spreadsheets write semicolons exactly where the comma is the decimal mark.
  if (whole_file.has_sure_comma || structure.dialect.delimiter == ';') return;
  throw Error("{}: in {} on line {}, the comma could set off decimals or thousands", name,
              comma.text, comma.line)
      .hint("{}", advice);
}

/// One column as a 1-D array, or several as a 2-D one.
SourcePtr open_numbers(const ParsedPtr& parsed, const Interval& columns, int ndim,
                       const Census& whole_file, const std::string& address) {
  const Census census = census_of_numbers(*parsed, columns);
  ArrayType type{census.dtype(), {parsed->rows(), columns.count}};
  type.shape.resize(ndim);
  const auto read = [parsed, columns, dtype = type.dtype](const Region& region, std::byte* out) {
    parsed->read(region[0], region.size() == 1 ? columns : region[1], dtype, out);
  };
  const auto check = [parsed, census, whole_file, dtype = type.dtype] {
    const std::string& name = parsed->structure().file->name();
    check_decimal_marks(parsed->structure(), census, whole_file);
    if (dtype != DType::float64 || !census.rounded) return;
    warn(Error("{}: the integer {} on line {} is rounded to float64", name, census.rounded->text,
               census.rounded->line)
             .hint("an array has one dtype; a column of a table stays exact if all its cells are "
                   "integers of up to 64 bits"));
  };
  return checked_on_first_read(function_source(type, Layout::dense(type, c_order(ndim)),
                                               {.fixed = parsed->scratch_bytes()}, address, read),
                               check);
}

TextPtr open_text(const ParsedPtr& parsed, Index column, const std::string& address) {
  const Census& census = parsed->columns()[column];
  const std::string why = formatted("line {} has '{}'", census.text->line, census.text->text);
  const bool has_numbers =
      census.has(Reading::natural) || census.has(Reading::negative) || census.has(Reading::real);
  const auto read = [=](Index first, Index count) {
    if (has_numbers) warn(Error("{} has numbers, but is read as text: {}", address, why));
    return parsed->read_text(column, first, count);
  };
  return shared({.address = address, .shape = {parsed->rows()}, .read = read, .why_text = why});
}

Member open_table(const ParsedPtr& parsed, Index width, const Census& whole_file) {
  std::vector<std::string> names = parsed->structure().names;
  names.resize(width);
  const std::string& file = parsed->structure().file->name();
  Listing table{file, {}, Shape{parsed->rows()}};
  const std::set<std::string_view> taken(names.begin(), names.end());
  bool has_text = false;
  for (Index column = 0; column < width; ++column) {
    std::string name = names[column];
    if (name.empty()) name = formatted("f{}", column);  // As NumPy names them.
    while (names[column].empty() && taken.contains(name)) name += '_';
    const bool is_text = static_cast<bool>(parsed->columns()[column].text);
    has_text = has_text || is_text;
    table.members.emplace_back(name, [=, address = formatted("{}:{}", file, name)]() -> Member {
      if (is_text) return open_text(parsed, column, address);
      return open_numbers(parsed, {column, 1}, 1, whole_file, address);
    });
  }
  if (!has_text) table.matrix = open_numbers(parsed, {0, width}, 2, whole_file, file);
  return listed_group(std::move(table));
}

}  // namespace
}  // namespace csv

bool is_csv(const File& file) {
  return csv::has_utf16_mark(file) ||
         file.bytes_at(0, 4 * kibibyte).find('\0') == std::string::npos;
}

Member open_csv(const FilePtr& file, const ReadOptions& options) {
  const auto parsed =
      std::make_shared<const csv::ParsedFile>(csv::Structure::of(file, options.text));
  if (const Index line = parsed->first_blank_line(); line > 0) {
    warn(Error("{}: line {} has only empty cells, and is read as a row of NaN", file->name(), line)
             .hint("to leave it out, write load('{}', skiprows=[{}])", file->name(), line - 1));
  }
  if (const Index line = parsed->first_comment_like_row(); line > 0 && !options.text.comments) {
    warn(Error("{}: line {} is passed over as a comment, but has the cells of a row", file->name(),
               line)
             .hint("say which it is: load('{}', comments=False), or comments=True", file->name()));
  }
  // A delimiter at the end of each line does not make a column.
  const std::vector<std::string>& names = parsed->structure().names;
  Index width = parsed->structure().width;
  while (width > 1 && !parsed->columns()[width - 1].has_content &&
         (names.empty() || names[width - 1].empty()))
    --width;

  const csv::Census whole_file = csv::census_of_numbers(*parsed, {0, width});
  const auto is_text = [](const csv::Census& column) { return static_cast<bool>(column.text); };
  if (!names.empty() || std::any_of(parsed->columns().begin(), parsed->columns().end(), is_text))
    return csv::open_table(parsed, width, whole_file);
  return csv::open_numbers(parsed, {0, width}, width == 1 ? 1 : 2, whole_file, file->name());
}

}  // namespace ndc
