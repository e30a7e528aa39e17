#include "parser/values/iteration.h"

#include "engine/core/error.h"
#include "engine/core/interrupt.h"
#include "parser/values/members.h"

namespace ndc {

void require_sequence_length(Int128 length) {
  if (length <= max_sequence_length) return;
  throw Error("a list, tuple or string can have at most {} items", max_sequence_length)
      .hint("arrays have no such limit");
}

Index length_of(const Value& value) {
  if (const auto* sequence = value.as<Sequence>()) return std::ssize(sequence->items());
  if (const auto* text = value.as<std::string>()) return character_count(*text);
  if (const auto* range = value.as<Range>()) return range->positions.count;
  if (const auto* text = value.as<TextPtr>()) return (*text)->shape.at(0);
  if (const auto* group = value.as<GroupPtr>()) {
    const Shape rows = (*group)->rows().value_or(Shape());
    return rows.empty() ? item_count(value) : rows[0];
  }
  const auto* array = value.as<NodePtr>();
  if (array == nullptr || (*array)->ndim() == 0) throw Error("{} has no items", describe(value));
  return (*array)->shape().front();
}

Index item_count(const Value& value) {
  const auto* group = value.as<GroupPtr>();
  return group != nullptr ? std::ssize((*group)->names()) : length_of(value);
}

void for_each_item(const Value& value, const std::function<void(const Value&)>& visit) {
  if (const auto* group = value.as<GroupPtr>()) {
    for (const std::string& name : (*group)->names()) visit(name);
    return;
  }
  if (const auto* text = value.as<std::string>()) {
    for (std::string_view rest = *text; !rest.empty();) {
      const std::string_view character = first_characters(rest, 1);
      visit(std::string(character));
      rest.remove_prefix(character.size());
    }
    return;
  }
  if (const auto* text = value.as<TextPtr>(); text != nullptr && (*text)->shape.size() == 1) {
    return (*text)->for_each_batch([&](Index /*first*/, const Strings& strings) {
      for (const std::string& string : strings) visit(string);
    });
  }
  const Index length = length_of(value);
  for (Index index = 0; index < length; ++index) {
    throw_if_interrupted();
    if (const auto* sequence = value.as<Sequence>()) {
      visit(sequence->items()[index]);
    } else if (const auto* range = value.as<Range>()) {
      visit(integer(range->positions.start + Int128{index} * range->positions.step));
    } else {
      visit(subscript_of(value, integer(index)));
    }
  }
}

std::vector<Value> items_of(const Value& value) {
  require_sequence_length(item_count(value));
  std::vector<Value> items;
  for_each_item(value, [&](const Value& item) { items.push_back(item); });
  return items;
}

}  // namespace ndc
