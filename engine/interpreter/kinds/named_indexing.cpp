#include "engine/interpreter/kinds/named_indexing.h"

#include <algorithm>

#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/alignment.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/members.h"

namespace ndc::interpreter {
namespace {

bool is_mask(const Value& item) {
  return has_items(item) && to_index_array(item)->dtype() == DType::boolean;
}

/// The items of an index by position, and what they do to the axes.
class PositionalIndex {
 public:
  PositionalIndex(const Value& array, const Value& index)
      : array_(array),
        axes_(axes_in(array)),
        items_(tuple_items(index).begin(), tuple_items(index).end()) {
    std::vector<Value> integer_arrays;
    for (const Value& item : items_) {
      if (has_items(item) && !is_mask(item)) integer_arrays.push_back(item);
    }
    const auto is_plain_array = [](const Value& item) {
      return has_items(item) && kind_as<Named>(item) == nullptr;
    };
    if (in_python() && std::ranges::count_if(items_, has_items) > 1 &&
        std::ranges::any_of(items_, is_plain_array)) {
      throw Error("xarray would apply these arrays one after another, and NumPy together")
          .hint("write x.isel(DIM=.., DIM=..) for the first, or x.values[..] for the second")
          .uncatchable();
    }
    indexers_.emplace(integer_arrays);
    int spare = static_cast<int>(axes_.size());
    for (const Value& item : items_) spare -= axes_taken_by(item);
    int axis = 0;
    for (Value& item : items_) {
      first_axes_.push_back(axis);
      axis += item.is<Ellipsis>() ? std::max(spare, 0) : axes_taken_by(item);
      if (spare < 0) continue;  // Plain indexing says so.
      item = is_mask(item) ? aligned_mask(matched_to(array, item), first_axes_.back())
                           : indexers_->aligned(item);
    }
  }

  Value plain() const { return without_kind<Named>(tuple_of(items_)); }

  /// Those of the result, which has `shape`.
  NamedAxes axes_for(const Shape& shape) const {
    const std::vector<algorithms::Selector> selectors = to_selectors(plain());
    std::vector<Subscript> subscripts;
    std::vector<std::size_t> arrays;
    for (std::size_t next = 0; next < selectors.size(); ++next) {
      if (const auto* basic = std::get_if<Subscript>(&selectors[next])) {
        subscripts.push_back(*basic);
        continue;
      }
      // This drops the axes that the array indexes.
      subscripts.insert(subscripts.end(), axes_taken_by(items_[next]), Index{0});
      arrays.push_back(next);
    }
    if (!arrays.empty() && to_array(array_)->size() == 0) return {};
    NamedAxes result = selected_axes(axes_, selection_of(to_array(array_)->shape(), subscripts));
    if (arrays.empty()) return result;

    const auto place = place_of_advanced_axes(selectors);
    const Shape advanced(shape.begin() + place, shape.end() - (std::ssize(result) - place));
    NamedAxes added = indexers_->axes_for(advanced);
    const auto* lone = arrays.size() == 1 ? std::get_if<NodePtr>(&selectors[arrays[0]]) : nullptr;
    if (lone != nullptr && (*lone)->ndim() == 1) {
      const NamedAxis& source = axes_[first_axes_[arrays[0]]];
      const Coordinates own = source.coordinates.taken(*lone);
      // A table that is looked up, as in means[time=month], is labelled by the positions that ask.
      const bool is_lookup = own.are_repeated_group_labels() ||
                             (*lone)->size() > shape_in(array_)[first_axes_[arrays[0]]];
      if (added[0].name.empty() ||
          (added[0].name == source.name && !(is_lookup && added[0].coordinates.exist())))
        added[0] = {source.name, own};
    }
    result.insert(result.begin() + place, added.begin(), added.end());
    return result;
  }

 private:
  static int axes_taken_by(const Value& item) {
    if (item.is<None>() || item.is<Ellipsis>()) return 0;
    const NodePtr array = is_numeric(item) ? to_index_array(item) : nullptr;
    return array && array->dtype() == DType::boolean ? array->ndim() : 1;
  }

  /// A named mask must have the names of the axes that it covers, in any order.
  Value aligned_mask(const Value& mask, int first) const {
    const NamedAxes own = axes_in(mask);
    const NamedAxes covered(axes_.begin() + first, axes_.begin() + first + std::ssize(own));
    std::vector<Index> order;
    bool pairs_by_position = true;
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      const std::string& name = own[axis].name;
      pairs_by_position =
          pairs_by_position && (name == covered[axis].name || !find_axis(axes_, name));
      if (const std::optional<int> found = find_axis(own, covered[axis].name))
        order.push_back(*found);
    }
    if (pairs_by_position) return mask;
    if (order.size() == own.size()) return transpose(to_array(mask), order);
    throw Error("a mask along {} stands where this array has {}", names_text(own),
                names_text(covered))
        .hint("give its dimension, as in x[{}=mask]", own[0].name);
  }

