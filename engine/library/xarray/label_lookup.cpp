#include "engine/library/xarray/label_lookup.h"

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/sort/distinct.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/algorithms/sort/text_ranks.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/astype.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/xarray/frequency.h"
#include "engine/storage/groups/attributes.h"
#include "engine/types/time_text.h"

namespace ndc::library {
namespace {

std::string label_text(const NodePtr& labels, Index position) {
  return value_text(subscript_axis(flattened(labels), 0, position), {.quote = true});
}

Error no_such_label(const Variable& index, const std::string& label, bool is_exact) {
  Error error("'{}' has no {}{}", index.name, is_exact ? "label " : "label that matches ", label);
  error.as(ExceptionClass::key_error);
  if (index.data->size() == 0) return error;
  return error.hint(
      "it runs from {} to {}{}", label_text(index.data, 0), label_text(index.data, -1),
      is_exact && !is_text(index.data->dtype()) ? "; for the closest, add method='nearest'" : "");
}

/// A label as the range that it covers. "2001-02" is a whole month, and a number is only itself.
struct LabelRange {
  NodePtr first;
  NodePtr after;  ///< Null for a single label.

  LabelRange(const Variable& index, const Value& key) : first(as_labels_for(index, key)) {
    if (first->ndim() > 0)
      throw Error("the end of a slice is one label, but this is {}", describe(key));
    if (key.is<std::string>() && is_datetime(first->dtype())) after = first + 1;
  }

