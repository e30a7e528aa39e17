#include "engine/library/xarray/spellings.h"

#include <algorithm>

#include "engine/interpreter/calls/member_wise.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"

namespace ndc::library {
namespace {

bool is_labelled(const Value& value) {
  if (const auto* list = value.as<Sequence>())
    return !list->items().empty() && std::ranges::all_of(list->items(), is_labelled);
  return kind_as<Named>(value) != nullptr || is_flat_dataset(value);
}

bool is_names(const Value& value) {
  return value.is<Ellipsis>() || (!value.is<NodePtr>() && holds_text(value));
}

bool has_xarray_keyword(const std::vector<Argument>& given) {
  return std::ranges::any_of(given, [](const Argument& argument) {
    return !argument.keyword.empty() &&
           ndc::is_among(argument.keyword, "dim skipna keep_attrs min_count drop");
  });
}

bool is_whole_dataset(const Value& value) {
  return has_several_arrays(value) && is_flat_dataset(value);
}

/// Whether a program that was written for Python gave it, and there it would be xarray's object.
bool is_labelled_for_python(const Argument& subject) {
  return subject.span.script != nullptr && subject.span.script->is_python &&
         subject.keyword.empty() && !subject.value.is<Sequence>() && !is_dict(subject.value) &&
         is_labelled(subject.value);
}

}  // namespace

bool names_dimensions(const Builtin& function, const std::vector<Argument>& given) {
  return is_labelled_for_python(given[0]) || names_dimensions_in_method(function, given);
}

bool names_dimensions_in_method(const Builtin& /*function*/, const std::vector<Argument>& given) {
  if (given[0].is_receiver && is_labelled_for_python(given[0])) return true;
  if (given.size() == 1) return false;
  // A name may follow one other argument, as in `x.quantile(0.9, "time")`.
  const auto is_axis = [&](const Argument& argument) {
    return is_names(argument.value) &&
           (argument.keyword.empty()
                ? &argument == &given[1] ||
                      (&argument == &given[1] + 1 && given[1].keyword.empty() &&
                       !is_names(given[1].value) && !given[1].value.is<None>())
                : argument.keyword == "axis");
  };
  if (given[0].value.is<Sequence>() || !given[0].keyword.empty()) return false;
  return has_xarray_keyword(given) ||
         (std::ranges::any_of(given, is_axis) && is_labelled(given[0].value));
}

bool names_dimension_first(const Builtin& /*function*/, const std::vector<Argument>& given) {
  return has_xarray_keyword(given) || (given.size() > 1 && given[1].keyword.empty() &&
                                       is_names(given[1].value) && is_labelled(given[0].value));
}

bool has_dimension_keywords(const Builtin& function, const std::vector<Argument>& given) {
  if (!given[0].keyword.empty() ||
      (!may_have_kind(given[0].value) && !attached_labels(given[0].value)))
    return false;
  // The first parameter has its argument already, so a keyword of that name is a dimension.
  const std::string parameters = parameters_text(function) + ",";
  const auto is_mapping = [&](const Argument& argument) {
    if (&argument == given.data()) return false;
    if (argument.keyword.empty())
      return &argument == &given[1] &&
             (dictionary_in(argument.value) != nullptr || is_names(argument.value));
    return parameters.find(formatted(", {},", argument.keyword)) == parameters.npos &&
           parameters.find(formatted(", {}=", argument.keyword)) == parameters.npos;
  };
  return std::ranges::any_of(given, is_mapping) || is_whole_dataset(given[0].value);
}

bool needs_labels_to_mask(const Builtin& /*function*/, const std::vector<Argument>& given) {
  return has_xarray_keyword(given) || (given.size() > 1 && given[1].value.is<Closure>());
}

bool is_on_named(const Builtin& /*function*/, const std::vector<Argument>& given) {
  const Value& subject = given[0].value;
  if (has_xarray_keyword(given) || is_whole_dataset(subject)) return true;
  if (subject.is<Sequence>() || !(is_labelled(subject) || attached_labels(subject))) return false;
  return std::ranges::all_of(std::span(given).subspan(1), [](const Argument& argument) {
    return argument.keyword.empty() && is_names(argument.value);
  });
}

}  // namespace ndc::library
