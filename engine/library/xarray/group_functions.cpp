#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/values/aliases.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

GroupPtr to_group(const Value& value) {
  if (const auto* group = value.as<GroupPtr>()) return *group;
  throw Error("expected a group or a table, but got {}", describe(value));
}

/// From a group or pairs, and then from the keywords.
NamedValues named_values(const Arguments& given) {
  NamedValues all;
  for (const Value& source : given.rest()) {
    for (const Value& item : items_of(source)) {
      if (const auto* group = source.as<GroupPtr>()) {
        all.emplace_back(to_string(item), member_value(*group, to_string(item)));
      } else if (item.is<Sequence>() && length_of(item) == 2) {
        all.emplace_back(to_string(items_of(item)[0]), items_of(item)[1]);
      } else {
        throw Error("{} needs pairs of a name and a value, but got {}", given.function_name(),
                    describe(item));
      }
    }
  }
  for (const Argument* argument : given.other_keywords())
    all.emplace_back(argument->keyword, argument->value);
  return all;
}

Value members_as(const Arguments& given, Value (*make)(const std::string&, const Value&)) {
  const GroupPtr group = given.get({}, to_group);
  std::vector<Value> items;
  for (const std::string& name : listed_names(group))
    items.push_back(make(name, with_alias_of_item(member_value(group, name), given[{}], name)));
  return generator_of(std::move(items));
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
       "A group, from keywords, another group, or pairs of a name and a value.",
       "dict(low=1, high=[2, 3]).high",
       [](const Arguments& given) { return dictionary_of(named_values(given)); }},
      {"table", "*pairs, **columns",
       "As `dict`, for columns of one length. A single value is repeated.",
       "t = table(a=[1, 5], b=['x', 'y']); t[t.a > 3].b",
       [](const Arguments& given) { return table_of(named_values(given)); }},
      {"keys", "group", "The names of the members or columns, as a list.", "dict(a=1, b=2).keys()",
       [](const Arguments& given) { return list_of(items_of(given.get({}, to_group))); }},
      {"values", "group", "The members or columns, as a list.", "dict(a=1, b='x').values()",
       [](const Arguments& given) {
         return members_as(given,
                           [](const std::string& /*name*/, const Value& value) { return value; });
       }},
      {"items", "group", "A list of each name and its member.", "dict(a=1, b=2).items()",
       [](const Arguments& given) {
         return members_as(given, [](const std::string& name, const Value& value) {
           return tuple_of({name, value});
         });
       }},
      {"get", "group, name, default=None", "A member, or `default` if there is none of that name.",
       "dict(a=1).get('b', 0)",
       [](const Arguments& given) {
         return find_member(given.get({}, to_group), given.get("name", to_string))
             .value_or(given["default"]);
       }},
      {"attrs", "x",
       "The attributes of an array or a group, as a group. They can be assigned to, and deleted.",
       "arange(3).attrs", attributes, Method::passthrough, Traits{Form::attribute}},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