  /// Where NumPy puts the axes of advanced indices: in their place if they are adjacent, and
  /// otherwise in front.
  Index place_of_advanced_axes(const std::vector<algorithms::Selector>& selectors) const {
    const auto is_advanced = [](const algorithms::Selector& selector) {
      const auto* basic = std::get_if<Subscript>(&selector);
      return basic == nullptr || std::holds_alternative<Index>(*basic);
    };
    const auto first = std::find_if(selectors.begin(), selectors.end(), is_advanced);
    if (std::any_of(std::find_if_not(first, selectors.end(), is_advanced), selectors.end(),
                    is_advanced))
      return 0;
    const Index before = first - selectors.begin();
    return first_axes_[before] +
           std::count_if(items_.begin(), items_.begin() + before, std::mem_fn(&Value::is<None>));
  }

  const Value& array_;
  NamedAxes axes_;
  std::vector<Value> items_;
  std::vector<int> first_axes_;  ///< For each item.
  std::optional<Alignment> indexers_;
};

NamedValues keywords_in(const Value& array, const Dictionary& index) {
  NamedValues keywords;
  for (const auto& [name, open] : index.entries()) {
    axis_named(axes_in(array), name);
    const Value item = with_groups_opened(open());
    if (!item.is<Slice>() && !is_numeric(item)) {
      throw Error("{}= takes a position, a slice or an array, but this is {}", name, describe(item))
          .hint("to choose by value, compare the coordinates: x[{0}=x.coord('{0}') == VALUE]",
                name);
    }
    if (is_mask(item) && shape_in(item).size() > 1)
      throw Error("the mask for {}= must have one axis", name);
    keywords.emplace_back(name, item);
  }
  return keywords;
}

Value by_position(const Value& array, const NamedValues& keywords) {
  const NamedAxes axes = axes_in(array);
  std::vector<Value> items(axes.size(), Slice{});
  for (const auto& [name, item] : keywords) items[axis_named(axes, name)] = item;
  return tuple_of(std::move(items));
}

/// Whether all can apply at once: NumPy would pair arrays with one another, and with integers.
bool are_independent(const NamedValues& keywords) {
  return keywords.size() <= 1 ||
         std::none_of(keywords.begin(), keywords.end(),
                      [](const auto& keyword) { return has_items(keyword.second); });
}

/// As in xarray, named arrays of integers that bring other names are aligned, and so index
/// pointwise. Then each other array, and each axis of such a name, must be one too. Nothing if none
/// brings any.
std::optional<Value> pointwise_index(const Value& array, NamedValues keywords) {
  const NamedAxes axes = axes_in(array);
  Strings brought;
  for (const auto& [name, item] : keywords) {
    if (kind_as<Named>(item) == nullptr || is_mask(item)) continue;
    for (const NamedAxis& axis : axes_in(item)) {
      if (!axis.name.empty() && axis.name != name) brought.push_back(axis.name);
    }
  }
  if (brought.empty()) return std::nullopt;
  const auto is_brought = [&](const std::string& name) {
    return std::count(brought.begin(), brought.end(), name) > 0;
  };
  for (const NamedAxis& axis : axes) {
    const auto is_for_it = [&](const auto& keyword) { return keyword.first == axis.name; };
    if (is_brought(axis.name) && std::none_of(keywords.begin(), keywords.end(), is_for_it))
      keywords.emplace_back(axis.name, Slice{});
  }
  for (auto& [name, item] : keywords) {
    const bool is_indexer = kind_as<Named>(item) != nullptr && !is_mask(item);
    if (is_indexer || !(item.is<Slice>() ? is_brought(name) : has_items(item))) continue;
    const int axis = axis_named(axes, name);
    item = named_part(with_axes(counting(shape_in(array)[axis]), {axes[axis]}), tuple_of({item}));
  }
  return by_position(array, keywords);
}

}  // namespace

Value named_part(const Value& array, const Value& index) {
  if (const Dictionary* dictionary = dictionary_in(index)) {
    const NamedValues keywords = keywords_in(array, *dictionary);
    if (const std::optional<Value> points = pointwise_index(array, keywords))
      return named_part(array, *points);
    if (are_independent(keywords)) return named_part(array, by_position(array, keywords));
    Value part = array;
    for (const auto& keyword : keywords) part = named_part(part, by_position(part, {keyword}));
    return part;
  }
  const PositionalIndex positional(array, index);
  const Value part = subscript_of(without_kind<Named>(array), positional.plain());
  return with_axes(part, positional.axes_for(shape_in(part)));
}

Value with_named_part(const Value& array, const Value& index, const Value& value) {
  if (const Dictionary* dictionary = dictionary_in(index)) {
    const NamedValues keywords = keywords_in(array, *dictionary);
    if (const std::optional<Value> points = pointwise_index(array, keywords))
      return with_named_part(array, *points, value);
    if (are_independent(keywords))
      return with_named_part(array, by_position(array, keywords), value);
    const Value first = by_position(array, {keywords.front()});
    const Value rest = dictionary_of({keywords.begin() + 1, keywords.end()});
    return with_named_part(
        array, first, without_kind<Named>(with_named_part(named_part(array, first), rest, value)));
  }
  const Value fitted =
      kind_as<Named>(value) != nullptr ? aligned_with(named_part(array, index), value) : value;
  return with_axes(
      with_item(without_kind<Named>(array), PositionalIndex(array, index).plain(), fitted),
      axes_in(array));
}

}  // namespace ndc::interpreter
