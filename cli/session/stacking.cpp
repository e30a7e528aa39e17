#include "cli/session/stacking.h"

#include <algorithm>

#include "engine/base/interrupt.h"
#include "engine/base/progress.h"
#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/calls/member_wise.h"
#include "engine/interpreter/kinds/label_matching.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/storage/composite/derived.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/structure.h"
#include "engine/storage/groups/walk.h"
#include "engine/types/casting.h"

namespace ndc::cli {
namespace {

/// Throws, naming the first that differs from most of the others.
template <class Trait>
void require_alike(const std::vector<io::Match>& matches, const std::vector<Trait>& traits,
                   const std::function<std::string(const Trait&)>& describe) {
  const std::size_t usual =
      traits.size() > 2 && traits[1] == traits[2] && traits[0] != traits[1] ? 1 : 0;
  for (std::size_t index = 0; index < traits.size(); ++index) {
    if (traits[index] == traits[usual]) continue;
    throw Error("{} has {}, but {} has {}, so they cannot be stacked",
                matches[index].address.text(), describe(traits[index]),
                matches[usual].address.text(), describe(traits[usual]))
        .hint("to take the files one at a time, use --each, or a loop over glob(..)");
  }
}

std::string member_pattern(const std::string& pattern, std::string_view name) {
  return formatted("{}{}{}", pattern, pattern.find(':') == pattern.npos ? ":" : "/", name);
}

std::string hint_to_name_member(const std::string& pattern) {
  return formatted("name the member to stack in the pattern: '{}'",
                   member_pattern(pattern, "NAME"));
}

Member array_to_stack(const GroupPtr& group, const std::string& pattern) {
  try {
    return only_array(group);
  } catch (Error& error) {
    throw error.hint("{}", hint_to_name_member(pattern));
  }
}

/// The names and coordinates that all the parts share. It looks at each while its file is open.
class SharedDimensions {
 public:
  /// Gives the part in the order of the first one's coordinates.
  Value add(const std::string& address, const Value& part) {
    const Strings names = names_of(axes_in(part));
    const Metadata metadata = metadata_in(part);
    if (first_address_.empty()) {
      first_address_ = address;
      names_ = names;
      first_ = metadata;
    }
    if (names != names_) {
      has_transposed_ = has_transposed_ || std::ranges::is_permutation(names, names_);
      if (other_names_at_.empty()) other_names_at_ = address;
    }
    if (units_differ(first_, metadata) && !std::exchange(has_other_units_, true))
      warn(Error("{} is in {}, but {} is in {}", first_address_, units_in(first_), address,
                 units_in(metadata)));
    if (const std::string codes = conflicting_codes(first_, metadata);
        !codes.empty() && !std::exchange(has_other_codes_, true))
      warn(Error("{} has another {} than {}, so the same numbers have other meanings", address,
                 codes, first_address_));
    try {
      return matcher_.matched(part);
    } catch (Error& error) {
      throw error.about(formatted("{} and {} cannot be stacked", first_address_, address));
    }
  }

  /// Whether a part has the names in another order.
  bool has_transposed() const { return has_transposed_; }

  /// With an unnamed axis in front. It warns if the names are dropped.
  NamedAxes of_stack(const Shape& part) const {
    if (!other_names_at_.empty()) {
      warn(Error("{} and {} have other dimension names, so the stack has none", first_address_,
                 other_names_at_));
      return {};
    }
    NamedAxes axes(1);
    for (std::size_t axis = 0; axis < names_.size(); ++axis)
      axes.push_back({names_[axis], matcher_.common(names_[axis], part[axis])});
    return axes;
  }

