#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Value to_group(const Value& value) {
  if (value.is<GroupPtr>()) return value;
  throw type_error("expected a group or a table, but got {}", describe(value));
}

/// From groups or pairs, and then from the keywords.
Value update_from(Value& dict, const Arguments& given) {
  for (const Value& source : given.rest()) update_dict(dict, source);
  for (const Argument* argument : given.other_keywords())
    set_item(dict, std::string(argument->keyword), argument->value);
  return None{};
}

Value new_dict(const Arguments& given) {
  Value dict = dictionary_of({});
  update_from(dict, given);
  return dict;
}

Value new_table(const Arguments& given) {
  NamedValues columns;
  for (const auto& [name, open] : entries_of(*new_dict(given).as<GroupPtr>()))
    columns.emplace_back(name, open());
  return table_of(columns);
}

/// In Python a view follows its dict, so a later change to that makes this one stale.
Value view_of_dict(const Value& group, std::vector<Value> items, const Fields& fields) {
  Value view = Sequence(Sequence::Kind::list, std::move(items), fields);
  if (in_python()) view.set_alias(group.alias());
  return view;
}

Value members_as(const Arguments& given, std::string_view title,
                 Value (*make)(const Value& key, const Value& member)) {
  const Value group = given.get({}, to_group);
  std::vector<Value> items = keys_of(group);
  for (Value& item : items)
    item = make(item, with_alias_of_item(subscript_of(group, item), group, item));
  return view_of_dict(group, std::move(items), {.title = title, .is_generator = true});
}

Value key_list(const Arguments& given) {
  const Value group = given.get({}, to_group);
  return given.function_name() == "keys"
             ? view_of_dict(group, keys_of(group), {.title = "dict_keys"})
             : list_of(keys_of(group));
}

Value pop_member(Value& dict, const Arguments& given) {
  const bool falls_back = given.find("default") != nullptr && !find_item(dict, given["key"]);
  return falls_back ? given["default"] : remove_item(dict, given["key"]);
}

Value pop_last_member(Value& dict, const Arguments& /*given*/) {
  if (length_of(dict) == 0) throw Error("this dict is empty").as(ExceptionClass::key_error);
  const Value key = key_of(dictionary_in(dict)->entries().back());
  return tuple_of({key, remove_item(dict, key)});
}

Value member_or_default(Value& dict, const Arguments& given) {
  if (!find_item(dict, given["key"])) set_item(dict, given["key"], given["default"]);
  return subscript_of(dict, given["key"]);
}

Value dict_from_keys(const Arguments& given) {
  Value dict = dictionary_of({});
  Value item = given["value"];
  // In Python, every key has the same object.
  if (in_python()) give_alias(item);
  for (const Value& key : given.get({}, items_of)) set_item(dict, key, item);
  return dict;
}

Value attributes(const Arguments& given) {
  if (!is_numeric(given["x"]) && !given["x"].is<GroupPtr>() && !given["x"].is<std::string>())
    throw Error("{} has no attributes", describe(given["x"]));
  return attributes_in(given["x"]);
}

}  // namespace

Builtins group_functions() {
  Builtins functions{
      {"dict", "*pairs, **members",
       "A dict, from keywords, a group, or pairs of a key and a value.",
       "dict(low=1, high=[2, 3]).high", new_dict},
      {"table", "*pairs, **columns",
       "As `dict`, for columns of one length. A single value is repeated.",
       "t = table(a=[1, 5], b=['x', 'y']); t[t.a > 3].b", new_table},
      {"keys", "group", "The names of the members or columns, as a list.", "dict(a=1, b=2).keys()",
       key_list},
      {"values", "group", "The members or columns, as a list.", "dict(a=1, b='x').values()",
       [](const Arguments& given) {
         return members_as(given, "dict_values",
                           [](const Value& /*key*/, const Value& member) { return member; });
       }},
      {"items", "group", "A list of each name and its member.", "dict(a=1, b=2).items()",
       [](const Arguments& given) {
         return members_as(given, "dict_items", [](const Value& key, const Value& member) {
           return tuple_of({key, member});
         });
       }},
      {"get", "group, name, default=None", "A member, or `default` if there is none of that name.",
       "dict(a=1).get('b', 0)",
       [](const Arguments& given) {
         return find_item(given.get({}, to_group), given["name"]).value_or(given["default"]);
       }},
      changing({"dict.update",
                "dict, *pairs, **members",
                "Sets the items that `dict` would make of the arguments.",
                "d = {1: 'a'}; d.update({2: 'b'}); d",
                {}},
               update_from),
      changing({"dict.setdefault",
                "dict, key, default=None",
                "The item, which is first set to `default` if there is none.",
                "d = {}; d.setdefault('a', []).append(1); d",
                {}},
               member_or_default, {.gives_item = true}),
      changing({"dict.pop",
                "dict, key, default=None",
                "Takes an item out and gives it, or else `default`.",
                "d = {'a': 1}; d.pop('a'), d",
                {}},
               pop_member),
      changing({"dict.popitem",
                "dict",
                "Takes the last item out, and gives its key and value.",
                "{'a': 1, 'b': 2}.popitem()",
                {}},
               pop_last_member),
      changing({"dict.clear", "dict", "Takes out all the items.", "d = {'a': 1}; d.clear(); d", {}},
               [](Value& dict, const Arguments& /*given*/) -> Value {
                 dict = dictionary_of({});
                 return None{};
               }),
      {"dict.fromkeys", "keys, value=None", "A dict with one value for all the keys.",
       "dict.fromkeys('ab', 0)", dict_from_keys},
      {"dict.files", "group", "`keys`, as NumPy has it for a .npz file.", "{'a': 1}.files",
       key_list, Method::passthrough, Traits{Form::attribute}},
      {"ndarray.close", "group", "Does nothing, as a file needs no closing.",
       "g = dict(a=1); g.close(); g.a", [](const Arguments& /*given*/) { return None{}; }},
      {"attrs", "x",
       "The attributes of an array or a group, as a group. They can be assigned to, and deleted.",
       "arange(3).attrs", attributes, Method::passthrough, Traits{Form::attribute}},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
