#include "engine/interpreter/values/value.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/datasets/tables.h"
#include "parser/tree.h"

#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/interpreter/values/object.h"
#include "engine/interpreter/values/picture.h"

namespace ndc::interpreter {

Sequence::Sequence(Kind kind, std::vector<Value> items, Fields fields)
    : items_(std::make_shared<std::vector<Value>>(std::move(items))), fields_(fields), kind_(kind) {
  for (Value& item : *items_) admit(item);
}

void Sequence::admit(Value& item) {
  depth_ = std::max(depth_, depth_around(item));
  others_ += interpreter::is_numeric(item) ? 0 : 1;
  give_alias(item);
}

void Sequence::set(Index position, Value item) {
  admit(item);
  if (items_.use_count() > 1) items_ = std::make_shared<std::vector<Value>>(*items_);
  if (position == std::ssize(*items_)) return items_->push_back(std::move(item));
  Value& place = (*items_)[position];
  others_ -= interpreter::is_numeric(place) ? 0 : 1;
  place = std::move(item);
}

void Sequence::splice(Index start, Index count, std::vector<Value> added) {
  require_sequence_length(std::ssize(*items_) - count + std::ssize(added));
  for (Value& item : added) admit(item);
  if (items_.use_count() > 1) items_ = std::make_shared<std::vector<Value>>(*items_);
  const auto first = items_->begin() + start;
  others_ -=
      static_cast<int>(std::count_if(first, first + count, std::not_fn(interpreter::is_numeric)));
  items_->insert(items_->erase(first, first + count), std::make_move_iterator(added.begin()),
                 std::make_move_iterator(added.end()));
  fields_ = {};
}

int depth_of(const Value& value) {
  if (const auto* sequence = value.as<Sequence>()) return sequence->depth();
  if (const auto* object = value.as<ObjectPtr>()) return (*object)->depth();
  const Dictionary* dictionary = dictionary_in(value);
  return dictionary != nullptr ? dictionary->depth() : 0;
}

int depth_around(const Value& item) {
  const int depth = 1 + depth_of(item);
  if (depth <= max_nesting) return depth;
  throw Error("this is nested more than {} levels deep, which is the limit", max_nesting)
      .uncatchable();
}

bool is_tuple(const Value& value) {
  return value.is<Sequence>() && value.as<Sequence>()->is_tuple();
}

bool is_list(const Value& value) { return value.is<Sequence>() && !is_tuple(value); }

std::span<const Value> tuple_items(const Value& value) {
  return is_tuple(value) ? value.as<Sequence>()->items() : std::span(&value, 1);
}

bool is_text_array(const Value& value) {
  return value.is<NodePtr>() && is_text((*value.as<NodePtr>())->dtype());
}

bool is_numeric(const Value& value) {
  if (const auto* sequence = value.as<Sequence>()) return sequence->is_numeric();
  if (const Dictionary* own = dictionary_in(value))
    return own->rows() || own->origin() == Dictionary::Origin::dataset;
  return value.is<Number>() || value.is<NodePtr>() || value.is<GroupPtr>() || value.is<Range>();
}

Value integer(Int128 value) { return Number(value); }

Value boolean(bool value) { return Number(value); }

Value tuple_of(std::vector<Value> items) {
  return Sequence(Sequence::Kind::tuple, std::move(items));
}

Value list_of(std::vector<Value> items) { return Sequence(Sequence::Kind::list, std::move(items)); }

Value generator_of(std::vector<Value> items) {
  return Sequence(Sequence::Kind::list, std::move(items), {.is_generator = true});
}

Value named_tuple(Fields fields, std::vector<Value> items) {
  return Sequence(Sequence::Kind::tuple, std::move(items), fields);
}

Value tuple_of_arrays(const std::vector<NodePtr>& arrays) {
  return tuple_of({arrays.begin(), arrays.end()});
}

Value tuple_of_indices(const std::vector<Index>& indices) {
  std::vector<Value> items(indices.size());
  std::transform(indices.begin(), indices.end(), items.begin(), integer);
  return tuple_of(std::move(items));
}

Value one_or_tuple(const std::vector<NodePtr>& arrays) {
  return arrays.size() == 1 ? arrays[0] : tuple_of_arrays(arrays);
}

Value with_lone_string(Value value) {
  return is_text_array(value) && (*value.as<NodePtr>())->ndim() == 0 ? only_string(value)
                                                                     : std::move(value);
}

Value value_of(const Member& member) {
  return with_data_frame_as_table(with_lone_string(exact_value_of(member)));
}

Value exact_value_of(const Member& member) {
  const auto* group = std::get_if<GroupPtr>(&member);
  return group != nullptr ? *group : array_of_its_kind(std::get<SourcePtr>(member));
}

std::string describe(const Value& value) {
  if (const auto* number = value.as<Number>()) {
    return std::array{"a bool", "an integer", "a float", "a complex number"}[number->index()];
  }
  if (const auto* array = value.as<NodePtr>()) {
    return formatted("{} array of {} {}",
                     value.kind() ? formatted("a {}", value.kind()->name()) : "an",
                     (*array)->dtype(), (*array)->shape());
  }
  if (const auto* sequence = value.as<Sequence>())
    return sequence->is_tuple() ? "a tuple" : "a list";
  if (dictionary_in(value) != nullptr)
    return table_value(value) ? "a table" : is_numeric(value) ? "a dataset" : "a dict";
  if (const auto* group = value.as<GroupPtr>())
    return formatted("the {} {}", kind_name(*group), (*group)->address());
  if (value.is<std::string>()) return "a string";
  if (value.is<DType>()) return "a dtype";
  if (value.is<Range>()) return "a range";
  if (const auto* picture = value.as<PicturePtr>()) return (*picture)->description();
  if (const auto* object = value.as<ObjectPtr>()) return (*object)->description();
  if (value.is<Slice>()) return "a slice";
  if (value.is<Ellipsis>()) return "'...'";
  if (const auto* space = value.as<BuiltinNamespace>()) {
    if (space->seeds) return "a random generator";
    return space->prefix.empty() ? "np"
                                 : std::string(space->prefix.substr(0, space->prefix.size() - 1));
  }
  return value.is<None>() ? "None" : "a function";
}

}  // namespace ndc::interpreter
