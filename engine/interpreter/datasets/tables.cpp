#include "engine/interpreter/datasets/tables.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/label_matching.h"
#include "engine/interpreter/kinds/named.h"
#include "engine/interpreter/values/astype.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::interpreter {
namespace {

/// Whether an index reaches past the rows, to the axis of the columns.
bool indexes_cells(const std::vector<algorithms::Selector>& selectors, std::size_t row_axes) {
  std::size_t axes = 0;
  for (const algorithms::Selector& selector : selectors) {
    const auto* array = std::get_if<NodePtr>(&selector);
    const auto* basic = std::get_if<Subscript>(&selector);
    if (basic != nullptr && std::holds_alternative<Ellipsis>(*basic)) return true;
    if (basic != nullptr && std::holds_alternative<NewAxis>(*basic)) {
      if (selectors.size() > 1) return true;
      continue;
    }
    axes += array != nullptr && (*array)->dtype() == DType::boolean ? (*array)->ndim() : 1;
  }
  return axes > row_axes;
}

Value selected_rows(const Value& column, const std::vector<algorithms::Selector>& selectors) {
  if (const auto* array = column.as<NodePtr>())
    return with_metadata_of(algorithms::indexed(*array, selectors), column, Derivation::subset);
  const GroupPtr table = table_value(column);
  if (!table)
    throw Error("{} is a group, so it has no rows to choose", address_of(to_member(column)))
        .hint("choose the other columns first, as in x[['A', 'B']]");
  const Shape rows =
      algorithms::indexed(zeros({DType::boolean, table->rows().value()}), selectors)->shape();
  std::vector<Dictionary::Entry> entries = entries_of(table);
  for (Dictionary::Entry& entry : entries) {
    const auto selected = std::make_shared<std::optional<Value>>();
    entry.second = [whole = entry.second, selectors, selected] {
      if (!*selected) *selected = selected_rows(whole(), selectors);
      return **selected;
    };
  }
  return GroupPtr(std::make_shared<Dictionary>(
      std::move(entries), rows, [table] { return metadata_of_part(table->metadata()); }));
}

NodePtr columns_as_operand(const GroupPtr& table, const Strings& names) {
  if (names == table->names()) return table_as_array(table);
  if (names.size() == 1) return to_array(member_value(table, names[0]));
  return table_as_array(table_value(table_part(table, list_of({names.begin(), names.end()}))));
}

/// Several keys label each row together, as text.
Value labelled_by_keys(const NodePtr& array, const Group& table) {
  const Strings keys = key_columns(table);
  if (keys.empty() || table.rows().value().size() != 1) return array;
  const auto column = [&](const std::string& key) {
    return dynamic_cast<const Dictionary&>(table).entry(key)->second();
  };
  Value labels = column(keys[0]);
  for (const std::string& key : std::span(keys).subspan(1))
    labels = call("add", {call("add", {as_type(labels, DType::text), std::string(", ")}),
                          as_type(column(key), DType::text)});
  NamedAxes axes(array->ndim());
  axes[0] = {joined(keys, "_"), Coordinates::of_groups(labels)};
  return with_axes(array, std::move(axes));
}

bool is_marked_as_data_frame(const Group& group) {
  return lone_string(find_attribute(group.metadata(), "encoding-type")) == "dataframe";
}

}  // namespace

Value table_part(const GroupPtr& table, const Value& index) {
  if (is_list(index) && holds_text(index)) {
    const auto columns =
        std::make_shared<Dictionary>(std::vector<Dictionary::Entry>(), table->rows());
    for (const Value& name : items_of(index))
      columns->set(to_string(name), member_value(table, to_string(name)));
    return GroupPtr(columns);
  }
  const std::vector<algorithms::Selector> selectors = to_selectors(index);
  if (indexes_cells(selectors, table->rows()->size()))
    return algorithms::indexed(table_as_array(table), selectors);
  for (const algorithms::Selector& selector : selectors) {
    if (const auto* array = std::get_if<NodePtr>(&selector)) exec::compute({array, 1});
  }
  return selected_rows(table, selectors);
}

