#include "engine/library/python/python_calls.h"

#include <algorithm>

#include "engine/base/interrupt.h"
#include "engine/exec/materialize.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/operators.h"

namespace ndc::library {
namespace {

Value sum_of_items(const Sequence& items, Value total) {
  const auto is_float = [](const Value& item) {
    return std::get_if<double>(item.as<Number>()) != nullptr;
  };
  // As in Python, plain floats add up without the error of each step.
  if (items.items().size() > 1 && std::ranges::all_of(items.items(), is_float))
    return apply_binary("+", total, to_number(call("sum", {items})));
  for (const Value& item : items.items()) {
    throw_if_interrupted();
    total = apply_binary("+", total, is_list(item) ? to_array(item) : item);
    if (const auto* array = total.as<NodePtr>()) exec::limit_growth(*array);
  }
  return total;
}

/// Nothing for an array, or a group that stands for one.
std::optional<Value> copy_of_container(const Value& value) {
  if (is_list(value)) return list_of(value.as<Sequence>()->items());
  const auto* group = value.as<GroupPtr>();
  if (group == nullptr ||
      (dictionary_in(value) == nullptr && with_groups_opened(value).is<NodePtr>()))
    return std::nullopt;
  return changeable_copy(*group, [metadata = (*group)->metadata()] { return metadata; });
}

/// The first of the greatest, or of the least, as it is. Nothing unless there are several scalars.
std::optional<Value> extreme_of(const std::vector<Argument>& given, std::string_view beats) {
  const auto is_scalar = [](const Argument& argument) {
    const Value& value = argument.value;
    return argument.keyword.empty() && (value.is<Number>() || value.is<std::string>() ||
                                        (value.is<NodePtr>() && !has_items(value)));
  };
  if (given.size() < 2 || !std::ranges::all_of(given, is_scalar)) return std::nullopt;
  Value best = given[0].value;
  for (const Argument& argument : std::span(given).subspan(1)) {
    if (to_truth(apply_binary(beats, argument.value, best))) best = argument.value;
  }
  return best;
}

}  // namespace

std::optional<Value> python_copy(const Builtin& /*function*/, const std::vector<Argument>& given,
                                 bool /*is_bare_name*/) {
  return given.size() == 1 ? copy_of_container(given[0].value) : std::nullopt;
}

std::optional<Value> python_sum(const Builtin& /*function*/, const std::vector<Argument>& given,
                                bool is_bare_name) {
  const auto* items = given.empty() ? nullptr : given[0].value.as<Sequence>();
  if (items == nullptr || !items->fields().is_generator || given.size() > 2) return std::nullopt;
  if (given.size() == 1) return sum_of_items(*items, integer(0));
  const bool has_start = given[1].keyword == "start" || (is_bare_name && given[1].keyword.empty());
  return has_start ? std::optional(sum_of_items(*items, given[1].value)) : std::nullopt;
}

std::optional<Value> python_max(const Builtin& function, const std::vector<Argument>& given,
                                bool is_bare_name) {
  return is_bare_name && function.name == "max" ? extreme_of(given, ">") : std::nullopt;
}

std::optional<Value> python_min(const Builtin& function, const std::vector<Argument>& given,
                                bool is_bare_name) {
  return is_bare_name && function.name == "min" ? extreme_of(given, "<") : std::nullopt;
}

}  // namespace ndc::library
