#include "parser/values/iteration.h"

#include "engine/core/error.h"
#include "engine/core/interrupt.h"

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
  if (const auto* group = value.as<GroupPtr>()) return std::ssize((*group)->names());
  const auto* array = value.as<NodePtr>();
  if (array == nullptr || (*array)->ndim() == 0) throw Error("{} has no items", describe(value));
  return (*array)->shape().front();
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
  const Index length = length_of(value);
  for (Index index = 0; index < length; ++index) {
    throw_if_interrupted();
    if (const auto* sequence = value.as<Sequence>()) {
      visit(sequence->items()[index]);
    } else if (const auto* range = value.as<Range>()) {
      visit(integer(range->positions.start + Int128{index} * range->positions.step));
    } else {
      visit(subscript(*value.as<NodePtr>(), {index}));
    }
  }
}

std::vector<Value> items_of(const Value& value) {
  require_sequence_length(length_of(value));
  std::vector<Value> items;
  for_each_item(value, [&](const Value& item) { items.push_back(item); });
  return items;
}

}  // namespace ndc
