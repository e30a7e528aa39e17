#include "cli/commands/each/rows.h"

#include "cli/output/grid_text.h"
#include "cli/output/json.h"
#include "cli/output/printer.h"
#include "cli/output/value_item.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"

namespace ndc::cli {
namespace {

constexpr std::string_view address_title = "address";

/// The members of a group, or the items of a tuple.
NamedValues parts_of(const Value& result) {
  NamedValues parts;
  if (const auto* group = result.as<GroupPtr>(); group && !table_value(result)) {
    for (const std::string& name : (*group)->names())
      parts.emplace_back(name, member_value(*group, name));
  } else if (result.is<Sequence>()) {
    for (const Value& item : items_of(result)) parts.emplace_back("", item);
  }
  share_passes_among({&result, 1});
  return parts;
}

std::string json_row(const std::string& address, const Value& result,
                     std::optional<int> precision) {
  NamedValues parts = parts_of(result);
  const auto needs_nesting = [](const auto& part) {
    return part.first.empty() || part.first == address_title;
  };
  if (parts.empty() || std::any_of(parts.begin(), parts.end(), needs_nesting))
    parts = {{"value", result}};
  parts.insert(parts.begin(), {std::string(address_title), address});
  return json_text(dictionary_of(parts), precision);
}

/// For `pretty`, a letter before each cell tells how to align it.
std::string line_of(io::Row row, PrintFormat format) {
  if (format != PrintFormat::pretty) return grid_text({row}, format);
  for (io::Cell& cell : row) cell.text.insert(cell.text.begin(), cell.is_number ? 'n' : 't');
  return tabbed_line(row);
}

}  // namespace

ResultRows rows_of(const std::string& address, const Value& result, const PrintOptions& options) {
  if (options.format == PrintFormat::json)
    return {"", json_row(address, result, options.precision)};
  const bool is_pretty = options.format == PrintFormat::pretty;
  const InlineStyle style{is_pretty ? pretty_style(options) : NumberStyle{options.precision},
                          is_pretty};
  const auto led_by = [&](std::string_view first, io::Row row) {
    row.insert(row.begin(), {std::string(first)});
    return line_of(std::move(row), options.format);
  };
  if (table_value(result)) {
    const io::CellGrid grid(text_item(result).records.value());
    ResultRows text{led_by(address_title, grid.titles()), ""};
    grid.for_each_row(element_format(style.numbers),
                      [&](const io::Row& row) { text.rows += led_by(address, row); });
    return text;
  }
  io::Row titles;
  io::Row cells;
  const auto add = [&](const Value& value) {
    cells.push_back({value_text(value, style), is_numeric(value) && !has_items(value)});
  };
  const auto* array = result.as<NodePtr>();
  if (array != nullptr && (*array)->ndim() == 1 && !is_pretty) {
    visit_elements(*array, element_text_in(style.numbers),
                   [&](std::string_view text, int /*starting*/) {
                     cells.push_back({std::string(text), true});
                   });
  } else if (result.is<GroupPtr>() || result.is<Sequence>()) {
    for (const auto& [name, value] : parts_of(result)) {
      titles.push_back({name});
      add(value);
    }
  } else {
    add(result);
  }
  return {result.is<GroupPtr>() ? led_by(address_title, titles) : "", led_by(address, cells)};
}

void RowWriter::add(const ResultRows& result) {
  const bool is_first = !titles_;
  if (is_first) titles_ = result.titles;
  if (titles_ != result.titles)
    throw Error("its result must have the columns of the first run's, in the same order");
  if (format_ == PrintFormat::json) return destination_((is_first ? "[\n" : ",\n") + result.rows);
  const std::string text = (is_first ? result.titles : "") + result.rows;
  if (format_ != PrintFormat::pretty) return destination_(text);
  buffered_ += text;
}

void RowWriter::finish() {
  if (format_ == PrintFormat::json) return destination_(titles_ ? "\n]\n" : "[]\n");
  std::vector<io::Row> rows;
  for (const std::string_view line : split_text(buffered_, "\n")) {
    if (!line.empty()) rows.emplace_back();
    for (const std::string_view cell : split_text(line, "\t"))
      rows.back().push_back({std::string(cell.substr(1)), cell.starts_with('n')});
  }
  destination_(aligned_lines(rows));
}

}  // namespace ndc::cli