 private:
  // With one position, as in a file for each day, nothing can be paired wrongly.
  LabelMatcher matcher_{true};
  std::string first_address_;
  Strings names_;
  Metadata first_;
  std::string other_names_at_;
  bool has_transposed_ = false;
  bool has_other_units_ = false;
  bool has_other_codes_ = false;
};

using OpenPart = std::function<Value(std::size_t)>;

Value stack_of_arrays(const std::vector<io::Match>& matches, const std::string& pattern,
                      const OpenPart& open) {
  Progress progress(Progress::Unit::files, static_cast<double>(matches.size()));
  std::vector<Value> values;
  std::vector<NodePtr> arrays;
  SharedDimensions dimensions;
  std::vector<Shape> shapes;
  std::vector<Strings> columns;
  DType dtype = DType::boolean;
  for (const io::Match& match : matches) {
    throw_if_interrupted();
    Value value = open(arrays.size());
    const GroupPtr table = table_value(value);
    if (const auto* group = value.as<GroupPtr>(); group && !table)
      value = value_of(array_to_stack(*group, pattern));
    columns.push_back(table ? table->names() : Strings());
    values.push_back(
        dimensions.add(match.address.text(), value.is<NodePtr>() ? value : to_array(value)));
    shapes.push_back(arrays.emplace_back(to_array(values.back()))->shape());
    dtype = promote(arrays.size() == 1 ? arrays[0]->dtype() : dtype, arrays.back()->dtype());
    progress.reach(static_cast<double>(arrays.size()));
  }
  require_alike<Shape>(matches, shapes,
                       [](const Shape& shape) { return formatted("shape {}", shape); });
  require_alike<Strings>(matches, columns, [](const Strings& names) {
    return names.empty() ? "no names for its columns" : "the columns " + some_names(names);
  });

  const auto is_more_than_elements = [](const Value& value) {
    return value.kind() && value.kind()->file();
  };
  if (dimensions.has_transposed() ||
      std::any_of(values.begin(), values.end(), is_more_than_elements))
    return call("stack", {list_of(std::move(values))});

  // One source for all keeps the graph small, however many they are.
  std::vector<SourcePtr> parts;
  for (const NodePtr& array : arrays) {
    const CurrentSpan unwatched({});
    parts.push_back(exec::source_without_stages(cast(array, dtype)));
    if (array->size() == 0 || !parts.back()) return call("stack", {list_of(std::move(values))});
  }
  const Value stack = with_axes(make_leaf(stacked_source(std::move(parts), pattern)),
                                dimensions.of_stack(shapes[0]));
  return with_common_metadata(stack, values);
}

Value stack_of_parts(const std::vector<io::Match>& matches, const std::string& pattern,
                     const OpenPart& open, bool is_member);

/// A group whose members are stacks. Each is made when it is first used.
Value stack_of_groups(const std::vector<io::Match>& matches, const std::string& pattern,
                      const OpenPart& open) {
  std::vector<GroupPtr> groups;
  for (const io::Match& match : matches) {
    throw_if_interrupted();
    const Value part = open(groups.size());
    if (!is_plain_group(part))
      throw Error("{} is a group, but {} is not, so they cannot be stacked",
                  matches[0].address.text(), match.address.text());
    groups.push_back(*part.as<GroupPtr>());
  }
  try {
    require_same_members(groups);
  } catch (Error& error) {
    throw error.hint("{}", hint_to_name_member(pattern));
  }
  const auto all = std::make_shared<const std::pair<std::vector<io::Match>, std::vector<GroupPtr>>>(
      matches, groups);
  std::vector<Dictionary::Entry> entries;
  for (const std::string& name : member_names(groups[0])) {
    entries.emplace_back(name, [=, made = std::make_shared<std::optional<Value>>()] {
      if (*made) return **made;
      std::vector<io::Match> members = all->first;
      for (io::Match& match : members)
        match.address.member = join_member_paths(match.address.member, name);
      return made->emplace(stack_of_parts(
          members, member_pattern(pattern, name),
          [&](std::size_t file) { return member_value(all->second[file], name); }, true));
    });
  }
  return GroupPtr(std::make_shared<Dictionary>(std::move(entries), std::nullopt,
                                               attributes_without_conflicts(groups), 1,
                                               Dictionary::Origin::stack));
}

Value stack_of_parts(const std::vector<io::Match>& matches, const std::string& pattern,
                     const OpenPart& open, bool is_member) {
  const Value first = open(0);
  const OpenPart once = [&](std::size_t file) { return file == 0 ? first : open(file); };
  const bool are_groups = is_member ? is_plain_group(first) : has_several_arrays(first);
  return (are_groups ? stack_of_groups : stack_of_arrays)(matches, pattern, once);
}

}  // namespace

Value stack_of(const std::vector<io::Match>& matches, const std::string& pattern,
               const io::Files& files, const io::ReadOptions& options) {
  const auto open = [&](std::size_t file) {
    if (matches[file].failure) throw Error(*matches[file].failure);
    return value_of(files.load(matches[file].address, options));
  };
  return stack_of_parts(matches, pattern, open, false);
}

}  // namespace ndc::cli
