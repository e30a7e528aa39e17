#include "cli/output/dataset_summary.h"

#include "cli/output/grid_text.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::cli {
namespace {

std::string shortened(const std::string& text) { return shortened_line(text, 80); }

/// Its first and last element, where that says something.
std::string range_text(const Variable& variable) {
  if (variable.dims.size() > 1 || variable.data->size() == 0 ||
      variable.role != Variable::Role::coordinate)
    return "";
  try {
    const NodePtr all = flattened(variable.data);
    const NodePtr ends =
        in_days_if_whole(concatenate({slice_along(all, 0, 0, 1), slice_along(all, 0, -1)}, 0));
    const auto text = [&](Index end) {
      return shortened(value_text(subscript_axis(ends, 0, end), {{8, true}}));
    };
    return all->size() == 1 ? text(0) : text(0) + " to " + text(1);
  } catch (const Error&) {
    return "unreadable";
  }
}

}  // namespace

std::string dataset_summary(const Dataset& dataset) {
  Strings sizes;
  for (const auto& [dim, length] : dataset.sizes())
    sizes.push_back(formatted("{}: {}", one_line(dim), length));
  std::string text = formatted("Dimensions: ({})\n", joined(sizes));
  for (const bool takes_data : {false, true}) {
    std::vector<io::Row> rows;
    for (const Variable& variable : dataset.variables) {
      if (variable.is_data() != takes_data) continue;
      Strings dims = variable.dims;
      for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        if (dims[axis].empty()) dims[axis] = std::to_string(variable.data->shape()[axis]);
      }
      Strings notes{
          range_text(variable), shortened(units_in(variable.metadata)),
          takes_data ? shortened(lone_string(find_attribute(variable.metadata, "long_name"))) : "",
          variable.metadata.problem};
      std::erase(notes, "");
      rows.push_back({{"    " + variable.name},
                      {"(" + joined(dims) + ")"},
                      {name_of(variable.data->dtype())},
                      {joined(notes, "  ")}});
    }
    if (!rows.empty())
      text += (takes_data ? "Data variables:\n" : "Coordinates:\n") + aligned_lines(rows);
  }
  const std::string attributes = attributes_summary(dataset.metadata());
  return attributes.empty() ? text : text + "Attributes:\n" + attributes;
}

std::string attributes_summary(const Metadata& metadata) {
  constexpr Index most_shown = 8;
  std::string text;
  Index count = 0;
  for (const auto& [name, open] :
       metadata.attributes ? entries_of(metadata.attributes) : std::vector<Dictionary::Entry>()) {
    if (has_name(metadata.spent_attributes, name) || ++count > most_shown) continue;
    std::string value;
    try {
      value = value_text(open(), {.quote = true});
    } catch (const Error& error) {
      value = formatted("<{}>", error.what());
    }
    text += formatted("    {} = {}\n", one_line(name), shortened(value));
  }
  return count > most_shown
             ? text + formatted("    and {} more, which ndc info -v lists\n", count - most_shown)
             : text;
}

}  // namespace ndc::cli
