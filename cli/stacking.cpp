#include "cli/stacking.h"

#include <algorithm>

#include "engine/core/interrupt.h"
#include "engine/core/progress.h"
#include "engine/core/walk.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/views.h"
#include "engine/plan/planner.h"
#include "engine/sources/derived.h"
#include "engine/ufunc/casting.h"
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

}  // namespace

Value stack_of(const std::vector<Match>& matches, const std::string& pattern, const Files& files,
               const ReadOptions& options) {
  Progress progress(Progress::Unit::files, static_cast<double>(matches.size()));
  std::vector<NodePtr> arrays;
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
    dtype = promote(dtype, arrays.back()->dtype());
    progress.reach(static_cast<double>(arrays.size()));
  }
  require_alike<Shape>(matches, shapes,
                       [](const Shape& shape) { return formatted("shape {}", shape); });
  require_alike<Strings>(matches, columns, [](const Strings& names) {
    return names.empty() ? "no names for its columns" : "the columns " + some_names(names);
  });

  // One source for all keeps the graph small, however many they are.
  std::vector<SourcePtr> parts;
  for (const NodePtr& array : arrays) {
    const CurrentSpan unwatched({});
    Planner planner({});
    parts.push_back(planner.source_of(cast(array, dtype)));
    if (array->size() == 0 || !planner.take_plan().empty()) return stack(arrays, 0);
  }
  return make_leaf(stacked_source(std::move(parts), pattern));
}

}  // namespace ndc
