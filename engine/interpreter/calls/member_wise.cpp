#include "engine/interpreter/calls/member_wise.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/base/interrupt.h"
#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/kinds/named.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/member_cache.h"
#include "engine/interpreter/values/members.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::interpreter {
namespace {

/// It counts up to two. Text and coordinates do not count, and nothing is computed.
int array_count(const Value& value) {
  if (!is_plain_group(value)) return is_numeric(value) && !is_text_array(value) ? 1 : 0;
  const GroupPtr& group = *value.as<GroupPtr>();
  if (dictionary_in(value) == nullptr) {
    try {
      cached_only_array(group);
      return 1;
    } catch (const Error&) {
      return group->names().empty() ? 0 : 2;
    }
  }
  int count = 0;
  for (const auto& [name, open] : dictionary_in(value)->entries()) {
    if (!is_coordinate_variable(group, name)) count += array_count(open());
    if (count >= 2) return 2;
  }
  return count;
}

bool is_element_wise(const Builtin& function) {
  return function.method == Method::call || function.method == Method::call_on_first;
}

Strings dimension_names_of(const Value& value) {
  return kind_as<Named>(value) != nullptr ? names_of(axes_in(value)) : Strings();
}

/// Whether every group gives the member the same values, after broadcasting.
bool agree_on_member(const std::vector<GroupPtr>& groups, const std::string& name) {
  const Value first = member_value(groups[0], name);
  try {
    return std::ranges::none_of(std::span(groups).subspan(1), [&](const GroupPtr& other) {
      return exec::holds_anywhere(
          ~equal_or_both_nan(to_array(first), to_array(member_value(other, name))));
    });
  } catch (Error& error) {
    throw error.about(name);
  }
}

/// As in xarray, the data variables that every dataset has.
Strings shared_data_names(const std::vector<GroupPtr>& groups) {
  std::map<std::string, std::size_t> counts;
  for (const GroupPtr& group : groups) {
    for (const std::string& name : data_names(group)) ++counts[name];
  }
  Strings shared = data_names(groups[0]);
  std::erase_if(shared, [&](const std::string& name) { return counts[name] < groups.size(); });
  Strings others;
  for (const auto& [name, count] : counts) {
    if (count < groups.size()) others.push_back(name);
  }
  if (shared.empty()) require_same_members(groups);
  if (!others.empty()) {
    warn(CurrentSpan::get(), [&] {
      return Error("the result lacks what only one of the datasets has: {}", some_names(others))
          .hint("to say that this is meant, choose the variables, as in x[['NAME']]");
    });
  }
  return shared;
}

/// The arguments, with each group replaced by its member of that name.
std::vector<Argument> with_members_named(std::vector<Argument> arguments, const std::string& name) {
  for (Argument& argument : arguments) {
    if (is_plain_group(argument.value))
      argument.value = member_value(*argument.value.as<GroupPtr>(), name);
  }
  return arguments;
}

class MemberWiseCall {
 public:
  explicit MemberWiseCall(const Builtin& function) : function_(function) {}

  Value run(const std::vector<Argument>& given) {
    Value result = on_groups(given, "");
    if (!axis_name_.empty() && !has_found_axis_)
      throw Error("no member has a dimension named '{}'", axis_name_);
    if (!became_floats_.empty()) {
      warn(CurrentSpan::get(), [&] {
        return Error("{} turns members of integers or bools into floats: {}", function_.name,
                     some_names(became_floats_))
            .hint("to keep one as it was, assign it to the result, as in r['NAME'] = a['NAME']");
      });
    }
    return result;
  }

