#include "engine/interpreter/values/iteration.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/values/aliases.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/object.h"
#include "engine/interpreter/values/untrusted_text.h"

namespace ndc::interpreter {
namespace {

Items strings_as_items(Strings strings) {
  const Index count = std::ssize(strings);
  return {count, [strings = std::move(strings)](Index index) { return Value(strings[index]); }};
}

Strings characters_of(std::string_view text) {
  Strings characters;
  for (; !text.empty(); text.remove_prefix(characters.back().size()))
    characters.emplace_back(first_characters(text, 1));
  return characters;
}

Items batched_strings(const SourcePtr& text) {
  const Index size = text->type().size();
  return {size, [text, size, first = Index{-1}, batch = Strings()](Index index) mutable {
            if (const Index wanted = index - index % text_batch; wanted != first) {
              batch = read_strings(*text, wanted, std::min(text_batch, size - wanted));
              first = wanted;
            }
            return Value(untrusted_text(batch[index - first]));
          }};
}

}  // namespace

void require_sequence_length(Int128 length) {
  if (length <= max_sequence_length) return;
  throw Error("a list, tuple or string can have at most {} items", max_sequence_length)
      .hint("arrays have no such limit");
}

Index length_of(const Value& value) {
  if (const auto* sequence = value.as<Sequence>()) return std::ssize(sequence->items());
  if (const auto* text = value.as<std::string>()) return character_count(*text);
  if (const auto* range = value.as<Range>()) return range->positions.count;
  if (const auto* group = value.as<GroupPtr>()) {
    const Shape rows = (*group)->rows().value_or(Shape());
    return rows.empty() ? item_count(value) : rows[0];
  }
  const auto* array = value.as<NodePtr>();
  if (array == nullptr || (*array)->ndim() == 0) throw Error("{} has no items", describe(value));
  return (*array)->shape().front();
}

Index item_count(const Value& value) {
  if (const Dictionary* own = dictionary_in(value);
      own && own->origin() != Dictionary::Origin::dataset)
    return std::ssize(own->entries());
  const auto* group = value.as<GroupPtr>();
  return group != nullptr ? std::ssize(listed_names(*group)) : length_of(value);
}

std::vector<Value> Items::all() const {
  require_sequence_length(count);
  std::vector<Value> values;
  values.reserve(count);
  for (Index index = 0; index < count; ++index) {
    throw_if_interrupted();
    values.push_back(at(index));
  }
  return values;
}

Items items_in(const Value& value) {
  if (const auto* object = value.as<ObjectPtr>()) {
    if (std::optional<Items> items = (*object)->items()) return std::move(*items);
  }
  if (const auto* group = value.as<GroupPtr>()) return strings_as_items(listed_names(*group));
  if (const auto* text = value.as<std::string>()) return strings_as_items(characters_of(*text));
  if (is_text_array(value) && (*value.as<NodePtr>())->ndim() == 1)
    return batched_strings(exec::readable_source(*value.as<NodePtr>()));
  if (const auto* range = value.as<Range>()) {
    const Interval all = range->positions;
    return {all.count, [all](Index index) { return integer(all.start + Int128{index} * all.step); },
            all};
  }
  return {length_of(value), [value](Index index) {
            if (const auto* sequence = value.as<Sequence>())
              return with_alias_of_item(sequence->items()[index], value, integer(index));
            if (const auto* array = value.as<NodePtr>()) exec::materialize_if_reused(*array);
            return with_alias_of_item(subscript_of(value, integer(index)), value, integer(index));
          }};
}

std::vector<Value> items_of(const Value& value) { return items_in(value).all(); }

}  // namespace ndc::interpreter
