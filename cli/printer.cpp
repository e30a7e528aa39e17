#include "cli/printer.h"

#include <algorithm>

#include "engine/core/error.h"
#include "parser/values/convert.h"

namespace ndc {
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
    Shape next;
    if (!is_rectangular(item, next) || (&item != list->items().data() && next != shape))
      return false;
    shape = std::move(next);
  }
  shape.insert(shape.begin(), std::ssize(list->items()));
  return std::ssize(shape) <= max_dimensions;
}

/// A group of one array prints as that array.
Value printable(const Value& value) {
  const auto* group = value.as<GroupPtr>();
  if (group == nullptr) return value;
  const std::vector<std::string> paths = (*group)->array_paths();
  return paths.size() == 1 ? value_of(member_at(*group, paths.front())) : value;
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

Printer::Printer(const PrintOptions& options, Emit destination)
    : options_(options), destination_(std::move(destination)) {}

void Printer::print(std::span<const Value> given, std::string_view separator,
                    std::string_view end) {
  pending_.clear();  // What a failed print left.
  std::vector<Value> values(given.size());
  std::transform(given.begin(), given.end(), values.begin(), printable);
  const bool pretty = options_.format == PrintFormat::pretty;
  if (const NodePtr array = values.size() == 1 ? tabular(values[0]) : nullptr) {
    if (!pretty && array->size() == 0) return;
    pretty ? write_pretty(array) : write_rows(array);
  } else {
    for (const Value& value : values) {
      if (&value != values.data()) write(separator);
      write_inline(value, {{options_.precision}, pretty},
                   [this](std::string_view text) { write(text); });
    }
  }
  write(end);
  flush();
}

void Printer::write_pretty(const NodePtr& array) {
  constexpr int default_precision = 8;  // As in NumPy.
  Excerpt excerpt(array, element_text_in({options_.precision.value_or(default_precision),
                                          !options_.precision}));
  const auto has_exponent = [](const std::string& cell) { return cell.find('e') != cell.npos; };
  std::vector<std::string>& cells = excerpt.cells();
  align(cells, kind_of(array->dtype()) == NumberKind::real &&
                   std::none_of(cells.begin(), cells.end(), has_exponent));
  write(formatted("{}\n{} {}", excerpt.bracketed(options_.line_width), array->dtype(),
                  array->shape()));
}

void Printer::write_rows(const NodePtr& array) {
  const int ndim = array->ndim();
  visit_elements(array, element_text_in({options_.precision}),
                 [&](std::string_view text, int starting) {
                   if (starting < ndim)
                     write(starting > 1 ? "\n\n" : starting == 1 || ndim == 1 ? "\n" : "\t");
                   write(text);
                 });
}

void Printer::write(std::string_view text) {
  constexpr std::size_t good_size = 65536;
  pending_ += text;
  if (pending_.size() >= good_size) flush();
}

void Printer::flush() {
  destination_(pending_);
  pending_.clear();
}

}  // namespace ndc
