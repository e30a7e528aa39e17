#include "cli/save_items.h"

#include "engine/core/settings.h"
#include "engine/core/walk.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/views.h"
#include "parser/kinds/kind.h"
#include "parser/text/number_text.h"
#include "parser/values/convert.h"
#include "parser/values/groups.h"
#include "parser/values/texts.h"

namespace ndc {
namespace {

Value array_to_save(const Value& value, const SaveOptions& options) {
  const NodePtr array = to_array(value);
  if (!options.dtype || (value.kind() && options.dtype == array->dtype()))
    return value.kind() ? value : array;
  require_cast(array->dtype(), *options.dtype, options.casting);
  // Plain numbers go straight to the dtype, so that one which does not fit is refused.
  return value.kind() ? call("astype", {value, *options.dtype}) : to_array(value, options.dtype);
}

/// Computes and casts the columns now. A format reads them many times, and cannot start a
/// computation.
GroupPtr table_to_save(const GroupPtr& table, const SaveOptions& options) {
  Listing listing{table->address(), {}, table->rows()};
  for (const auto& [name, open] : entries_of(table)) {
    const Value value = open();
    const GroupPtr inner = table_value(value);
    Member column = inner ? table_to_save(inner, options)
                          : to_member(value.is<NodePtr>() ? array_to_save(value, options) : value);
    listing.members.emplace_back(name, [column] { return column; });
  }
  return listed_group(std::move(listing));
}

/// With --append, a single value is one row, so that the next can follow it.
Value with_first_axis(const Value& value) {
  if (const TextPtr text = find_text(value))
    return text->shape.empty() ? text_at(text, with_ndim(positions_in(*text), 1)) : text;
  const GroupPtr table = table_value(value);
  return table && table->rows()->empty() ? table_part(table, None{}) : value;
}

ValueItem item_of(const Value& given, const SaveOptions& options, const std::string& path) {
  const Value value = options.storing.append ? with_first_axis(given) : given;
  Item item{.path = path, .metadata = metadata_in(value)};
  if (is_plain_group(value)) return {std::move(item)};
  if (const GroupPtr table = table_value(value)) item.records = table_to_save(table, options);
  if (const TextPtr text = find_text(value)) item.records = text;
  if (item.records) {
    item.structure = structure_with_names(item.metadata.dimension_names);
    return {std::move(item)};
  }
  const Value cast = array_to_save(value, options);
  if (!value.is<NodePtr>() || to_array(cast) != to_array(value)) item.metadata = {};
  const NodePtr array = with_ndim(to_array(cast), options.storing.append ? 1 : 0);
  if (cast.kind()) item.structure = cast.kind()->structure();
  item.numbers = {array->type(), [array](Sink& sink) { write_array(array, sink); }};
  return {std::move(item), cast.kind() ? cast : array, array};
}

void add_items(const Value& value, const SaveOptions& options, const std::string& path,
               std::vector<ValueItem>& items) {
  if (!is_plain_group(value)) return items.push_back(item_of(value, options, path));
  if (const Dictionary* dictionary = dictionary_in(value)) {
    items.push_back(item_of(value, options, path));
    for (const auto& [name, open] : dictionary->entries()) {
      if (name.empty()) throw Error("a member without a name cannot be saved");
      try {
        add_items(open(), options, join_member_paths(path, name), items);
      } catch (Error& error) {
        throw error.about(name);
      }
    }
    return;
  }
  walk(*value.as<GroupPtr>(), [&](const Visit& visit) {
    if (visit.is_dead_end()) return warn(Error("{}, so it is not copied", visit.failure->what()));
    if (visit.failure) {
      throw Error(*visit.failure)
          .hint(
              "nothing was saved; to leave it out, save the members one by one, or "
              "dict(NAME=x.NAME, ..)");
    }
    items.push_back(
        item_of(exact_value_of(*visit.member), options, join_member_paths(path, visit.path)));
    // A value cannot have one name twice, but its copy can.
    const auto* numbers = std::get_if<SourcePtr>(&*visit.member);
    const StructurePtr stored = numbers != nullptr ? (*numbers)->structure() : nullptr;
    if (stored && !is_sparse(stored)) items.back().item.structure = stored;
  });
}

void collect_arrays(const Value& value, std::vector<NodePtr>& arrays) {
  if (const auto* array = value.as<NodePtr>()) {
    arrays.push_back(*array);
  } else if (const auto* sequence = value.as<Sequence>()) {
    for (const Value& item : sequence->items()) collect_arrays(item, arrays);
  } else if (const Dictionary* dictionary = dictionary_in(value);
             dictionary && !dictionary->rows()) {
    for (const Dictionary::Entry& entry : dictionary->entries())
      collect_arrays(entry.second(), arrays);
  }
}

/// Lets the arrays of one save be written in shared passes.
void enlist_together(std::vector<ValueItem>& items) {
  struct Enlisted {
    std::vector<NodePtr> arrays;
    std::vector<Sink*> sinks;
  };
  const auto enlisted = std::make_shared<Enlisted>();
  const std::function<void()> write = [enlisted] {
    const Enlisted due = std::exchange(*enlisted, {});
    write_arrays(due.arrays, due.sinks);
  };
  for (ValueItem& one : items) {
    if (!one.item.numbers || is_sparse(one.item.structure)) continue;
    one.item.numbers->enlist = [enlisted, write, array = one.written](Sink& sink) {
      enlisted->arrays.push_back(array);
      enlisted->sinks.push_back(&sink);
      return std::function(write);
    };
  }
}

}  // namespace

ValueItem single_item(const Value& value, const SaveOptions& options, bool may_be_table) {
  if (!is_plain_group(value)) return item_of(value, options, "");
  const GroupPtr& group = *value.as<GroupPtr>();
  const bool is_one_array =
      (!may_be_table || dictionary_in(value) == nullptr) && find_only_array(group);
  if (is_one_array || !may_be_table) {
    const Member only = only_array(group);
    if (!is_one_array)
      warn(Error("only {} is saved, and not the text beside it", address_of(only)));
    return item_of(value_of(only), options, "");
  }
  share_passes_among({&value, 1});
  NamedValues columns;
  for (const auto& [name, open] : entries_of(group)) columns.emplace_back(name, open());
  return item_of(table_of(columns), options, "");
}

std::vector<ValueItem> container_items(const Value& value, const SaveOptions& options,
                                       bool names_member) {
  if (names_member && is_plain_group(value)) {
    // A whole file with one array stands for it, as it does everywhere else that one is expected.
    const GroupPtr& group = *value.as<GroupPtr>();
    const bool is_whole_file = group->address().ends_with(":/") || group->address().ends_with(':');
    if (const auto only = is_whole_file ? find_only_array(group) : std::nullopt)
      return {item_of(exact_value_of(*only), options, "")};
  }
  std::vector<ValueItem> items;
  add_items(value, options, "", items);
  enlist_together(items);
  return items;
}

void share_passes_among(std::span<const Value> values) {
  std::vector<NodePtr> arrays;
  for (const Value& value : values) collect_arrays(value, arrays);
  if (arrays.size() > 1 && !settings().headers_only) compute_reductions_of(arrays);
}

ElementFormat element_format(const NumberStyle& style) {
  return [style](DType dtype, const std::byte* data) {
    return number_text(load_number(dtype, data), dtype, style);
  };
}

}  // namespace ndc
