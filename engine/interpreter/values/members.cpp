#include "engine/interpreter/values/members.h"

#include "engine/base/error.h"
#include "engine/exec/in_place.h"
#include "engine/exec/materialize.h"
#include "engine/graph/formula.h"
#include "engine/graph/scalars.h"
#include "engine/graph/views.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/calls/member_wise.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/values/astype.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/dot_access.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/member_cache.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/interpreter/values/object.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/stored_array.h"

namespace ndc::interpreter {
namespace {

algorithms::Selector to_selector(const Value& item) {
  if (const auto* slice = item.as<Slice>()) return *slice;
  if (item.is<None>()) return NewAxis{};
  if (item.is<Ellipsis>()) return Ellipsis{};
  if (const Dictionary* keywords = dictionary_in(item); keywords && !keywords->entries().empty())
    throw no_such_dimension(keywords->entries()[0].first, {});
  if (!is_numeric(item) || (item.is<NodePtr>() && !is_number(to_array(item)->dtype())))
    throw index_error(
        "an index can be an integer, an array, a slice, None or '...', but this is {}",
        describe(item));
  if (std::get_if<double>(item.as<Number>()) != nullptr)
    throw index_error("expected an integer, but got a float")
        .hint("convert it with int(), or use //");
  const bool is_bool = !has_items(item) && operand_type(to_operand(item)).dtype == DType::boolean;
  return has_items(item) || is_bool ? algorithms::Selector(to_index_array(item))
                                    : algorithms::Selector(to_index(item));
}

/// Whether only an array could have such an index.
bool has_several_axes(const Value& index) {
  return has_items(index) || index.is<None>() || index.is<Ellipsis>();
}

Value slice_of(const Value& value, const Slice& slice) {
  const Interval chosen = slice.within(length_of(value));
  const Items all = items_in(value);
  std::vector<Value> items;
  items.reserve(chosen.count);
  for (Index index = 0; index < chosen.count; ++index)
    items.push_back(all.at(chosen.start + index * chosen.step));
  if (const auto* sequence = value.as<Sequence>())
    return Sequence(sequence->kind(), std::move(items));
  std::string text;
  for (const Value& character : items) text += to_string(character);
  return text;
}

/// Whether a dict is also taken for its one array, as any group is.
bool stands_for_array(const Value& dict) {
  const Dictionary& own = *dictionary_in(dict);
  return !in_python() && own.has_only_names() && own.size() > 0 && !has_several_arrays(dict) &&
         std::ranges::any_of(own.entries(), [](const Dictionary::Entry& entry) {
           const Value item = entry.second();
           return is_numeric(item) && has_items(item);
         });
}

/// The element that integers within bounds select from an array in memory. Otherwise null, and
/// ordinary indexing has the answer.
const std::byte* element_at(const Node& array, const Value& index) {
  const std::span<const Value> items = tuple_items(index);
  if (std::ssize(items) != array.ndim()) return nullptr;
  std::array<Index, max_dimensions> position;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const auto* whole = std::get_if<Int128>(items[axis].as<Number>());
    const Index length = array.shape()[axis];
    if (whole == nullptr || *whole < -length || *whole >= length) return nullptr;
    position[axis] = static_cast<Index>(*whole < 0 ? *whole + length : *whole);
  }
  return resident_element(array, position);
}

bool set_element_in_place(const NodePtr& array, const Value& index, const Value& item) {
  const std::byte* const place = element_at(*array, index);
  if (place == nullptr || !(item.is<Number>() || item.is<NodePtr>() || item.is<std::string>()))
    return false;
  const std::shared_ptr<StoredArray> storage = exec::own_storage(array);
  const NodePtr element = storage ? to_assigned(item, array->dtype()) : nullptr;
  if (!element || element->ndim() > 0 || resident_elements(*element) == nullptr) return false;
  std::copy_n(resident_elements(*element), itemsize(array->dtype()),
              storage->data() + (place - storage->data()));
  return true;
}

/// `dataset[["tas", "pr"]]`, with the coordinates that those need.
Value some_variables(const Value& group, const Value& names) {
  NamedValues chosen;
  for (const Value& name : items_of(names))
    chosen.emplace_back(to_string(name), member_value(*group.as<GroupPtr>(), to_string(name)));
  Value members = dictionary_of(chosen);
  if (!is_dataset(members)) return members;
  Dataset dataset = Dataset::of(members);
  dataset.set_attributes_from(metadata_in(group));
  return dataset.value();
}

/// Some of the files in a stack of groups, or one of them.
Value part_of_stack(const GroupPtr& stack, const Value& index) {
  if (is_tuple(index)) throw Error("a stack of groups has one axis, which runs over its files");
  std::vector<Dictionary::Entry> entries = entries_of(stack);
  for (Dictionary::Entry& entry : entries)
    entry.second = [open = entry.second, index] { return subscript_of(open(), index); };
  const bool keeps_axis = index.is<Slice>() || has_items(index);
  return GroupPtr(std::make_shared<Dictionary>(
      std::move(entries), std::nullopt, [stack] { return stack->metadata(); }, 1,
      keeps_axis ? Dictionary::Origin::stack : Dictionary::Origin::file));
}

// Subscripts as functions, which is how kinds are asked about them.
const Builtin subscripting{
    "indexing",
    "a, index:indices",
    {},
    {},
    [](const Arguments& given) { return subscript_of(given["a"], given["index"]); },
    Method::subscript};
const Builtin assigning{
    "assignment",
    "a, index:indices, value:aligned",
    {},
    {},
    [](const Arguments& given) { return with_item(given["a"], given["index"], given["value"]); },
    Method::assign};

}  // namespace

