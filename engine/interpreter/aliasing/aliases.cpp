#include "engine/interpreter/aliasing/aliases.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/interpreter/aliasing/write_history.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"

namespace ndc::interpreter {

namespace {

Index writes_so_far = 0;

/// An item that is nested deeper than the limit counts as its ancestor at that depth.
Strings followed_by_key(Strings keys, std::string key) {
  constexpr std::size_t deepest = 16;
  if (keys.size() < deepest) keys.push_back(std::move(key));
  return keys;
}

bool is_basic(const Value& item) {
  return item.is<Slice>() || item.is<None>() || item.is<Ellipsis>() ||
         ((item.is<Number>() || item.is<NodePtr>()) && !has_items(item) &&
          is_integer(operand_type(to_operand(item)).dtype));
}

/// Whether NumPy gives a view for it.
bool is_basic_index(const Value& index) {
  if (const Dictionary* keywords = dictionary_in(index))
    return std::ranges::all_of(keywords->entries(),
                               [](const auto& entry) { return is_basic(entry.second()); });
  return std::ranges::all_of(tuple_items(index), is_basic);
}

bool is_view_attribute(const Value& array, const std::string& name) {
  if (name == "values" || name == "data") return true;
  const Builtin* function = find_method(array, name);
  return function != nullptr && function->traits.form == Form::attribute &&
         (gives_view(function->method) || function->traits.assign != nullptr);
}

void narrow(ObjectPart& extent, const Shape& shape, const Value& index) {
  std::vector<Subscript> subscripts;
  for (const algorithms::Selector& selector : to_selectors(index))
    subscripts.push_back(std::get<Subscript>(selector));
  const std::vector<Selection::Part> parts = selection_of(shape, std::move(subscripts)).parts;
  if (extent.box.empty()) {
    extent.box = parts;
    return;
  }
  for (auto& [positions, axis] : extent.box) {
    if (axis == AxisMap::fixed) continue;
    const Selection::Part& inner = parts.at(axis);
    positions = {positions.start + inner.positions.start * positions.step, inner.positions.count,
                 positions.step * inner.positions.step};
    axis = inner.axis;
  }
}

}  // namespace

struct Alias {
  std::shared_ptr<WriteHistory> history;
  std::shared_ptr<const Index> writes_seen = history->bookmark();
  ObjectPart extent = {};
  /// The numbers of its own last writes, which it has seen even if it missed one before them.
  Index first_own_write = 0;
  Index last_own_write = 0;

