#include "engine/interpreter/values/dicts.h"

#include <cmath>

#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/classes.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/members.h"

namespace ndc::interpreter {
namespace {

/// Nothing for a value that cannot be a key.
std::optional<std::string> key_spelling(const Value& key) {
  if (const auto* array = key.as<NodePtr>()) {
    if ((*array)->ndim() > 0) return std::nullopt;
    return is_number((*array)->dtype()) ? key_spelling(to_number(key)) : value_text(key);
  }
  if (const auto* number = key.as<Number>()) {
    const auto* real = std::get_if<double>(number);
    const bool is_whole = real != nullptr ? std::trunc(*real) == *real && std::abs(*real) < 0x1p127
                                          : !std::holds_alternative<ComplexNumber>(*number);
    return is_whole ? integer_text(integer_value(*number)) : value_text(key);
  }
  if (is_tuple(key)) {
    std::string spelling = "(";
    for (const Value& item : tuple_items(key)) {
      const std::optional<std::string> part = key_spelling(item);
      if (!part) return std::nullopt;
      spelling.append(*part) += ',';
    }
    return spelling + ')';
  }
  const bool is_plain = key.is<std::string>() || key.is<None>() || key.is<DType>() ||
                        (key.is<Slice>() && in_python()) || key.is<const Builtin*>() ||
                        object_as<Class>(key) != nullptr;
  return is_plain ? std::optional(value_text(key, {.quote = true})) : std::nullopt;
}

}  // namespace

bool is_dict(const Value& value) {
  const Dictionary* const own = dictionary_in(value);
  return own != nullptr && own->origin() == Dictionary::Origin::program && !own->rows();
}

bool is_dict_view(const Value& value) {
  return is_list(value) && !value.as<Sequence>()->fields().title.empty();
}

bool is_member_key(const Value& container, const Value& key) {
  if (!container.is<GroupPtr>()) return false;
  return key.is<std::string>() || (is_dict(container) && (key.is<Number>() || key_spelling(key)));
}

std::string key_name(const Value& key) {
  if (const auto* name = key.as<std::string>()) return *name;
  const std::optional<std::string> spelling = key_spelling(key);
  if (!spelling) {
    throw type_error("{} cannot be a key", describe(key))
        .hint("a key is a string, a number, None, or a tuple of those");
  }
  // No UTF-8 text has this byte.
  return '\xff' + *spelling;
}

Value key_of(const Dictionary::Entry& entry) {
  const auto* const given = entry.second.target<Dictionary::Given>();
  return given != nullptr && given->key ? *given->key : entry.first;
}

std::vector<Value> keys_of(const Value& group) {
  if (!is_dict(group)) {
    const Strings names = listed_names(*group.as<GroupPtr>());
    return {names.begin(), names.end()};
  }
  std::vector<Value> keys(dictionary_in(group)->size());
  std::ranges::transform(dictionary_in(group)->entries(), keys.begin(), key_of);
  return keys;
}

std::optional<Value> find_item(const Value& group, const Value& key) {
  return find_member(*group.as<GroupPtr>(), is_dict(group) ? key_name(key) : to_string(key));
}

Error missing_key(const Value& dict, const Value& key) {
  Error error("this dict has no key {}", value_text(key, {.quote = true}));
  // A loop may catch many of these, so a long dict is not searched.
  constexpr Index most_searched = 1000;
  const Dictionary& own = *dictionary_in(dict);
  if (key.is<std::string>() && own.has_only_names() && own.size() <= most_searched)
    error.suggest(to_string(key), own.names());
  return error.as(ExceptionClass::key_error)
      .carrying(std::make_shared<Exception>(ExceptionClass::key_error, std::vector{key}));
}

Dictionary& unshared_dict(Value& dict) {
  GroupPtr& group = *dict.as_changeable<GroupPtr>();
  if (group.use_count() > 1) group = std::make_shared<Dictionary>(*dictionary_in(dict));
  return const_cast<Dictionary&>(*dictionary_in(dict));
}

void set_item(Value& dict, const Value& key, Value item) {
  const std::string name = key_name(key);
  require_sequence_length(dictionary_in(dict)->size() + 1);
  unshared_dict(dict).set(name, std::move(item),
                          key.is<std::string>() ? nullptr : std::make_shared<Value>(key));
}

Value remove_item(Value& dict, const Value& key) {
  std::optional<Value> item = find_item(dict, key);
  if (!item) throw missing_key(dict, key);
  unshared_dict(dict).remove(key_name(key));
  return std::move(*item);
}

void update_dict(Value& dict, const Value& source) {
  for (const Value& item : items_of(source)) {
    if (source.is<GroupPtr>()) {
      set_item(dict, item, with_alias_of_item(subscript_of(source, item), source, item));
      continue;
    }
    if (!(item.is<GroupPtr>() || has_items(item) || item.is<std::string>()) || length_of(item) != 2)
      throw Error("a dict is made of pairs of a key and a value, but this is {}", describe(item));
    const std::vector<Value> pair = items_of(item);
    set_item(dict, pair[0], pair[1]);
  }
}

}  // namespace ndc::interpreter