NodePtr table_as_array(const GroupPtr& table) {
  if (const SourcePtr matrix = table->matrix()) return make_leaf(matrix);
  const Shape rows = table->rows().value();
  std::vector<NodePtr> columns;
  for (const auto& [name, open] : entries_of(table)) {
    const Value column = open();
    const auto* array = column.as<NodePtr>();
    if (array != nullptr && (*array)->shape() == rows && is_number((*array)->dtype())) {
      columns.push_back(*array);
      continue;
    }
    const std::optional<WhyText> why = metadata_in(column).why_text;
    throw Error("{} is not an array of numbers: its column '{}' is {}", table->address(), name,
                array == nullptr || is_number((*array)->dtype()) ? describe(column)
                : why                                            ? "text, as " + why->reason
                                                                 : name_of((*array)->dtype()))
        .hint("pick a column, as in x.NAME or x['NAME'], or several: x[['A', 'B']].mean(axis=0)");
  }
  return columns.empty() ? zeros({DType::float64, followed_by(rows, {0})})
                         : stack(std::move(columns), -1);
}

Strings key_columns(const Group& table) {
  // Only the program's own tables have any, and a file's metadata is slow to gather.
  const auto* const own = dynamic_cast<const Dictionary*>(&table);
  Strings keys = own != nullptr && own->origin() != Dictionary::Origin::file
                     ? table.metadata().key_columns
                     : Strings();
  std::erase_if(keys, [&](const std::string& key) { return own->entry(key) == nullptr; });
  return keys;
}

Strings value_columns(const GroupPtr& table) {
  Strings names = table->names();
  for (const std::string& key : key_columns(*table)) std::erase(names, key);
  return names;
}

NodePtr table_as_operand(const GroupPtr& table) {
  return columns_as_operand(table, value_columns(table));
}

Value table_as_aligned_operand(const GroupPtr& table, const GroupPtr& model) {
  const Strings own = value_columns(table);
  const Strings wanted = value_columns(model);
  const Strings& names = own == wanted || !std::ranges::is_permutation(own, wanted) ? own : wanted;
  if (names == table->names()) return table;
  const std::array keys{key_columns(*model), key_columns(*table)};
  if (!keys[0].empty() && !keys[1].empty() && keys[0] != keys[1])
    throw Error("these tables are grouped by ({}) and by ({}), so their rows do not pair",
                joined(keys[0]), joined(keys[1]))
        .hint("to go by position, take a column of each");
  return labelled_by_keys(columns_as_operand(table, names), *table);
}

Value in_order_of_keys(const Group& table, Value column) {
  if (const GroupPtr other = table_value(column);
      other && !key_columns(*other).empty() && value_columns(other).size() == 1)
    column = table_as_aligned_operand(other, other);
  if (!column.kind() || key_columns(table).empty()) return column;
  LabelMatcher matcher;
  matcher.matched(labelled_by_keys(zeros({DType::boolean, table.rows().value()}), table));
  return matcher.matched(column);
}

Value with_data_frame_as_table(Value value) {
  const GroupPtr group = is_plain_group(value) ? *value.as<GroupPtr>() : nullptr;
  if (!group || origin_of(group) != Dictionary::Origin::file || !is_marked_as_data_frame(*group))
    return value;
  const Metadata metadata = group->metadata();
  Strings order{lone_string(find_attribute(metadata, "_index"))};
  const std::optional<Member> listed = find_attribute(metadata, "column-order");
  if (const SourcePtr text = listed ? text_in(*listed) : nullptr)
    std::ranges::move(read_strings(*text, 0, text->type().size()), std::back_inserter(order));
  std::vector<Dictionary::Entry> entries = entries_of(group);
  std::ranges::stable_sort(entries, {}, [&](const Dictionary::Entry& entry) {
    return std::ranges::find(order, entry.first);
  });
  // Before version 0.8, the categories were in a group among the columns.
  if (entries.empty() || std::ranges::count(entries, "__categories", &Dictionary::Entry::first) > 0)
    return value;
  const Value first = entries[0].second();
  if (!first.is<NodePtr>() || to_array(first)->ndim() != 1) return value;
  return GroupPtr(std::make_shared<Dictionary>(
      std::move(entries), to_array(first)->shape(), [own = metadata] { return own; }, 1,
      Dictionary::Origin::file));
}

bool is_data_frame(const Value& value) {
  return dictionary_in(value) != nullptr && table_value(value) &&
         is_marked_as_data_frame(*table_value(value));
}

}  // namespace ndc::interpreter