std::vector<algorithms::Selector> to_selectors(const Value& index) {
  std::vector<algorithms::Selector> selectors;
  for (const Value& item : tuple_items(index)) selectors.push_back(to_selector(item));
  return selectors;
}

Index position_in(const Value& sequence, const Value& index) {
  const Index length = length_of(sequence);
  const auto* const truth = std::get_if<bool>(index.as<Number>());
  const Index position = truth != nullptr ? Index{*truth} : to_index(index);
  if (position < -length || position >= length) {
    throw index_error("index {} is out of bounds for {} of length {}", position, describe(sequence),
                      length);
  }
  return position < 0 ? position + length : position;
}

Value read_item(Value item, const Value& container, const Value& key) {
  item = with_alias_of_item(std::move(item), container, key);
  const bool is_property = key.is<std::string>() && !container.is<GroupPtr>();
  if (!may_be_stale(container.alias()) || is_property) return item;
  item.alias() ? warn_if_replaced(container, key, CurrentSpan::get())
               : warn_if_stale_at(container, key, CurrentSpan::get());
  return item;
}

Value subscript_of(const Value& value, const Value& index) {
  if (is_dict(value) &&
      (in_python() || is_member_key(value, index) || !dictionary_in(value)->has_only_names())) {
    if (std::optional<Value> item = find_item(value, index)) return std::move(*item);
    const bool may_be_path = index.is<std::string>() && !in_python() &&
                             to_string(index).find_first_of("/.") != std::string::npos;
    if (index.is<std::string>() ? !may_be_path : !stands_for_array(value))
      throw missing_key(value, index);
  }
  if (std::optional<Value> part = stored_part(value, index)) return std::move(*part);
  if (const auto* name = index.as<std::string>()) {
    const auto* group = value.as<GroupPtr>();
    std::optional<Value> part = group != nullptr ? find_member(*group, *name) : std::nullopt;
    if (!part) part = labelled_part(value, *name);
    if (part) return std::move(*part);
  }
  if (const auto* object = value.as<ObjectPtr>()) {
    if (std::optional<Value> part = (*object)->item(index)) return std::move(*part);
  }
  if (value.kind()) return call(subscripting, {{{}, value}, {{}, index}});
  if (const auto* array = value.as<NodePtr>()) {
    if (const std::byte* element = element_at(**array, index))
      return with_lone_string(
          with_metadata_of(scalar_leaf((*array)->dtype(), element), value, Derivation::subset));
  }
  if (const auto* group = value.as<GroupPtr>()) {
    if (index.is<std::string>()) return member_value(*group, to_string(index));
    if (origin_of(*group) == Dictionary::Origin::stack) return part_of_stack(*group, index);
    if (is_list(index) && holds_text(index) && !table_value(value))
      return some_variables(value, index);
    if (dictionary_in(index) != nullptr && has_several_arrays(value))
      return call("isel", {value, index});
    return table_value(value) ? table_part(*group, index)
                              : subscript_of(cached_only_array(*group), index);
  }
  const auto* sequence = value.as<Sequence>();
  if (value.is<std::string>() || (sequence && !has_several_axes(index))) {
    if (const auto* slice = index.as<Slice>()) return slice_of(value, *slice);
    const Index position = position_in(value, index);
    return sequence ? sequence->items()[position] : items_in(value).at(position);
  }
  if (!sequence && !value.is<NodePtr>() && !value.is<Range>()) {
    throw type_error("{} cannot be indexed", describe(value));
  }
  if (value.is<Range>() && index.is<Slice>() && in_python()) {
    const Interval all = value.as<Range>()->positions;
    const auto [start, count, step] = index.as<Slice>()->within(all.count);
    return Range{{to_index(integer(all.start + Int128{start} * all.step)), count,
                  to_index(integer(Int128{step} * all.step))}};
  }
  const NodePtr part = algorithms::indexed(to_array(value), to_selectors(index));
  return value.is<Range>() && part->ndim() == 0
             ? Value(to_number(part))
             : with_lone_string(with_metadata_of(part, value, Derivation::subset));
}

