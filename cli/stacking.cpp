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

/// The names and coordinates that all the parts share. It looks at each while its file is open.
class SharedDimensions {
 public:
  void add(const std::string& address, const StructurePtr& part, const Shape& shape) {
    if (first_address_.empty()) return start(address, part);
    const Strings names = dimension_names_in(part);
    if (names != names_) {
      has_transposed_ = has_transposed_ || std::is_permutation(names.begin(), names.end(),
                                                               names_.begin(), names_.end());
      if (std::exchange(names_differ_, true)) return;
      complaints_.clear();
      complain(address, "dimension names");
      return;
    }
    for (std::size_t axis = 0; axis < names.size() && !names_differ_; ++axis) {
      if (!coordinates_[axis] || settings().headers_only) continue;
      const std::optional<Member> own = part->dimensions[axis].coordinates();
      if (own && are_same_coordinates(*own, *coordinates_[axis])) continue;
      coordinates_[axis].reset();
      // With one position, as in a file for each day, nothing can be paired wrongly.
      if (shape[axis] > 1) complain(address, formatted("coordinates along '{}'", names[axis]));
    }
  }

  /// Whether a part has the names in another order.
  bool has_transposed() const { return has_transposed_; }

  /// With an unnamed axis in front. It warns of what is dropped.
  StructurePtr of_stack() const {
    for (const Error& complaint : complaints_) warn(complaint);
    std::vector<Dimension> dimensions(1);
    for (std::size_t axis = 0; axis < names_.size() && !names_differ_; ++axis)
      dimensions.push_back({names_[axis], [values = coordinates_[axis]] { return values; }});
    return named_structure(std::move(dimensions));
  }

 private:
  void start(const std::string& address, const StructurePtr& part) {
    first_address_ = address;
    names_ = dimension_names_in(part);
    for (std::size_t axis = 0; axis < names_.size(); ++axis) {
      std::optional<Member> values = part->dimensions[axis].coordinates();
      if (values)
        values = with_metadata(*values, [metadata = metadata_of(*values)] { return metadata; });
      coordinates_.push_back(std::move(values));
    }
  }

  void complain(const std::string& address, const std::string& what) {
    complaints_.emplace_back("{} and {} have other {}, so the stack has none", first_address_,
                             address, what);
  }

  std::string first_address_;
  Strings names_;
  std::vector<std::optional<Member>> coordinates_;
  bool names_differ_ = false;
  bool has_transposed_ = false;
  std::vector<Error> complaints_;
};

}  // namespace

Value stack_of(const std::vector<Match>& matches, const std::string& pattern, const Files& files,
               const ReadOptions& options) {
  Progress progress(Progress::Unit::files, static_cast<double>(matches.size()));
  std::vector<Value> values;
  std::vector<NodePtr> arrays;
  SharedDimensions dimensions;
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
    dimensions.add(match.address.text(), leaf != nullptr ? leaf->source->structure() : nullptr,
                   shapes.back());
    values.push_back(value.kind() ? value : arrays.back());
    dtype = promote(dtype, arrays.back()->dtype());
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
    Planner planner({});
    parts.push_back(planner.source_of(cast(array, dtype)));
    if (array->size() == 0 || !planner.take_plan().empty())
      return call("stack", {list_of(std::move(values))});
  }
  return value_of(with_structure(stacked_source(std::move(parts), pattern),
                                 [structure = dimensions.of_stack()] { return structure; }));
}

}  // namespace ndc