  NodePtr begins_by(const NodePtr& labels) const { return less_equal(first, labels); }
  NodePtr lasts_until(const NodePtr& labels) const {
    return after ? less(labels, after) : less_equal(labels, first);
  }
};

Index count_of(const NodePtr& mask) { return read_index(reduce_sum(mask, {})); }

Slice slice_by_labels(const Variable& index, const std::array<Value, 3>& slice) {
  const NodePtr& labels = index.data;
  const Index length = labels->size();
  const Index step = slice[2].is<None>() ? 1 : to_index(slice[2]);
  const Value& start = slice[step < 0 ? 1 : 0];
  const Value& stop = slice[step < 0 ? 0 : 1];
  const bool rises = is_monotonic(labels);
  const bool falls = !rises && is_monotonic(labels, true);
  const auto position = [&](const Value& key, bool is_stop) {
    if (key.is<None>()) return is_stop ? length : 0;
    const LabelRange range(index, key);
    if (rises) return count_of(is_stop ? range.lasts_until(labels) : ~range.begins_by(labels));
    if (falls) return count_of(is_stop ? range.begins_by(labels) : ~range.lasts_until(labels));
    const NodePtr matches = flat_nonzero(range.begins_by(labels) & range.lasts_until(labels));
    if (matches->size() == 1) return read_index(reshape(matches, {})) + (is_stop ? 1 : 0);
    throw Error("'{}' is not in order, so a slice must begin and end at its labels", index.name)
        .hint("sort it first: x.sortby('{}')", index.name);
  };
  const Index first = position(start, false);
  const Index end = position(stop, true);
  if (first >= end && !start.is<None>() && !stop.is<None>() &&
      position(stop, false) < position(start, true)) {
    throw Error("this slice is empty, because '{}' runs the other way, from {} to {}", index.name,
                label_text(labels, 0), label_text(labels, -1))
        .hint("swap its ends, or sort first: x.sortby('{}')", index.name);
  }
  if (first >= end) return {0, 0};
  return step < 0 ? Slice{end - 1, first > 0 ? std::optional(first - 1) : std::nullopt, step}
                  : Slice{first, end, step};
}

std::optional<std::array<Value, 3>> slice_parts(const Value& key) {
  if (const auto* slice = key.as<Slice>()) {
    const auto part = [](std::optional<Index> bound) { return bound ? integer(*bound) : Value(); };
    return {{part(slice->start), part(slice->stop), part(slice->step)}};
  }
  if (!is_loose_slice(key)) return std::nullopt;
  const std::span<const Value> parts = tuple_items(key);
  return {{parts[0], parts[1], parts[2]}};
}

/// As in pandas, a string names one date if it is as exact as all the labels. In another calendar
/// it never does.
bool is_partial_date(const NodePtr& labels, const NodePtr& date) {
  const TimeUnit unit = date->dtype().unit();
  return has_cf_calendar(labels->dtype()) || unit < TimeUnit::day ||
         exec::holds_anywhere(less(in_unit(labels, unit), labels));
}

NodePtr joined_labels(const std::vector<Variable>& indexes, std::string_view join) {
  NodePtr labels = (join == "right" ? indexes.back() : indexes.front()).data;
  if (join == "inner") {
    for (const Variable& other : std::span(indexes).subspan(1))
      labels = selected(labels, less_equal(0, find_labels(other, as_labels_for(other, labels))));
  } else if (join == "outer") {
    std::vector<NodePtr> all;
    all.reserve(indexes.size());
    for (const Variable& index : indexes) all.push_back(as_labels_for(indexes[0], index.data));
    labels = to_array(call("unique", {concatenate(std::move(all), 0)}));
  }
  return labels;
}

}  // namespace

Matching Matching::from(const Arguments& given) {
  if (!given.has("method")) {
    if (given.has("tolerance"))
      throw given.error("tolerance", "tolerance needs a method, such as 'nearest'");
    return {};
  }
  constexpr std::array rules{Rule::nearest, Rule::previous, Rule::previous, Rule::next, Rule::next};
  return {rules[given.choice("method", "nearest ffill pad bfill backfill")], given["tolerance"]};
}

bool is_monotonic(const NodePtr& labels, bool falls) {
  const NodePtr earlier = slice_along(labels, 0, 0, -1);
  const NodePtr later = slice_along(labels, 0, 1);
  return !exec::holds_anywhere(~(falls ? less_equal(later, earlier) : less_equal(earlier, later)));
}

NodePtr as_labels_for(const Variable& index, const Value& value) {
  const DType dtype = index.data->dtype();
  NodePtr labels = value.is<Sequence>() && length_of(value) == 0 ? slice_along(index.data, 0, 0, 0)
                                                                 : to_array(value);
  if (is_datetime(dtype) && is_text(labels->dtype()))
    return as_type(labels, dtype.with_step(TimeUnit::generic));
  if (is_timedelta(dtype) && value.is<std::string>()) return to_duration(value);
  if (label_kind(labels->dtype()) != label_kind(dtype)) {
    Error error("the labels of '{}' are {}, but this is {}", index.name, label_kind(dtype),
                describe(value));
    if (is_datetime(dtype))
      error.hint("write a date as a string, as in '2001' or '2001-02-03'; isel takes positions");
    throw std::move(error);
  }
  // A float32 stands for every float64 that rounds to it.
  return dtype == DType::float32 && labels->dtype() == DType::float64 ? cast(labels, dtype)
                                                                      : labels;
}

NodePtr find_labels(const Variable& index, const NodePtr& labels, const Matching& matching) {
  using Rule = Matching::Rule;
  NodePtr known = index.data;
  NodePtr sought = labels;
  const Index length = known->size();
  if (length == 0 || labels->size() == 0) return full({DType::int64, labels->shape()}, Int128{-1});
  if (is_text(known->dtype())) {
    if (matching.rule == Rule::nearest) throw Error("text has no nearest label");
    const NodePtr ranks = RankedText(concatenate({known, flattened(labels)}, 0)).ranks;
    known = slice_along(ranks, 0, 0, length);
    sought = reshape(slice_along(ranks, 0, length), labels->shape());
  }
  Rule rule = matching.rule;
  if ((rule == Rule::previous || rule == Rule::next) && !is_monotonic(known)) {
    if (!is_monotonic(known, true))
      throw Error("'{}' is not in order, so no label is before or after another", index.name);
    rule = rule == Rule::next ? Rule::previous : Rule::next;
  }
  const NodePtr order = materialized(sorting_positions(known));
  const NodePtr sorted = materialized(gather_rows(known, order));
  if (exec::holds_anywhere(equal(slice_along(sorted, 0, 1), slice_along(sorted, 0, 0, -1))))
    throw Error("'{}' has a label twice, so labels do not say which position is meant", index.name)
        .hint("leave the repeats out: x.drop_duplicates('{}')", index.name);

  const NodePtr above = each("minimum", insertion_points(sorted, sought, Side::left), length - 1);
  const NodePtr below = each("maximum", insertion_points(sorted, sought, Side::right) - 1, 0);
  const auto distance = [&](const NodePtr& places) {
    const NodePtr found = gather_rows(sorted, places);
    return each("maximum", found, sought) - each("minimum", found, sought);
  };
  const NodePtr places = rule == Rule::nearest
                             ? where(less(distance(below), distance(above)), below, above)
                         : rule == Rule::previous ? below
                                                  : above;
  const NodePtr found = gather_rows(sorted, places);
  NodePtr is_match = rule == Rule::exact      ? equal_or_both_nan(found, sought)
                     : rule == Rule::previous ? less_equal(found, sought)
                     : rule == Rule::next     ? less_equal(sought, found)
                                              : ~is_nan(sought) & ~is_nan(found);
  if (!matching.tolerance.is<None>()) {
    is_match = is_match & less_equal(distance(places), is_time(known->dtype())
                                                           ? to_duration(matching.tolerance)
                                                           : to_array(matching.tolerance));
  }
  return computed_now(where(is_match, gather_rows(order, places), -1));
}

Value as_slice_if_regular(const NodePtr& positions) {
  if (positions->size() == 0) return Slice{0, 0};
  const Index first = read_index(subscript_axis(positions, 0, Index{0}));
  const Index step =
      positions->size() > 1 ? read_index(subscript_axis(positions, 0, Index{1})) - first : 1;
  if (step == 0 ||
      exec::holds_anywhere(not_equal(positions, counting(positions->size()) * step + first)))
    return positions;
  const Index stop = first + step * positions->size();
  return Slice{first, stop >= 0 ? std::optional(stop) : std::nullopt, step};
}

Value indexer_for(const Variable& index, const Value& key, const Matching& matching) {
  const bool is_exact = matching.rule == Matching::Rule::exact;
  if (const auto slice = slice_parts(key)) {
    if (!is_exact)
      throw Error("a slice takes no method").hint("select '{}' in a call of its own", index.name);
    return slice_by_labels(index, *slice);
  }
  if (has_items(key) && to_array(key)->dtype() == DType::boolean &&
      index.data->dtype() != DType::boolean)
    return key;
  const NodePtr labels = as_labels_for(index, key);
  if (labels->ndim() == 0 && is_exact) {
    const LabelRange range(index, key);
    const bool is_range = range.after && is_partial_date(index.data, labels);
    const NodePtr matches =
        flat_nonzero(is_range ? range.begins_by(index.data) & range.lasts_until(index.data)
                              : equal_or_both_nan(index.data, labels));
    if (matches->size() == 0) throw no_such_label(index, label_text(labels, 0), true);
    return is_range || matches->size() > 1 ? as_slice_if_regular(matches)
                                           : integer(read_index(reshape(matches, {})));
  }
  const NodePtr positions = find_labels(index, labels, matching);
  if (const NodePtr missing = flat_nonzero(less(positions, 0)); missing->size() > 0)
    throw no_such_label(index, label_text(labels, read_index(subscript_axis(missing, 0, Index{0}))),
                        is_exact);
  if (positions->ndim() == 0) return integer(read_index(positions));
  if (kind_as<Named>(key) == nullptr || dims_of(key) == index.dims)
    return positions->ndim() == 1 ? as_slice_if_regular(positions) : positions;
  // It brings its own dimensions, and their coordinates.
  return Dataset::of(key)
      .with_data([&](const Variable& own) { return own.computed(positions); })
      .value();
}

Dataset reindexed(const Dataset& dataset, const Variable& labels, const Matching& matching,
                  const Value& fill) {
  const std::string& dim = labels.name;
  const Variable* const index = dataset.index(dim);
  Dataset result = dataset;
  if (index == nullptr) {
    if (dataset.length(dim) != labels.data->size())
      throw Error("'{}' has no coordinates to go by, and its length is {} and not {}", dim,
                  dataset.length(dim), labels.data->size());
    result.set(labels);
    return result;
  }
  const NodePtr wanted = as_labels_for(*index, labels.data);
  const NodePtr positions = find_labels(*index, wanted, matching);
  const NodePtr is_known = less_equal(0, positions);
  const bool has_new = exec::holds_anywhere(~is_known);
  if (!has_new) result = dataset.selected({{dim, as_slice_if_regular(positions)}});
  for (Variable& variable : result.variables) {
    const std::optional<int> axis = variable.axis_of(dim);
    if (!axis || !has_new) continue;
    const Value own_fill = variable.is_data() ? fill : Value();
    variable = variable.modified(
        index->data->size() == 0
            ? padded_with_gaps(variable.data, *axis, 0, wanted->size(), own_fill)
            : with_gaps(gather_nearby(variable.data, *axis, each("maximum", positions, 0)),
                        along_axis(is_known, *axis, variable.data->ndim()), own_fill));
  }
  const bool keeps_labels = !has_new && matching.rule == Matching::Rule::exact;
  if (!keeps_labels)
    result.set(relabelled(*index, is_text(labels.data->dtype()) ? wanted : labels.data));
  return result;
}

bool align(std::vector<Dataset>& datasets, std::string_view join, const Strings& except,
           const Value& fill) {
  std::map<std::string, std::vector<Variable>> indexes;
  for (const Dataset& dataset : datasets) {
    for (const Variable& variable : dataset.variables) {
      if (variable.is_index() && !has_name(except, variable.name))
        indexes[variable.name].push_back(variable);
    }
  }
  bool has_gaps = false;
  for (const auto& [dim, all] : indexes) {
    const Variable& first = all[0];
    for (const Variable& other : all) {
      require_one_calendar(first.metadata, other.metadata, dim);
      if (join != "override" && units_differ(first.metadata, other.metadata))
        throw Error("the coordinates along '{}' are in {} and in {}", dim, units_in(first.metadata),
                    units_in(other.metadata));
    }
    const auto is_as_first = [&](const Variable& other) {
      return are_equal_variables(first, other.subset(as_labels_for(first, other.data))) ||
             are_equal_variables(other, first.subset(as_labels_for(other, first.data)));
    };
    if (std::ranges::all_of(all, is_as_first)) continue;
    if (join == "exact")
      throw Error("the coordinates along '{}' differ, and the join is 'exact'", dim);
    const Variable labels = first.subset(joined_labels(all, join));
    for (Dataset& dataset : datasets) {
      if (dataset.index(dim) == nullptr) continue;
      has_gaps = has_gaps || dataset.length(dim) < labels.data->size();
      if (join == "override") dataset.erase(dim);
      dataset = reindexed(dataset, labels, {}, fill);
    }
  }
  return has_gaps;
}

}  // namespace ndc::library
