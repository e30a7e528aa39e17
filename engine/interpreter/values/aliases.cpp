#include "engine/interpreter/values/aliases.h"

#include <algorithm>
#include <numeric>

#include "engine/base/warnings.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"

namespace ndc::interpreter {

/// A part of an object: a member or an item, and within an array a box.
struct ObjectPart {
  Strings keys = {};
  std::vector<Selection::Part> box = {};  ///< For each axis of the array. Empty for all of it.
  bool knows_axes = true;                 ///< If not, the box can be narrowed no further.
};

struct PastWrite {
  Span place;
  ObjectPart extent;
  bool rebinds_item;
  Index number;  ///< Among all the writes of the run.
  bool is_reported = false;
};

struct WriteHistory {
  const Value* owner;
  Index last_write = 0;
  std::vector<PastWrite> writes = {};  ///< One for each of the last few places.
};

namespace {

Index writes_so_far = 0;

std::pair<Index, Index> ends_of(const Interval& positions) {
  return std::minmax({positions.start, positions.last()});
}

bool intersect(const Interval& first, const Interval& second) {
  if (first.count == 0 || second.count == 0) return false;
  if (ends_of(first).second < ends_of(second).first ||
      ends_of(second).second < ends_of(first).first)
    return false;
  const Index period =
      std::gcd(first.count > 1 ? first.step : 0, second.count > 1 ? second.step : 0);
  return period == 0 || (first.start - second.start) % period == 0;
}

bool reaches(const PastWrite& write, const ObjectPart& reader) {
  const ObjectPart& written = write.extent;
  const auto [own, other] = std::ranges::mismatch(written.keys, reader.keys);
  if (own != written.keys.end()) return other == reader.keys.end();
  if (write.rebinds_item) return false;
  return written.box.size() != reader.box.size() ||
         std::ranges::equal(written.box, reader.box, intersect, &Selection::Part::positions,
                            &Selection::Part::positions);
}

/// An item that is nested deeper than the limit counts as its ancestor at that depth.
Strings followed_by_key(Strings keys, std::string key) {
  constexpr std::size_t deepest = 16;
  if (keys.size() < deepest) keys.push_back(std::move(key));
  return keys;
}

/// Whether a write to `target` replaces what an earlier one changed.
bool overwrites(const ObjectPart& target, const PastWrite& earlier) {
  return reaches({earlier.place, earlier.extent, false, 0}, target);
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
  Index writes_seen = 0;
  ObjectPart extent = {};

  bool misses(const PastWrite& write) const {
    return write.number > writes_seen && reaches(write, extent);
  }
};

bool is_mutable_in_python(const Value& value) {
  return value.is<NodePtr>() ? (*value.as<NodePtr>())->ndim() > 0
                             : value.is<GroupPtr>() || is_list(value);
}

AliasPtr new_alias(const Value* variable) {
  return std::make_shared<Alias>(Alias{std::make_shared<WriteHistory>(WriteHistory{variable})});
}

bool is_shared(const AliasPtr& alias) {
  return alias && (alias.use_count() > 1 || alias->history.use_count() > 1);
}

bool is_view_of_live_value(const Value& variable) {
  return is_shared(variable.alias()) && variable.alias()->history->owner != &variable;
}

AliasPtr alias_of_item(const AliasPtr& alias, const Value& container, const Value& key) {
  Alias item = *alias;
  ObjectPart& extent = item.extent;
  const auto* array = container.as<NodePtr>();
  if (container.is<GroupPtr>() && key.is<std::string>()) {
    extent = {followed_by_key(extent.keys, to_string(key))};
  } else if (container.is<Sequence>() && is_basic(key) && (key.is<Number>() || key.is<NodePtr>())) {
    extent = {followed_by_key(
        extent.keys,
        std::to_string(to_index(key) + (to_index(key) < 0 ? length_of(container) : 0)))};
  } else if (array != nullptr && extent.knows_axes && dictionary_in(key) == nullptr &&
             is_basic_index(key)) {
    narrow(extent, (*array)->shape(), key);
  } else {
    extent.knows_axes = false;
  }
  return std::make_shared<Alias>(std::move(item));
}

Value with_alias_of_item(Value item, const Value& container, const Value& key) {
  const bool has_objects = container.is<Sequence>()
                               ? key.is<Number>() || (key.is<NodePtr>() && !has_items(key))
                               : container.is<GroupPtr>() && key.is<std::string>();
  if ((has_objects && item.alias()) || !is_mutable_in_python(item)) return item;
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
  constexpr std::size_t most_places = 16;
  WriteHistory& history = *variable->history;
  Alias after = *variable;
  // As in `row = a[i]; row[0] = 1; a[i] = row`, a write over the part that missed an earlier write
  // supersedes it.
  bool has_missed = false;
  bool supersedes = true;
  for (const PastWrite& past : history.writes) {
    if (!variable->misses(past)) continue;
    has_missed = true;
    supersedes = supersedes && overwrites(write.target->extent, past);
  }
  if (!has_missed) {
    PastWrite record{write.place, write.target->extent, write.rebinds_item,
                     history.last_write = ++writes_so_far};
    const auto earlier = std::ranges::find_if(history.writes, [&](const PastWrite& past) {
      return past.place.script == write.place.script && past.place.begin == write.place.begin;
    });
    if (earlier != history.writes.end()) history.writes.erase(earlier);
    if (history.writes.size() == most_places) history.writes.erase(history.writes.begin());
    history.writes.push_back(std::move(record));
  }
  if (supersedes) after.writes_seen = history.last_write;
  return std::make_shared<Alias>(std::move(after));
}

Index write_count() { return writes_so_far; }

void forget_writes_after(Index count, const Value& variable) {
  if (variable.alias())
    std::erase_if(variable.alias()->history->writes,
                  [count](const PastWrite& write) { return write.number > count; });
}

bool may_be_stale(const AliasPtr& alias) {
  return alias && alias->writes_seen < alias->history->last_write;
}

void warn_if_stale(const AliasPtr& alias, const Span& place) {
  if (!may_be_stale(alias)) return;
  for (PastWrite& write : alias->history->writes) {
    if (write.is_reported || !alias->misses(write)) continue;
    const Script& script = *write.place.script;
    warn(place, [&] {
      const std::string_view before = std::string_view(script.text).substr(0, write.place.begin);
      return Error(
                 "in NumPy, the write to {} at {}:{}:{} would have changed {} too, but here values "
                 "never alias",
                 write.place.text(), script.name, std::ranges::count(before, '\n') + 1,
                 character_count(before.substr(before.rfind('\n') + 1)) + 1, place.text())
          .hint(
              "to change both, assign the result back; to keep them apart, take a copy() before "
              "the write");
    });
    write.is_reported = true;
    return;
  }
}

void warn_of_stale_items(const Value& value, const Span& place) {
  if (writes_so_far == 0) return;
  const auto check = [&](const Value& item) {
    if (item.alias()) warn_if_stale(item.alias(), place);
    warn_of_stale_items(item, place);
  };
  if (const auto* sequence = value.as<Sequence>()) std::ranges::for_each(sequence->items(), check);
  const Dictionary* const dictionary = dictionary_in(value);
  for (const Dictionary::Entry& entry : dictionary != nullptr
                                            ? std::span(dictionary->entries())
                                            : std::span<const Dictionary::Entry>()) {
    // Other entries would open the members of a file.
    if (const auto* given = entry.second.target<Dictionary::Given>()) check(given->value);
  }
}

}  // namespace ndc::interpreter
