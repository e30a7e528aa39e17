#include "cli/output/printer.h"

#include <algorithm>

#include "cli/output/dataset_summary.h"
#include "cli/output/grid_text.h"
#include "cli/output/json.h"
#include "cli/output/picture_text.h"
#include "cli/output/terminal_graphics.h"
#include "cli/output/value_item.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/storage/groups/walk.h"
#include "io/formats/csv/csv.h"

namespace ndc::cli {
namespace {

/// Whether a list's items are numbers or arrays, all of one shape.
bool is_rectangular(const Value& value, Shape& shape) {
  const auto* list = value.as<Sequence>();
  if (list == nullptr) {
    if (const auto* array = value.as<NodePtr>()) shape = (*array)->shape();
    const auto* whole = std::get_if<Int128>(value.as<Number>());
    if (whole != nullptr) return fits(*whole, DType::int64);
    return value.is<Number>() || value.is<NodePtr>();
  }
  for (const Value& item : list->items()) {
    if (item.is<NodePtr>() && !is_number(to_array(item)->dtype())) return false;
    Shape next;
    if (!is_rectangular(item, next) || (&item != list->items().data() && next != shape))
      return false;
    shape = std::move(next);
  }
  shape.insert(shape.begin(), std::ssize(list->items()));
  return std::ssize(shape) <= max_dimensions;
}

/// A file's group of one array prints as that array.
Value printable(const Value& given) {
  Value value = data_only(given);
  const auto* group = value.as<GroupPtr>();
  if (group == nullptr || (*group)->rows() || dictionary_in(value) != nullptr) return value;
  const std::optional<Member> only = find_only_array(*group);
  return only ? value_of(*only) : value;
}

/// Whether it is a dataset that a function gave, and that a dict of its data would show badly.
bool has_several_long_arrays(const Value& value) {
  const Value data = data_only(value);
  return dictionary_in(data) != nullptr && dictionary_in(data) != dictionary_in(value) &&
         std::ranges::any_of(dictionary_in(data)->entries(), [](const Dictionary::Entry& entry) {
           return shape_in(entry.second()).size() > 1;
         });
}

/// Whether it has a text in Python that ndc can give.
bool is_plain_or_numpy(const Value& value) {
  return !value.is<PicturePtr>() && !value.kind() && (!value.is<GroupPtr>() || is_dict(value));
}

bool is_one_cell(const Value& value) {
  return !value.is<Sequence>() && !value.is<GroupPtr>() && !has_items(value);
}

/// The array to lay out in rows, or null if the value belongs on one line.
NodePtr tabular(const Value& value) {
  Shape shape;
  return is_rectangular(value, shape) && has_many_elements(value) ? to_array(value) : nullptr;
}

/// Pads the cells to one width, with their decimal points in line.
void align(std::vector<std::string>& cells, bool at_point) {
  const auto lead = [at_point](const std::string& cell) {
    return std::min(at_point ? cell.find('.') : cell.size(), cell.size());
  };
  std::size_t most_before = 0;
  std::size_t most_after = 0;
  for (const std::string& cell : cells) {
    most_before = std::max(most_before, lead(cell));
    most_after = std::max(most_after, cell.size() - lead(cell));
  }
  for (std::string& cell : cells) {
    cell.insert(0, most_before - lead(cell), ' ');
    cell.resize(most_before + most_after, ' ');
  }
}

}  // namespace

NumberStyle pretty_style(const PrintOptions& options) {
  constexpr int default_precision = 8;  // As in NumPy.
  return {options.precision.value_or(default_precision), !options.precision};
}

Printer::Printer(const PrintOptions& options, Emit destination)
    : options_(options), destination_(std::move(destination)) {}

void Printer::print(std::span<const Value> given, std::string_view separator,
                    std::string_view end) {
  pending_.clear();  // A failed print may have left text here.
  share_passes_among(given);
  const bool as_python = in_python() && (options_.format == PrintFormat::text ||
                                         options_.format == PrintFormat::pretty);
  if (given.size() == 1 && !given[0].is<std::string>() &&
      !(as_python && is_plain_or_numpy(given[0]))) {
    if (!write_alone(given[0])) return;
  } else {
    for (const Value& value : given) {
      if (&value != given.data()) write(separator);
      write_inline(printable(value),
                   {{options_.precision}, options_.format == PrintFormat::pretty, false, as_python},
                   [this](std::string_view text) { write(text); });
    }
  }
  write(end);
  flush();
}

void Printer::show(const Value& value) {
  pending_.clear();
  share_passes_among({&value, 1});
  if (!write_alone(value)) return;
  write("\n");
  flush();
}

bool Printer::write_alone(const Value& given) {
  const Emit emit = [this](std::string_view text) { write(text); };
  owes_newline_ = false;
  if (const auto* picture = given.as<PicturePtr>()) {
    if (options_.format == PrintFormat::json || options_.format == PrintFormat::csv)
      throw Error("a picture cannot be printed as JSON or CSV").hint("save it: -o picture.png");
    const std::optional<std::string> graphics = picture_graphics(**picture, options_.terminal);
    write(graphics ? *graphics : picture_text(**picture, options_.terminal));
    return true;
  }
  if (options_.format == PrintFormat::json) {
    write_json(given, options_.precision, emit);
    return true;
  }
  if (options_.format == PrintFormat::csv) {
    write_csv(given);
    return owes_newline_;
  }
  const Value value = printable(given);
  const bool pretty = options_.format == PrintFormat::pretty;
  if (pretty && has_several_long_arrays(given)) {
    write(trimmed_end(dataset_summary(Dataset::of(given)), "\n"));
  } else if (const GroupPtr table = table_value(value)) {
    write_table(table);
  } else if (const NodePtr array = tabular(value)) {
    if (!pretty && array->size() == 0) return false;
    pretty ? write_pretty(array) : write_rows(array, element_text_in({options_.precision}, false));
    if (pretty && value.kind()) write(", " + value.kind()->summary());
  } else {
    write_inline(value, {{options_.precision}, pretty}, emit);
  }
  return true;
}

void Printer::write_csv(const Value& value) {
  const std::vector<Value> cells =
      is_tuple(value) ? value.as<Sequence>()->items() : std::vector{value};
  if (!std::all_of(cells.begin(), cells.end(), is_one_cell)) {
    return io::write_csv_stream(text_item(value), element_format({options_.precision}),
                                [this](std::string_view text) { write_lines(text); });
  }
  io::Row row;
  for (const Value& cell : cells)
    row.push_back({value_text(cell, {{options_.precision}}), is_numeric(cell)});
  write_lines(io::csv_line(row));
}

void Printer::write_table(const GroupPtr& table) {
  if (options_.format == PrintFormat::text) {
    const io::CellGrid grid(text_item(table).records.value());
    write_lines(tabbed_line(grid.titles()));
    return grid.for_each_row(element_format({options_.precision}),
                             [this](const io::Row& row) { write_lines(tabbed_line(row)); });
  }
  constexpr Index most_in_full = 40;
  constexpr Index edge = 5;
  const Shape shape = table->rows().value();
  const bool is_cut = !shape.empty() && shape[0] > most_in_full;
  const io::ElementFormat format = element_format(pretty_style(options_));
  std::vector<io::Row> rows;
  for (const Slice& part :
       is_cut ? std::vector<Slice>{{.stop = edge}, {.start = -edge}} : std::vector<Slice>(1)) {
    const io::CellGrid grid(text_item(is_cut ? table_part(table, part) : table).records.value());
    rows.push_back(rows.empty() ? grid.titles() : io::Row(grid.titles().size(), {"..."}));
    grid.for_each_row(format, [&](const io::Row& row) { rows.push_back(row); });
  }
  write(aligned_lines(rows) + formatted("table {}", shape_in(table)));
}

void Printer::write_pretty(const NodePtr& array) {
  Excerpt excerpt(array, element_text_in(pretty_style(options_)));
  const auto has_exponent = [](const std::string& cell) { return cell.find('e') != cell.npos; };
  std::vector<std::string>& cells = excerpt.cells();
  if (!is_text(array->dtype()))
    align(cells, kind_of(array->dtype()) == DTypeKind::real &&
                     std::none_of(cells.begin(), cells.end(), has_exponent));
  write(formatted("{}\n{} {}", excerpt.bracketed({options_.terminal.columns}), array->dtype(),
                  array->shape()));
}

void Printer::write_rows(const NodePtr& array, const ElementText& element_text) {
  const int ndim = array->ndim();
  visit_elements(array, element_text, [&](std::string_view text, int starting) {
    if (starting < ndim) write(starting > 1 ? "\n\n" : starting == 1 || ndim == 1 ? "\n" : "\t");
    write(text);
  });
}

void Printer::write(std::string_view text) {
  constexpr std::size_t buffer_size = 65536;
  pending_ += text;
  if (pending_.size() >= buffer_size) flush();
}

void Printer::write_lines(std::string_view text) {
  if (text.empty()) return;
  if (owes_newline_) write("\n");
  owes_newline_ = text.ends_with('\n');
  write(text.substr(0, text.size() - (owes_newline_ ? 1 : 0)));
}

void Printer::flush() {
  destination_(pending_);
  pending_.clear();
}

}  // namespace ndc::cli
