#include <algorithm>
#include <mutex>
#include <set>

#include "engine/base/warnings.h"

#include "io/formats/csv/csv.h"
#include "io/formats/csv/dates.h"
#include "io/formats/csv/decimal_marks.h"
#include "io/formats/csv/total_row.h"

namespace ndc::io {
namespace csv {
namespace {

/// A column of nothing but `""` or `"NA"` is text, where quotes are not put around everything.
bool is_text_column(const ParsedFile& parsed, Index column) {
  const ColumnSummary& summary = parsed.columns()[column];
  return summary.text || (summary.kinds == 1U << CellValue::missing && summary.bare_kinds == 0 &&
                          parsed.first_blank_line() == 0 && parsed.layout().has_bare_names);
}

/// One column as a 1-D array, or several as a 2-D one.
SourcePtr open_numbers(const ParsedPtr& parsed, const Interval& columns, int ndim,
                       const DecimalMarks& marks, const std::string& address) {
  ColumnSummary summary;
  for (Index place = 0; place < columns.count; ++place)
    summary.add(parsed->columns()[columns.start + place]);
  ArrayType type{summary.dtype(), {parsed->rows(), columns.count}};
  type.shape.resize(ndim);
  const auto read = [parsed, columns, dtype = type.dtype](const Region& region, std::byte* out) {
    parsed->read(region[0], region.size() == 1 ? columns : region[1], dtype, out);
  };
  SourcePtr numbers = function_source(type, Layout::dense(type, c_order(ndim)),
                                      {.fixed = parsed->scratch_bytes()}, address, read);
  if (summary.marks == 0 && !summary.rounded) return numbers;
  const auto check = [parsed, columns, summary, marks, address, dtype = type.dtype] {
    const std::string& name = parsed->layout().file->name();
    for (Index place = 0; place < columns.count; ++place) marks.check(columns.start + place);
    if (summary.has(CellValue::Mark::zero_padded) && !parsed->layout().plain)
      warn(Error("{} is read as numbers, without their leading zeros", address)
               .hint("a code such as \"01234\" stays text if it is in quotes"));
    if (dtype != DType::float64 || !summary.rounded) return;
    warn(Error("{}: the integer {} on line {} is rounded to float64", name, summary.rounded->text,
               summary.rounded->line)
             .hint("an array has one dtype; a column of a table stays exact if all its cells are "
                   "integers of up to 64 bits"));
  };
  return checked_on_first_read(numbers, check);
}

/// A column of dates, or else of text. `format` is the one that the user gave, if it begins so.
Member open_words(const ParsedPtr& parsed, Index column, const std::string& address, bool is_raw,
                  const std::string& format) {
  const DateColumn found = is_raw ? DateColumn() : find_dates(parsed, column, format, address);
  if (found.dates) return found.dates;
  const ColumnSummary& summary = parsed->columns()[column];
  const std::string why =
      !found.why_not.empty() ? found.why_not
      : summary.text         ? formatted("line {} has '{}'", summary.text->line, summary.text->text)
                             : "each of its cells is quoted";
  const bool has_numbers = summary.has(CellValue::non_negative) ||
                           summary.has(CellValue::negative) || summary.has(CellValue::real);
  const auto read = [=](Index first, Index count) {
    if (has_numbers && !parsed->layout().plain)
      warn(Error("{} has numbers, but is read as text: {}", address, why));
    return parsed->read_text(column, {first, count});
  };
  Metadata metadata{.why_text = WhyText{address, why}, .has_ambiguous_dates = found.is_ambiguous};
  return with_metadata(cell_text_source(address, {parsed->rows()}, read),
                       [metadata] { return metadata; });
}

/// The columns that have the dates that the user has described. Throws if there is none.
std::set<Index> columns_in_format(const ParsedFile& parsed, Index width,
                                  const std::string& format) {
  std::set<Index> columns;
  if (format.empty()) return columns;
  for (Index column = 0; column < width; ++column) {
    if (begins_with_date(parsed, column, format)) columns.insert(column);
  }
  if (columns.empty() && parsed.rows() > 0)
    throw Error("no column of {} begins with a date in the format '{}'",
                parsed.layout().file->name(), format);
  return columns;
}

Member open_table(const ParsedPtr& parsed, Index width, const DecimalMarks& marks,
                  const ReadOptions& options) {
  const std::set<Index> dated = columns_in_format(*parsed, width, options.text.date_format);
  std::vector<std::string> names = parsed->layout().names;
  names.resize(width);
  const std::string& file = parsed->layout().file->name();
  Listing table{file, {}, Shape{parsed->rows()}};
  table.members.reserve(width);
  // Unnamed columns are called f0, f1 and so on, so only names that begin with f can collide.
  std::set<std::string_view> taken;
  for (const std::string& name : names) {
    if (name.starts_with('f')) taken.insert(name);
  }
  for (Index column = 0; column < width; ++column) {
    std::string name = names[column];
    if (name.empty()) name = formatted("f{}", column);  // As NumPy names them.
    while (names[column].empty() && taken.contains(name)) name += '_';
    const std::string address = formatted("{}:{}", file, name);
    if (!is_text_column(*parsed, column) && !dated.contains(column)) {
      table.members.emplace_back(name, [=]() -> Member {
        return open_numbers(parsed, {column, 1}, 1, marks, address);
      });
      continue;
    }
    // Looking for dates takes a pass over the column, so it is done once.
    const bool is_dated = dated.contains(column);
    const auto opened = std::make_shared<std::pair<std::mutex, std::optional<Member>>>();
    table.members.emplace_back(name, [=, format = is_dated ? options.text.date_format : "",
                                      is_raw = options.raw && !is_dated] {
      const std::lock_guard lock(opened->first);
      if (!opened->second) opened->second = open_words(parsed, column, address, is_raw, format);
      return opened->second.value();
    });
  }
  if (dated.empty() && std::ranges::none_of(parsed->columns(), &ColumnSummary::has_text))
    table.matrix = open_numbers(parsed, {0, width}, 2, marks, file);
  return listed_group(std::move(table));
}

/// Parses the file, without its last row if that is a total.
ParsedPtr parse_rows(const FilePtr& file, const TextFileOptions& options,
                     const IoScheduler& scheduler) {
  ParsedPtr parsed = parse_with_decimal_marks(FileLayout::of(file, options, scheduler));
  if (parsed->rows() == 0 || options.total_row == false) return parsed;
  if (!options.total_row) {
    const LastRow last = examine_last_row(*parsed);
    if (last.warning) warn(*last.warning);
    if (!last.is_total) return parsed;
  }
  // Its label, and any cell that it leaves empty, have no say in the dtypes.
  FileLayout shorter = parsed->layout();
  shorter.end = parsed->last_row().offset;
  parsed = nullptr;
  return parse_with_decimal_marks(std::move(shorter));
}

void warn_of_odd_lines(const ParsedFile& parsed, const TextFileOptions& options) {
  const std::string& name = parsed.layout().file->name();
  const SuspectLines& odd = parsed.suspect_lines();
  const auto is_above_last_row = [&](Index line) {
    return line > 0 && parsed.rows() > 0 && line < parsed.last_row().line;
  };
  if (const Index line = parsed.first_blank_line(); line > 0 && options.skip_blank_lines != false) {
    warn(Error("{}: line {} has only empty cells, and is read as a row of NaN", name, line)
             .hint("to leave it out, write load('{}', skiprows=[{}])", name, line - 1));
  }
  if (odd.comment > 0 && !options.comments) {
    warn(Error("{}: line {} is passed over as a # comment, but has the cells of a row", name,
               odd.comment)
             .hint("say which it is: load('{}', comments=False), or comments=True", name));
  }
  if (parsed.layout().width == 1 && is_above_last_row(odd.empty) && !options.skip_blank_lines) {
    warn(Error("{}: line {} is passed over as blank, but could be an empty cell", name, odd.empty)
             .hint("say which it is: load('{}', skip_blank_lines=False), or skip_blank_lines=True",
                   name));
  }
  if (is_above_last_row(odd.total) && !options.total_row &&
      !std::ranges::all_of(parsed.columns(), &ColumnSummary::has_text)) {
    warn(Error("{}: line {} is labelled as a total, but is read as a row, as it is not the last",
               name, odd.total)
             .hint("to leave it out, write load('{0}', skiprows=[{1}]); to keep it, "
                   "load('{0}', total_row=False)",
                   name, odd.total - 1));
  }
}

}  // namespace
}  // namespace csv

bool is_csv(const File& file) {
  return csv::has_utf16_mark(file) ||
         file.bytes_at(0, 4 * kibibyte).find('\0') == std::string::npos;
}

Member open_csv(const FilePtr& file, const ReadOptions& options) {
  const csv::ParsedPtr parsed = csv::parse_rows(file, options.text, *options.scheduler);
  if (options.text.plain)
    return csv::open_table(parsed, parsed->layout().width, csv::DecimalMarks(parsed), options);
  csv::warn_of_odd_lines(*parsed, options.text);
  // A delimiter at the end of each line does not make a column.
  const std::vector<std::string>& names = parsed->layout().names;
  Index width = parsed->layout().width;
  while (width > 1 && !parsed->columns()[width - 1].has_content &&
         (names.empty() || names[width - 1].empty()))
    --width;

  const csv::DecimalMarks marks(parsed);
  if (!names.empty() || !options.text.date_format.empty() ||
      std::ranges::any_of(parsed->columns(), &csv::ColumnSummary::has_text))
    return csv::open_table(parsed, width, marks, options);
  return csv::open_numbers(parsed, {0, width}, width == 1 ? 1 : 2, marks, file->name());
}

}  // namespace ndc::io