 private:
  Value on_groups(const std::vector<Argument>& given, const std::string& path) {
    std::vector<GroupPtr> groups;
    Dictionary::Origin origin = Dictionary::Origin::program;
    for (const Argument& argument : given) {
      if (!is_plain_group(argument.value)) continue;
      if (argument.keyword == "out") throw Error("a group cannot be written into with out=");
      groups.push_back(*argument.value.as<GroupPtr>());
      origin = std::max(origin, origin_of(groups.back()));
    }
    const std::string identity = groups[0]->identity();
    if (!identity.empty() && std::ranges::count(ancestors_, identity) > 0)
      throw Error("{} is a link to a group that holds it", groups[0]->address());
    const bool is_stack = origin == Dictionary::Origin::stack;
    if (origin != Dictionary::Origin::program && std::ranges::all_of(groups, is_flat_dataset))
      return on_datasets(given, groups, path);
    require_same_members(groups);
    if (is_stack && !is_element_wise(function_)) origin = Dictionary::Origin::file;
    const auto result =
        std::make_shared<Dictionary>(std::vector<Dictionary::Entry>(), std::nullopt,
                                     attributes_without_conflicts(groups), 1, origin);
    ancestors_.push_back(identity);
    const bool is_first_a_stack = origin_of(groups[0]) == Dictionary::Origin::stack;
    const std::set<std::string> auxiliaries = auxiliary_coordinates(groups[0]);
    for (const std::string& name : member_names(groups[0])) {
      throw_if_interrupted();
      const Value first = member_value(groups[0], name);
      // The members that remain carry their coordinates with them.
      if (dimension_names_of(first) == (is_first_a_stack ? Strings{"", name} : Strings{name}))
        continue;
      const std::vector<Argument> members = with_members_named(given, name);
      if (is_element_wise(function_) ? auxiliaries.contains(name) : lacks_named_axis(members)) {
        // As in xarray, a coordinate on which the operands disagree is dropped.
        if (!is_element_wise(function_) || agree_on_member(groups, name)) result->set(name, first);
      } else if (!auxiliaries.contains(name)) {
        result->set(name, on_members(members, join_member_paths(path, name), is_stack));
      } else if (const auto same = is_stack ? shared_by_all_files(members) : std::nullopt) {
        result->set(name, *same);
      }
    }
    ancestors_.pop_back();
    return GroupPtr(result);
  }

  /// The coordinates come with the results, as they do for one array.
  Value on_datasets(const std::vector<Argument>& given, const std::vector<GroupPtr>& groups,
                    const std::string& path) {
    NamedValues results;
    for (const std::string& name : shared_data_names(groups)) {
      throw_if_interrupted();
      const std::vector<Argument> members = with_members_named(given, name);
      const Value first = member_value(groups[0], name);
      const bool is_left_alone = is_element_wise(function_) ? !is_number(to_array(first)->dtype())
                                                            : lacks_named_axis(members);
      results.emplace_back(
          name, is_left_alone ? first : on_members(members, join_member_paths(path, name), false));
    }
    became_floats_.clear();  // That warning is for checkpoints; xarray gives none.
    Dataset dataset = Dataset::of(dictionary_of(results));
    dataset.set_attributes_from(attributes_without_conflicts(groups)());
    return dataset.value();
  }

  Value on_members(const std::vector<Argument>& members, const std::string& path, bool is_stack) {
    if (std::ranges::any_of(members, is_plain_group, &Argument::value))
      return on_groups(members, path);
    try {
      const Value& first = members[0].value;
      if (is_stack && function_.traits.is_average && first.is<NodePtr>() &&
          !is_inexact(to_array(first)->dtype())) {
        if (std::optional<Value> same = shared_by_all_files(members)) return std::move(*same);
      }
      Value result = call(function_, members);
      const auto has_kind_of_dtype = [](bool (*test)(DType)) {
        return [test](const Value& value) {
          return value.is<NodePtr>() && test(to_array(value)->dtype());
        };
      };
      const bool is_arithmetic = is_stack || function_.method == Method::call;
      if (is_arithmetic && has_kind_of_dtype(is_inexact)(result) &&
          std::ranges::any_of(members, has_kind_of_dtype(is_integral), &Argument::value) &&
          function_.traits.gives_positions == nullptr)
        became_floats_.push_back(path);
      return result;
    } catch (Error& error) {
      throw error.about(path);
    }
  }