  bool misses(const PastWrite& write, Reading reading = Reading::object) const {
    const bool is_own = write.first_number >= first_own_write && write.number <= last_own_write;
    return write.number > *writes_seen && !is_own && write.reaches(extent, reading);
  }
};

namespace {

Error missed_write(const Span& write, const Span& reader) {
  const std::string_view before = std::string_view(write.script->text).substr(0, write.begin);
  const std::string_view read = reader.text();
  const std::string other = read.ends_with(')')    ? formatted("what {} reads", read)
                            : read == write.text() ? formatted("this other {}", read)
                                                   : std::string(read);
  return Error(
             "in NumPy, the write to {} at {}:{}:{} would have changed {} too, but here values "
             "never alias",
             write.text(), write.script->name, std::ranges::count(before, '\n') + 1,
             character_count(before.substr(before.rfind('\n') + 1)) + 1, other)
      .hint(
          "to change both, assign the result back; to keep them apart, take a copy() before "
          "the write");
}

void report_missed_write(const AliasPtr& alias, Reading reading, const Span& place) {
  if (place.script == nullptr) return;
  for (PastWrite& write : alias->history->writes()) {
    if (write.is_reported || !alias->misses(write, reading)) continue;
    if (place.script->is_python) throw missed_write(write.place, place).at(place).uncatchable();
    warn(place, [&] { return missed_write(write.place, place); });
    for (PastWrite& other : alias->history->writes()) {
      if (is_same_place(other.place, write.place)) other.is_reported = true;
    }
    return;
  }
}

/// Passes over the entries of a dict that are not loaded, as they would open members of a file.
void for_each_loaded_item(const Value& value, const std::function<void(const Value&)>& visit) {
  if (const auto* sequence = value.as<Sequence>()) std::ranges::for_each(sequence->items(), visit);
  if (dictionary_in(value) == nullptr) return;
  for (const Dictionary::Entry& entry : dictionary_in(value)->entries()) {
    if (const auto* given = entry.second.target<Dictionary::Given>()) visit(given->value);
  }
}

}  // namespace

bool is_mutable_in_python(const Value& value) {
  return value.is<NodePtr>() ? (*value.as<NodePtr>())->ndim() > 0
                             : value.is<GroupPtr>() || is_list(value);
}

AliasPtr new_alias(const Value* variable) {
  return std::make_shared<Alias>(Alias{std::make_shared<WriteHistory>(variable)});
}

void give_alias(Value& item) {
  if (!item.alias() && is_mutable_in_python(item)) item.set_alias(new_alias(nullptr));
}

Value without_aliases(const Value& value) {
  Value fresh = value;
  fresh.set_alias(nullptr);
  if (const auto* sequence = value.as<Sequence>()) {
    std::vector<Value> items = sequence->items();
    for (Value& item : items) item = without_aliases(item);
    return Sequence(sequence->kind(), std::move(items), sequence->fields());
  }
  if (!is_dict(value)) return fresh;
  for (const Dictionary::Entry& entry : dictionary_in(value)->entries()) {
    if (const auto* given = entry.second.target<Dictionary::Given>())
      unshared_dict(fresh).set(entry.first, without_aliases(given->value));
  }
  return fresh;
}

bool is_shared(const AliasPtr& alias) {
  return alias && (alias.use_count() > 1 || alias->history.use_count() > 1);
}

bool is_view_of_live_value(const Value& variable) {
  return is_shared(variable.alias()) && variable.alias()->history->owner() != &variable;
}

bool is_copied_by_index(const Value& container, const Value& key) {
  return container.is<NodePtr>() ? !key.is<std::string>() && !is_basic_index(key)
                                 : container.is<Sequence>() && key.is<Slice>();
}

AliasPtr alias_of_item(const AliasPtr& alias, const Value& container, const Value& key) {
  Alias item = *alias;
  ObjectPart& extent = item.extent;
  const auto* array = container.as<NodePtr>();
  if (is_member_key(container, key)) {
    extent = {followed_by_key(extent.keys, key_name(key))};
  } else if (container.is<Sequence>() && is_basic(key) && (key.is<Number>() || key.is<NodePtr>())) {
    extent = {followed_by_key(
        extent.keys,
        std::to_string(to_index(key) + (to_index(key) < 0 ? length_of(container) : 0)))};
  } else if (array != nullptr && extent.knows_axes && dictionary_in(key) == nullptr &&
             is_basic_index(key)) {
    narrow(extent, (*array)->shape(), key);
  } else if (!key.is<std::string>() || to_string(key) != "values") {
    extent.knows_axes = false;
  }
  return std::make_shared<Alias>(std::move(item));
}

AliasPtr alias_of_structure(const AliasPtr& alias) {
  Alias structure = *alias;
  structure.extent = {followed_by_key(alias->extent.keys, "")};
  return std::make_shared<Alias>(std::move(structure));
}

bool is_item_key(const Value& container, const Value& key) {
  return container.is<Sequence>() ? key.is<Number>() || (key.is<NodePtr>() && !has_items(key))
                                  : is_member_key(container, key);
}

Value with_alias_of_item(Value item, const Value& container, const Value& key) {
  if (!is_mutable_in_python(item)) return item;
  const bool has_objects = is_item_key(container, key);
  if (has_objects && item.alias()) return item;
  const bool is_view =
      item.is<NodePtr>() && !container.is<Sequence>() &&
      (key.is<std::string>() ? is_view_attribute(container, to_string(key)) : is_basic_index(key));
  item.set_alias(container.alias() && (has_objects || is_view)
                     ? alias_of_item(container.alias(), container, key)
                     : nullptr);
  return item;
}

Value with_alias_of_view(Value result, const Value& array) {
  if (!array.alias() || !(array.is<NodePtr>() || array.is<GroupPtr>())) return result;
  Alias view = *array.alias();
  view.extent.knows_axes = false;
  if (const auto* parts = result.as<Sequence>()) {
    std::vector<Value> items = parts->items();
    for (std::size_t index = 0; index < items.size(); ++index) {
      Alias part = view;
      part.extent.keys = followed_by_key(view.extent.keys, std::to_string(index));
      items[index].set_alias(std::make_shared<Alias>(std::move(part)));
    }
    return Sequence(parts->kind(), std::move(items));
  }
  if (is_mutable_in_python(result)) result.set_alias(std::make_shared<Alias>(std::move(view)));
  return result;
}

AliasPtr after_write(const AliasPtr& variable, const Write& write) {
  WriteHistory& history = *variable->history;
  Alias after = *variable;
  // As in `row = a[i]; row[0] = 1; a[i] = row`, a write over the part that missed an earlier write
  // supersedes it.
  const bool writes_back = write.source && write.source->history == variable->history;
  bool has_missed = false;
  bool supersedes = true;
  for (const PastWrite& past : history.writes()) {
    if (!variable->misses(past)) continue;
    has_missed = true;
    supersedes = supersedes && (past.lies_within(write.target->extent) ||
                                (writes_back && write.target->misses(past)));
  }
  if (!(has_missed && supersedes && writes_back)) {
    const bool goes_on = after.last_own_write == history.last_write();
    const ObjectPart& part = write.target->extent;
    history.add({write.place, {part.keys}, part.box, write.rebinds_item, ++writes_so_far});
    after.last_own_write = history.last_write();
    if (!goes_on || after.first_own_write == 0) after.first_own_write = history.last_write();
  }
  if (supersedes) after.writes_seen = history.bookmark();
  return std::make_shared<Alias>(std::move(after));
}

Index write_count() { return writes_so_far; }

void forget_writes_after(Index count, const Value& variable) {
  if (variable.alias())
    std::erase_if(variable.alias()->history->writes(),
                  [count](const PastWrite& write) { return write.number > count; });
  for_each_loaded_item(variable, [count](const Value& item) { forget_writes_after(count, item); });
}

bool may_be_stale(const AliasPtr& alias) {
  return alias && *alias->writes_seen < alias->history->last_write();
}

void warn_if_stale(const AliasPtr& alias, const Span& place) {
  if (may_be_stale(alias)) report_missed_write(alias, Reading::object, place);
}

void warn_if_resized(const Value& container, const Span& place) {
  if (!may_be_stale(container.alias())) return;
  if (is_dict(container)) warn_if_stale(container.alias(), place);
  if (is_list(container))
    report_missed_write(alias_of_structure(container.alias()), Reading::place, place);
}

void warn_if_replaced(const Value& container, const Value& key, const Span& place) {
  const AliasPtr& alias = container.alias();
  if (!may_be_stale(alias) || container.is<NodePtr>()) return;
  report_missed_write(alias_of_item(alias, container, key), Reading::place, place);
  report_missed_write(alias_of_structure(alias), Reading::place, place);
}

void warn_if_stale_at(const Value& container, const Value& key, const Span& place) {
  if (!may_be_stale(container.alias())) return;
  warn_if_replaced(container, key, place);
  warn_if_stale(alias_of_item(container.alias(), container, key), place);
}

void warn_of_stale_items(const Value& value, const Span& place) {
  if (writes_so_far == 0) return;
  for_each_loaded_item(value, [&](const Value& item) {
    warn_if_stale(item.alias(), place);
    warn_of_stale_items(item, place);
  });
}

}  // namespace ndc::interpreter
