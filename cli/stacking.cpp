#include "cli/stacking.h"

#include <algorithm>

#include "engine/core/interrupt.h"
#include "engine/core/progress.h"
#include "engine/core/settings.h"
#include "engine/core/structure.h"
#include "engine/core/walk.h"
#include "engine/core/warnings.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/views.h"
#include "engine/plan/planner.h"
#include "engine/sources/derived.h"
#include "engine/ufunc/casting.h"
#include "parser/kinds/kind.h"
#include "parser/values/convert.h"
#include "parser/values/groups.h"

namespace ndc {
namespace {

/// Throws, naming the first that differs from most of the others.
template <class Trait>
void require_alike(const std::vector<Match>& matches, const std::vector<Trait>& traits,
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

Member array_to_stack(const GroupPtr& group, const std::string& pattern) {
  try {
    return only_array(group);
  } catch (Error& error) {
    throw error.hint("name the member to stack in the pattern: '{}{}NAME'", pattern,
                     pattern.find(':') == pattern.npos ? ":" : "/");
  }
}

/// The first part with other coordinates along an axis than part 0, which has some; or else the
/// end.
std::size_t first_to_disagree(const std::vector<StructurePtr>& parts, std::size_t axis) {
  const std::optional<Member> first = parts[0]->dimensions[axis].coordinates();
  const auto has_same = [&](const StructurePtr& part) {
    const std::optional<Member> own = part->dimensions[axis].coordinates();
    return own && are_same_coordinates(*own, *first);
  };
  return (first ? std::find_if_not(parts.begin(), parts.end(), has_same) : parts.end()) -
         parts.begin();
}

/// An unnamed axis, and then the names and coordinates that all the parts, of `shape`, share.
StructurePtr stacked_dimensions(const std::vector<Match>& matches,
                                const std::vector<StructurePtr>& parts, const Shape& shape) {
  const Strings names = dimension_names_in(parts[0]);
  const auto warn_of = [&](std::size_t odd, const std::string& what) {
    warn(Error("{} and {} have other {}, so the stack has none", matches[0].address.text(),
               matches[odd].address.text(), what));
  };
  for (std::size_t part = 1; part < parts.size(); ++part) {
    if (dimension_names_in(parts[part]) == names) continue;
    warn_of(part, "dimension names");
    return nullptr;
  }
  std::vector<Dimension> dimensions(1);
  for (std::size_t axis = 0; axis < names.size(); ++axis) {
    const std::size_t odd = settings().headers_only ? parts.size() : first_to_disagree(parts, axis);
    // With one position, as in a file for each day, nothing can be paired wrongly.
    if (odd < parts.size() && shape[axis] > 1)
      warn_of(odd, formatted("coordinates along '{}'", names[axis]));
    dimensions.push_back(odd < parts.size() ? Dimension{names[axis]} : parts[0]->dimensions[axis]);
  }
  return named_structure(std::move(dimensions));
}

}  // namespace

Value stack_of(const std::vector<Match>& matches, const std::string& pattern, const Files& files,
               const ReadOptions& options) {
  Progress progress(Progress::Unit::files, static_cast<double>(matches.size()));
  std::vector<Value> values;
  std::vector<NodePtr> arrays;
  std::vector<StructurePtr> structures;
  std::vector<Shape> shapes;
  std::vector<Strings> columns;
  DType dtype = DType::boolean;
  for (const Match& match : matches) {
    throw_if_interrupted();
    if (match.failure) throw Error(*match.failure);
    Value value = value_of(files.load(match.address, options));
    const GroupPtr table = table_value(value);
    if (const auto* group = value.as<GroupPtr>(); group && !table)
      value = value_of(array_to_stack(*group, pattern));
    columns.push_back(table ? table->names() : Strings());
    shapes.push_back(arrays.emplace_back(to_array(value))->shape());
    const auto* leaf = arrays.back()->as<op::Leaf>();
    structures.push_back(leaf != nullptr ? leaf->source->structure() : nullptr);
    values.push_back(value.kind() ? value : arrays.back());
    dtype = promote(dtype, arrays.back()->dtype());
    progress.reach(static_cast<double>(arrays.size()));
  }
  require_alike<Shape>(matches, shapes,
                       [](const Shape& shape) { return formatted("shape {}", shape); });
  require_alike<Strings>(matches, columns, [](const Strings& names) {
    return names.empty() ? "no names for its columns" : "the columns " + some_names(names);
  });

  const Strings names = dimension_names_in(structures[0]);
  const auto is_transposed = [&](const StructurePtr& structure) {
    const Strings own = dimension_names_in(structure);
    return own != names && std::is_permutation(own.begin(), own.end(), names.begin(), names.end());
  };
  const auto is_more_than_elements = [](const Value& value) {
    return value.kind() && value.kind()->file();
  };
  if (std::any_of(structures.begin(), structures.end(), is_transposed) ||
      std::any_of(values.begin(), values.end(), is_more_than_elements))
    return call("stack", {list_of(std::move(values))});

  // One source for all keeps the graph small, however many they are.
  std::vector<SourcePtr> parts;
  for (const NodePtr& array : arrays) {
    const CurrentSpan unwatched({});
    Planner planner({});
    parts.push_back(planner.source_of(cast(array, dtype)));
    if (array->size() == 0 || !planner.take_plan().empty())
      return call("stack", {list_of(std::move(values))});
  }
  return value_of(with_structure(
      stacked_source(std::move(parts), pattern),
      [structure = stacked_dimensions(matches, structures, shapes[0])] { return structure; }));
}

}  // namespace ndc
