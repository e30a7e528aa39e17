#include "engine/interpreter/values/iteration.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/result_tuple.h"
#include "engine/interpreter/values/untrusted_text.h"

namespace ndc::interpreter {
namespace {

Items characters_of(const std::string& text) {
  if (is_ascii(text))
    return {std::ssize(text), [text](Index index) { return Value(std::string(1, text[index])); }};
  const std::vector<std::string_view> characters = split_characters(text);
  return {std::ssize(characters), [all = Strings(characters.begin(), characters.end())](
                                      Index index) { return Value(all[index]); }};
}

class Iterator final : public Object, public std::enable_shared_from_this<Iterator> {
 public:
  explicit Iterator(Items items) : items_(std::move(items)) {}

  std::string_view type_name() const override { return "iterator"; }
  std::string description() const override { return "an iterator"; }
  int depth() const override { return items_.depth + 1; }

  std::optional<Items> items() const override {
    const auto self = shared_from_this();
    const auto take = [self, start = next_](Index index) {
      if (self->next_ != start + index) {
        throw Error("an iterator cannot be used while something else goes through it")
            .hint("make a list of it, and index that")
            .uncatchable();
      }
      return self->items_.at(self->next_++);
    };
    return Items{items_.count - next_, take, {}, items_.at_end, depth()};
  }

 private:
  Items items_;
  mutable Index next_ = 0;
};

Value item_at(const Value& value, Index index) {
  const auto* sequence = value.as<Sequence>();
  if (const auto* array = value.as<NodePtr>()) exec::materialize_if_reused(*array);
  // A view's Alias is that of its dict, whose keys are not these positions.
  if (is_dict_view(value)) return sequence->items()[index];
  Value item = read_item(
      sequence != nullptr ? sequence->items()[index] : subscript_of(value, integer(index)), value,
      integer(index));
  if (sequence != nullptr) warn_if_stale(item.alias(), CurrentSpan::get());
  return item;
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
  throw Error("a list, tuple, dict or string can have at most {} items", max_sequence_length)
      .hint("arrays have no such limit")
      .uncatchable();
}

Index length_of(const Value& value) {
  if (const auto* sequence = value.as<Sequence>()) return std::ssize(sequence->items());
  if (const auto* text = value.as<std::string>()) return character_count(*text);
  if (const auto* range = value.as<Range>()) return range->positions.count;
  if (const auto* result = object_as<ResultTuple>(value)) return length_of(result->tuple());
  if (const auto* group = value.as<GroupPtr>()) {
    const Shape rows = (*group)->rows().value_or(Shape());
    if (!rows.empty()) return rows[0];
    const Dictionary* const own = dictionary_in(value);
    const bool lists_all = own != nullptr && own->origin() != Dictionary::Origin::dataset;
    return lists_all ? own->size() : std::ssize(listed_names(*group));
  }
  const auto* array = value.as<NodePtr>();
  if (array == nullptr || (*array)->ndim() == 0)
    throw type_error("{} has no items", describe(value));
  return (*array)->shape().front();
}

std::vector<Value> Items::all() const {
  require_sequence_length(count);
  std::vector<Value> values;
  values.reserve(count);
  for (Index index = 0; index < count; ++index) {
    throw_if_interrupted();
    values.push_back(at(index));
  }
  if (at_end) at_end();
  return values;
}

Items items_in(const Value& value) {
  if (const auto* object = value.as<ObjectPtr>()) {
    if (std::optional<Items> items = (*object)->items()) return std::move(*items);
  }
  if (value.is<GroupPtr>()) return items_in(tuple_of(keys_of(value)));
  if (const auto* text = value.as<std::string>()) return characters_of(*text);
  if (is_text_array(value) && (*value.as<NodePtr>())->ndim() == 1)
    return batched_strings(exec::readable_source(*value.as<NodePtr>()));
  if (const auto* range = value.as<Range>()) {
    const Interval all = range->positions;
    return {all.count, [all](Index index) { return integer(all.start + Int128{index} * all.step); },
            all};
  }
  const auto shared = std::make_shared<const Value>(value);
  Items items{length_of(value), [shared](Index index) { return item_at(*shared, index); }};
  items.at_end = [shared] { warn_if_resized(*shared, CurrentSpan::get()); };
  items.depth = depth_of(value);
  return items;
}

std::vector<Value> items_of(const Value& value) { return items_in(value).all(); }

Value iterator_of(Items items) {
  Value iterator = ObjectPtr(std::make_shared<Iterator>(std::move(items)));
  depth_around(iterator);
  return iterator;
}

bool is_iterator(const Value& value) { return object_as<Iterator>(value) != nullptr; }

Value iterator_or_list(Items items) {
  return in_python() ? iterator_of(std::move(items)) : list_of(items.all());
}

}  // namespace ndc::interpreter