Value with_item(const Value& value, const Value& index, const Value& item) {
  if (value.is<GroupPtr>() && index.is<std::string>())
    return with_variable(*value.as<GroupPtr>(), to_string(index), item);
  if (kind_as<Named>(value) != nullptr && index.is<std::string>())
    return call("assign_coords", {value, dictionary_of({{to_string(index), item}})});
  if (table_value(value)) {
    throw Error("the rows of a table cannot be assigned to")
        .hint("assign to a column, as in t.price[0] = 1");
  }
  const auto* list = value.as<Sequence>();
  if (list ? list->is_tuple() : !value.is<NodePtr>() && !value.is<GroupPtr>()) {
    throw type_error("the items of {} cannot be assigned to", describe(value));
  }
  if (const Value target = list == nullptr ? with_groups_opened(value) : value; target.kind())
    return call(assigning, {{{}, target}, {{}, index}, {{}, item}});
  if (list == nullptr || (list->is_numeric() && has_several_axes(index))) {
    const NodePtr array = to_array(value);
    return with_metadata_of(
        algorithms::with_indexed(array, to_selectors(index), to_assigned(item, array->dtype())),
        list == nullptr ? with_groups_opened(value) : Value(), Derivation::modified);
  }
  std::vector<Value> items = list->items();
  const auto* slice = index.as<Slice>();
  if (slice == nullptr) {
    items[position_in(value, index)] = item;
    return list_of(std::move(items));
  }
  const auto [start, count, step] = slice->within(std::ssize(items));
  const std::vector<Value> given = items_of(item);
  if (step == 1) {
    const auto gap = items.erase(items.begin() + start, items.begin() + start + count);
    items.insert(gap, given.begin(), given.end());
  } else if (std::ssize(given) == count) {
    for (Index next = 0; next < count; ++next) items[start + next * step] = given[next];
  } else {
    throw Error("cannot put {} into a slice of {}", counted(std::ssize(given), "item"), count);
  }
  return list_of(std::move(items));
}

void delete_item(Value& container, const Value& index) {
  if (container.is<GroupPtr>() && is_member_key(container, index)) {
    const bool is_plain_item =
        is_dict(container) &&
        (in_python() || !index.is<std::string>() || find_item(container, index)) &&
        !is_coordinate_variable(*container.as<GroupPtr>(), key_name(index));
    is_plain_item ? void(remove_item(container, index))
                  : void(container = without_member(*container.as<GroupPtr>(), to_string(index)));
    return;
  }
  if (!is_list(container)) {
    throw type_error("{} cannot be deleted from {}", describe(index), describe(container))
        .hint(
            "del takes a member of a group or an item of a list; for an array, write a = delete(a, "
            "i)");
  }
  Sequence& list = *container.as_changeable<Sequence>();
  const auto* slice = index.as<Slice>();
  const Interval gone = slice != nullptr ? slice->within(length_of(container))
                                         : Interval{position_in(container, index), 1};
  if (gone.count == 0) return;
  const auto [first, last] = std::minmax({gone.start, gone.last()});
  std::vector<Value> between;
  for (Index position = first; position < last; ++position) {
    if ((position - first) % gone.step != 0) between.push_back(list.items()[position]);
  }
  list.splice(first, last + 1 - first, std::move(between));
}

bool set_item_in_place(Value& container, const Value& index, const Value& item) {
  if (const auto* array = container.as<NodePtr>()) {
    if (container.kind() || !set_element_in_place(*array, index, item)) return false;
    if (container.metadata_origin())
      container = with_metadata_of(container, container, Derivation::modified);
    return true;
  }
  if (is_list(container) && !index.is<Slice>() && !has_several_axes(index)) {
    container.as_changeable<Sequence>()->set(position_in(container, index), item);
    return true;
  }
  if (dictionary_in(container) == nullptr) return false;
  if (index.is<std::string>()) {
    const bool may_be_path = to_string(index).find('/') != std::string::npos &&
                             dictionary_in(container)->entry(to_string(index)) == nullptr;
    if ((!is_dict(container) && (may_be_path || container.as<GroupPtr>()->use_count() > 1)) ||
        is_coordinate_variable(*container.as<GroupPtr>(), to_string(index)))
      return false;
  } else if (!is_dict(container) || (!in_python() && !is_member_key(container, index))) {
    return false;
  } else if (stands_for_array(container)) {
    throw Error("this could add a key to the dict, or change its one array")
        .hint("name the array, as in d['NAME'][i] = v, or write d.update({{key: v}})");
  }
  set_item(container, index, item);
  return true;
}

}  // namespace ndc::interpreter