  /// Whether the call names a dimension that the member has not, which as in xarray leaves it
  /// alone.
  bool lacks_named_axis(const std::vector<Argument>& members) {
    const Arguments given(function_, members);
    const auto* axis = given.axis_value().as<std::string>();
    if (axis == nullptr || is_plain_group(given.subject().value)) return false;
    const bool lacks = std::ranges::count(dimension_names_of(given.subject().value), *axis) == 0;
    has_found_axis_ = has_found_axis_ || !lacks;
    axis_name_ = *axis;
    return lacks;
  }

  /// For a reduction over the files: the member of one, if it is the same in each.
  std::optional<Value> shared_by_all_files(const std::vector<Argument>& members) const {
    const Arguments given(function_, members);
    const Value& stack = given.subject().value;
    const auto* axis = given.axis_value().as<Number>();
    if (axis == nullptr || *axis != Number(Int128{0}) || given.has("dtype") ||
        (given.has("returned") && given.flag("returned")) || !stack.is<NodePtr>())
      return std::nullopt;
    const NodePtr all = to_array(stack);
    if (exec::holds_anywhere(~equal_or_both_nan(all, slice_along(all, 0, 0, 1))))
      return std::nullopt;
    return subscript_of(stack, given.has("keepdims") && given.flag("keepdims")
                                   ? Value(Slice{.stop = 1})
                                   : integer(0));
  }

  const Builtin& function_;
  Strings ancestors_;
  Strings became_floats_;
  std::string axis_name_;
  bool has_found_axis_ = false;
};

}  // namespace

bool has_several_arrays(const Value& value) {
  return is_plain_group(value) &&
         (origin_of(*value.as<GroupPtr>()) == Dictionary::Origin::dataset ||
          array_count(value) > 1);
}

bool applies_member_wise(const Builtin& function, const std::vector<Argument>& given) {
  const Method method = function.method;
  if (!is_element_wise(function) && method != Method::reduce && method != Method::accumulate)
    return false;
  return std::ranges::any_of(given, [&](const Argument& argument) {
    // Python's `sum` and `max` of a dict are those of its keys.
    return has_several_arrays(argument.value) &&
           (is_element_wise(function) ||
            origin_of(*argument.value.as<GroupPtr>()) != Dictionary::Origin::program);
  });
}

Value call_member_wise(const Builtin& function, const std::vector<Argument>& given) {
  for (const Argument& argument : given) warn_of_stale_items(argument.value, CurrentSpan::get());
  return MemberWiseCall(function).run(given);
}

void require_same_members(const std::vector<GroupPtr>& groups) {
  const auto ordered_names = [](const GroupPtr& group) {
    Strings names = group->names();
    std::ranges::sort(names);
    return names;
  };
  const Strings first = ordered_names(groups[0]);
  for (const GroupPtr& other : std::span(groups).subspan(1)) {
    const Strings second = ordered_names(other);
    Strings complaints;
    const auto note = [&](const GroupPtr& group, const char* place, const Strings& own,
                          const Strings& others) {
      Strings missing;
      std::ranges::set_difference(others, own, std::back_inserter(missing));
      const std::string name = dictionary_in(group) != nullptr ? place : group->address();
      if (!missing.empty())
        complaints.push_back(formatted("{} lacks {}", trimmed_end(name, ":"), some_names(missing)));
    };
    note(groups[0], "the first", first, second);
    note(other, "the other", second, first);
    if (!complaints.empty())
      throw Error("the groups have different members: {}", joined(complaints, "; "))
          .hint("name one member, or leave some out, as in del x['NAME']");
  }
}

MetadataReader attributes_without_conflicts(const std::vector<GroupPtr>& groups) {
  Metadata all;
  Strings conflicts;
  for (const GroupPtr& group : groups) {
    const Metadata own = group->metadata();
    for (const std::string& name : attribute_names(own)) {
      if (find_attribute(all, name) && !agree_on_attribute(all, own, name))
        conflicts.push_back(name);
    }
    all = merged_attributes(std::move(all), own);
  }
  return [kept = without_attributes(std::move(all), conflicts)] { return kept; };
}

}  // namespace ndc::interpreter
