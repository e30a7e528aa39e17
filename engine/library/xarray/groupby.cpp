#include "engine/library/xarray/groupby.h"

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/sort/distinct.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/algorithms/sort/text_ranks.h"
#include "engine/base/interrupt.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/operators.h"
#include "engine/library/xarray/label_lookup.h"

namespace ndc::library {
namespace {

/// The variable on these dimensions and any others of its own, with those as one axis. That takes
/// the place of a single one, and otherwise comes last.
std::pair<Variable, int> with_one_axis_for(const Dataset& dataset, const Variable& variable,
                                           const Strings& dims) {
  if (dims.size() == 1) return {variable, variable.axis_of(dims[0]).value()};
  Variable result = broadcast_along(dataset, variable, dims);
  result.data = merge_last(result.data, result.axes_of(dims));
  result.dims = dims_without(result.dims, dims);
  result.dims.push_back(dims[0]);
  return {result, result.data->ndim() - 1};
}

}  // namespace

GroupKey GroupKey::of(const Variable& values) {
  const auto key = [&](const NodePtr& distinct, const NodePtr& positions) {
    Variable index = relabelled(values, distinct);
    index.dims = {values.name};
    index.role = Variable::Role::coordinate;
    return GroupKey{index, values.computed(positions)};
  };
  if (is_text(values.data->dtype())) {
    const RankedText text(values.data);
    if (!exec::holds_anywhere(equal(text.distinct, text_constant(""))))
      return key(text.distinct, text.ranks);
    // Gaps share the first rank with the empty string, which is a label only if it occurs itself.
    const NodePtr gaps = materialized(is_nan(values.data));
    const Index dropped = exec::holds_anywhere(equal(text.ranks, 0) & ~gaps) ? 0 : 1;
    return key(computed_now(slice_along(text.distinct, 0, dropped, text.distinct->size())),
               materialized(where(gaps, -1, text.ranks - dropped)));
  }
  // It is read three times, and a key such as the month of a date is slow to compute.
  const NodePtr data = materialized(values.data);
  const NodePtr all = distinct_values(data);
  const NodePtr labels = computed_now(selected(all, ~is_nan(all)));
  return key(labels, where(is_nan(data), -1, insertion_points(labels, data, Side::left)));
}

GroupBy::GroupBy(Dataset dataset, std::vector<GroupKey> keys)
    : Grouping(std::move(dataset)), keys_(std::move(keys)) {
  for (const GroupKey& key : keys_) {
    for (const std::string& dim : dims_without(key.codes.dims, codes_.dims))
      codes_.dims.push_back(dim);
  }
  NodePtr codes = constant(Int128{0}, DType::int64);
  NodePtr is_outside = constant(false, DType::boolean);
  const bool is_table = this->dataset().form == Dataset::Form::table;
  for (const GroupKey& key : keys_) {
    const NodePtr own = key.codes.lined_up(codes_.dims);
    const Index count = key.labels.data->size();
    codes = codes * count + own;
    is_outside = is_outside | less(own, 0);
    count_ = element_count({count_, count});
  }
  if (is_table && keys_.size() > 1) {
    NodePtr used = computed_now(distinct_values(selected(codes, ~is_outside)));
    codes = insertion_points(used, codes, Side::left);
    count_ = used->size();
    for (auto key = keys_.rbegin(); key != keys_.rend(); ++key) {
      const Index count = std::max<Index>(key->labels.data->size(), 1);
      key->labels.data = gather_rows(key->labels.data, used % count);
      used = each("floor_divide", used, count);
    }
  }
  codes_.data = computed_now(where(is_outside, count_, codes));
  has_ungrouped_ = exec::holds_anywhere(equal(codes_.data, count_));
  sizes_ =
      computed_now(slice_along(Groups{flattened(codes_.data), count_ + 1}.sizes(), 0, 0, count_));
}

std::string GroupBy::description() const {
  Strings names;
  for (const GroupKey& key : keys_) names.push_back(key.labels.name);
  return formatted("{} by {}", counted(count_, "group"), joined(names, " and "));
}

const GroupKey& GroupBy::only_key() const {
  if (keys_.size() > 1)
    throw Error("this takes groups by one key, but these are {}", description());
  return keys_[0];
}

Strings GroupBy::key_dims() const {
  if (dataset().form == Dataset::Form::table) return {Dataset::rows};
  Strings dims;
  for (const GroupKey& key : keys_) dims.push_back(key.labels.name);
  return dims;
}

NodePtr GroupBy::unstacked(const NodePtr& array, int axis) const {
  if (key_dims().size() == 1) return array;
  Shape shape(array->shape().begin(), array->shape().begin() + axis);
  for (const GroupKey& key : keys_) shape.push_back(key.labels.data->size());
  return reshape(array,
                 followed_by(shape, {array->shape().begin() + axis + 1, array->shape().end()}));
}

Variable GroupBy::reduced(const Variable& variable, const Aggregation& how,
                          const Strings& dims) const {
  const auto [flat, place] = with_one_axis_for(dataset(), variable, dims);
  const Groups groups{with_one_axis_for(dataset(), codes_, dims).first.data,
                      count_ + (has_ungrouped_ ? 1 : 0)};
  NodePtr result;
  if (const std::optional<Statistic> statistic = how.statistic()) {
    const NodePtr values =
        how.kind == Aggregation::Kind::mean ? in_seconds_at_least(flat.data) : flat.data;
    result = how.from_statistic(group_statistic(values, place, groups, *statistic));
    if (how.min_count > 1 && !has_nan(result->dtype()) &&
        exec::holds_anywhere(less(sizes_, how.min_count)))
      result = with_gaps(
          result, along_axis(less_equal(how.min_count, groups.sizes()), place, result->ndim()));
  } else {
    result = reduce_each_group(flat.data, place, groups,
                               [&, axis = place](const NodePtr& members, const NodePtr& is_member) {
                                 return how.reduce(members,
                                                   {.axes = Shape{axis + 1}, .where = is_member});
                               });
  }
  const int axis = place + result->ndim() - flat.data->ndim();
  result = slice_along(result, axis, 0, count_);
  const bool is_row_count =
      how.kind == Aggregation::Kind::count && dataset().form == Dataset::Form::table;
  if (!is_row_count && exec::holds_anywhere(equal(sizes_, 0)))
    result = with_gaps(result, along_axis(less(0, sizes_), axis, result->ndim()));
  Strings left = flat.dims;
  const Strings added = key_dims();
  left.insert(left.erase(left.begin() + place), added.begin(), added.end());
  return with_dims_first(how.result_for(variable, unstacked(result, axis), left), left);
}

Dataset GroupBy::with_labels_of_groups(const Dataset& reduced, const Strings& dims) const {
  Dataset result = reduced.without_coordinates_along(dims);
  auto place = result.variables.begin();
  for (const GroupKey& key : keys_) {
    Variable labels = key.labels;
    if (result.form == Dataset::Form::table) labels.dims = {Dataset::rows};
    place = result.variables.insert(place, std::move(labels)) + 1;
  }
  return result;
}

Value GroupBy::aggregated(const Aggregation& how, const std::optional<Strings>& chosen) const {
  const Strings others = dims_without(chosen.value_or(codes_.dims), codes_.dims);
  if (chosen && others.size() == chosen->size()) return aggregated_along(dataset(), others, how);
  if (chosen && chosen->size() - others.size() < codes_.dims.size())
    throw Error("these groups lie along ({}), so a reduction takes all of those or none",
                joined(codes_.dims));
  Dataset whole = dataset();
  for (const GroupKey& key : keys_) whole.erase(key.labels.name);
  // In a dataset, xarray moves the groups to the front, unless `first` or `last` resamples it.
  const bool picks = how.kind == Aggregation::Kind::first || how.kind == Aggregation::Kind::last;
  const bool puts_groups_first = whole.form == Dataset::Form::group && keys_.size() == 1 &&
                                 !(picks && key_dims() == codes_.dims);
  const Dataset result = whole.with_data([&](const Variable& variable) -> std::optional<Variable> {
    Strings dims = dims_without(others, dims_without(others, variable.dims));
    const bool is_grouped = !variable.axes_of(codes_.dims).empty();
    if (!is_grouped && dims.empty()) return variable;
    if (!how.applies_to(variable)) return std::nullopt;
    if (!is_grouped)
      return how.result_for(variable, how.reduce(variable.data, over_axes(variable.axes_of(dims))),
                            dims_without(variable.dims, dims));
    dims.insert(dims.begin(), codes_.dims.begin(), codes_.dims.end());
    const Variable grouped = reduced(variable, how, dims);
    return puts_groups_first ? with_dims_first(grouped, key_dims()) : grouped;
  });
  if (is_one_column_ && result.variables.empty())
    throw Error("'{}' is the key, or holds what this reduction does not take",
                dataset().variables[0].name)
        .hint("to count the rows of each group, write x.groupby(KEY).size()");
  return how.finished(with_labels_of_groups(result, chosen.value_or(codes_.dims)));
}

Value GroupBy::sizes() const {
  const bool is_table = dataset().form == Dataset::Form::table;
  const Dataset counts{is_table ? Dataset::Form::table : Dataset::Form::array,
                       {{is_table ? "size" : "", key_dims(), unstacked(sizes_, 0)}}};
  return with_labels_of_groups(counts, {}).value();
}

Value GroupBy::members(Index group) const {
  if (codes_.dims.size() != 1)
    throw Error("groups that lie along several dimensions cannot be taken one by one");
  const Dataset part = dataset().selected(
      {{codes_.dims[0], as_slice_if_regular(flat_nonzero(equal(codes_.data, group)))}});
  return is_one_column_ ? part.variables.at(0).value() : part.value();
}

std::optional<Value> GroupBy::item(const Value& key) const {
  const auto is_variable = [&](const std::string& name) { return dataset().find(name) != nullptr; };
  if (dataset().form != Dataset::Form::array && holds_text(key) &&
      std::ranges::all_of(to_strings(key), is_variable)) {
    const Strings names = to_strings(key);
    Dataset part = dataset().with_data([&](const Variable& variable) {
      return has_name(names, variable.name) ? std::optional(variable) : std::nullopt;
    });
    if (part.form == Dataset::Form::table) {
      part.variables.clear();
      for (const std::string& name : names)
        part.variables.emplace_back(*dataset().find(name)).role = Variable::Role::data;
    }
    if (key.is<std::string>() && part.form == Dataset::Form::group)
      part = Dataset::of(part.array(*part.find(names[0])));
    auto same = std::make_shared<GroupBy>(*this);
    same->is_one_column_ = key.is<std::string>() && part.form == Dataset::Form::table;
    same->set_dataset(std::move(part));
    return ObjectPtr(std::move(same));
  }
  const Variable& labels = only_key().labels;
  if (key.is<std::string>() && is_number(labels.data->dtype())) return std::nullopt;
  const Index group = read_index(find_labels(labels, as_labels_for(labels, key)));
  if (group < 0)
    throw Error("there is no such group or variable: {}", value_text(key, {.quote = true}));
  return members(group);
}

std::optional<Items> GroupBy::items() const {
  const NodePtr used = computed_now(flat_nonzero(sizes_));
  return Items{used->size(), [self = *this, used](Index number) {
                 const Index group = read_index(subscript_axis(used, 0, number));
                 return tuple_of({subscript_of(self.only_key().labels.data, integer(group)),
                                  self.members(group)});
               }};
}

Value GroupBy::mapped(const std::function<Value(const Value&)>& function) const {
  std::vector<Value> parts;
  for (const Value& pair : items().value().all()) {
    throw_if_interrupted();
    const Value members = items_of(pair)[1];
    const Value part = function(members);
    // As in xarray, a plain result of the members' shape lies along their dimensions.
    const bool takes_labels = members.is<NodePtr>() && part.is<NodePtr>() && !part.kind() &&
                              shape_in(part) == shape_in(members);
    parts.push_back(takes_labels ? with_labels_of(with_axes(part, axes_in(members)), members)
                                 : part);
  }
  if (parts.empty()) throw Error("there are no groups");
  const std::string& dim = codes_.dims[0];
  if (!Dataset::of(parts[0]).has_dim(dim)) {
    const Variable& labels = only_key().labels;
    Dataset stacked = Dataset::of(
        call("xr.concat", {list_of(parts), labels.subset(selected(labels.data, sizes_)).value()}));
    if (std::ssize(parts) < count_) stacked = reindexed(stacked, labels);
    if (dataset().form != Dataset::Form::array) return stacked.value();
    Strings order = dataset().array_data().dims;
    std::ranges::replace(order, dim, labels.name);
    return stacked
        .with_data([&](const Variable& variable) { return with_dims_first(variable, order); })
        .value();
  }
  const Value result = in_order_of_members(Dataset::of(call("xr.concat", {list_of(parts), dim})));
  return is_one_column_ ? without_kind<Named>(result) : result;
}

Value GroupBy::in_order_of_members(const Dataset& joined) const {
  const std::string& dim = codes_.dims[0];
  const NodePtr codes = selected(codes_.data, less(codes_.data, count_));
  if (joined.length(dim) != codes->size()) return joined.value();
  const NodePtr places = materialized(sorting_positions(sorting_positions(codes)));
  if (!has_ungrouped_ || dataset().form != Dataset::Form::table)
    return joined.selected({{dim, places}}).value();
  // A table has no labels to show which rows are left, so those in no group stay, as in pandas.
  const NodePtr is_grouped = less(codes_.data, count_);
  const NodePtr latest = each("maximum", accumulate(ufunc_named("add"), is_grouped, 0, {}) - 1, 0);
  return joined.selected({{dim, materialized(gather_rows(places, latest))}})
      .with_data([&](const Variable& variable) {
        return variable.modified(
            with_gaps(variable.data, along_axis(is_grouped, 0, variable.data->ndim())));
      })
      .value();
}

std::optional<Value> GroupBy::combined(std::string_view symbol, const Value& other,
                                       bool is_left) const {
  const GroupKey& key = only_key();
  const std::string& name = key.labels.name;
  if (dataset().form == Dataset::Form::table)
    throw Error("the groups of a table take no arithmetic")
        .hint("group a column, as in g = t.qty.groupby(t.region); g - g.mean()");
  Dataset slices = other.is<ObjectPtr>() ? Dataset() : array_or_dataset(other);
  if (slices.index(name) == nullptr)
    throw Error("the other operand must have a slice for each {}, but it is {}", name,
                describe(other))
        .hint("reduce the groups first, as in g - g.mean()");
  slices = reindexed(slices, key.labels).without_coordinates_along({name});
  const NodePtr codes = has_ungrouped_ ? each("minimum", codes_.data, count_ - 1) : codes_.data;
  const Dataset spread = slices.with_data([&](const Variable& variable) {
    const std::optional<int> axis = variable.axis_of(name);
    if (!axis) return variable;
    Variable result =
        variable.subset(gather(materialized(variable.data), {{*axis}, {codes}, *axis}));
    result.dims.insert(result.dims.erase(result.dims.begin() + *axis), codes_.dims.begin(),
                       codes_.dims.end());
    return has_ungrouped_
               ? result.modified(with_gaps(
                     result.data, codes_.computed(less(codes_.data, count_)).lined_up(result.dims)))
               : result;
  });
  const auto is_carried = [&](const std::string& own) {
    const Variable* const variable = dataset().find(own);
    return !own.empty() && variable != nullptr && variable->is_data() &&
           variable->axes_of(codes_.dims).empty();
  };
  const auto operand = [&](const Dataset& whole) {
    return whole
        .with_data([&](const Variable& variable) {
          return is_carried(variable.name) ? std::nullopt : std::optional(variable);
        })
        .value();
  };
  Dataset result = Dataset::of(is_left ? apply_binary(symbol, operand(dataset()), operand(spread))
                                       : apply_binary(symbol, operand(spread), operand(dataset())));
  for (const Variable& variable : dataset().variables) {
    if (is_carried(variable.name)) result.variables.push_back(variable);
  }
  result.adopt_coordinates(dataset());
  if (result.find(name) == nullptr && !has_name(codes_.dims, name)) {
    Variable labels = key.labels.subset(gather_rows(key.labels.data, codes));
    if (has_ungrouped_) labels = labels.modified(with_gaps(labels.data, less(codes_.data, count_)));
    labels.dims = codes_.dims;
    result.set(std::move(labels));
  }
  return result.value();
}

}  // namespace ndc::library
