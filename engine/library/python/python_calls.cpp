#include "engine/library/python/python_calls.h"

#include <algorithm>

#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/iteration.h"

namespace ndc::library {
namespace {

/// Nothing for an array, or a group that stands for one.
std::optional<Value> copy_of_container(const Value& value) {
  // Python's copy shares the items, and ndc's is one all the way down.
  if (!in_python() && (is_list(value) || is_dict(value))) {
    const Value copy = without_aliases(value);
    return is_list(copy) ? list_of(copy.as<Sequence>()->items()) : copy;
  }
  if (is_list(value)) return list_of(value.as<Sequence>()->items());
  const auto* group = value.as<GroupPtr>();
  if (is_dict(value)) return *group;
  if (group == nullptr ||
      (dictionary_in(value) == nullptr && with_groups_opened(value).is<NodePtr>()))
    return std::nullopt;
  return changeable_copy(*group, [metadata = (*group)->metadata()] { return metadata; });
}

bool is_for_python(const std::vector<Argument>& given) {
  const auto is_scalar = [](const Argument& argument) {
    const Value& value = argument.value;
    return argument.keyword.empty() && (value.is<Number>() || value.is<std::string>() ||
                                        (value.is<NodePtr>() && !has_items(value)));
  };
  const auto is_pythons = [](const Argument& argument) {
    return ndc::is_among(argument.keyword, "key default");
  };
  return (given.size() > 1 && std::ranges::all_of(given, is_scalar)) ||
         std::ranges::any_of(given, is_pythons);
}

}  // namespace

std::optional<Value> python_copy(const Builtin& /*function*/, const std::vector<Argument>& given,
                                 bool /*is_bare_name*/) {
  const bool is_deep = given.size() == 2 && given[1].keyword == "deep";
  if (given.size() != 1 && !is_deep) return std::nullopt;
  return copy_of_container(is_deep ? without_aliases(given[0].value) : given[0].value);
}

std::optional<Value> python_sum(const Builtin& /*function*/, const std::vector<Argument>& given,
                                bool is_bare_name) {
  const auto* items = given.empty() ? nullptr : given[0].value.as<Sequence>();
  if (items == nullptr || !items->fields().is_generator || given.size() > 2) return std::nullopt;
  const bool is_pythons = given.size() == 1 || given[1].keyword == "start" ||
                          (is_bare_name && given[1].keyword.empty());
  return is_pythons ? std::optional(call(*find_function("builtins.sum"), given)) : std::nullopt;
}

std::optional<Value> python_extreme(const Builtin& function, const std::vector<Argument>& given,
                                    bool is_bare_name) {
  if (!is_bare_name || in_python() || !ndc::is_among(function.name, "min max") ||
      !is_for_python(given))
    return std::nullopt;
  return call(*find_function(formatted("builtins.{}", function.name)), given);
}

}  // namespace ndc::library
