#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/sort/distinct.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/table.h"
#include "engine/library/xarray/label_lookup.h"

namespace ndc::library {
namespace {

/// With `drop`, what a single position leaves of a coordinate goes too.
Value selection_result(const Arguments& given, const Dataset& dataset,
                       const NamedValues& indexers) {
  Dataset result = dataset.selected(indexers);
  for (const Variable& before : dataset.variables) {
    const Variable* const after = result.find(before.name);
    if (given.flag("drop") && !before.is_data() && !before.dims.empty() && after != nullptr &&
        after->dims.empty())
      result.erase(before.name);
  }
  return result.value();
}

NamedValues indexers_by_label(const Dataset& dataset, const NamedValues& keys,
                              const Matching& matching) {
  NamedValues indexers;
  for (const auto& [name, key] : keys) {
    const Variable labels = dataset.coordinate(name);
    if (labels.dims.size() != 1)
      throw Error("'{}' has {}, so its labels name no position", name,
                  counted(std::ssize(labels.dims), "dimension"))
          .hint("write x.where(x.{} == .., drop=True)", name);
    if (std::ranges::count(indexers, labels.dims[0], &NamedValues::value_type::first) > 0)
      throw Error("two labels select along '{}'", labels.dims[0]).hint("select twice");
    // As in xarray, a dimension without coordinates goes by position.
    const bool has_labels = dataset.find(name) != nullptr;
    indexers.emplace_back(
        labels.dims[0], has_labels ? indexer_for(labels, with_groups_opened(key), matching) : key);
  }
  return indexers;
}

Value select_by_label(const Arguments& given) {
  const Dataset dataset = dataset_argument(given);
  return selection_result(
      given, dataset,
      indexers_by_label(dataset, mapping_argument(given, "indexers"), Matching::from(given)));
}

Value select_by_position(const Arguments& given) {
  return selection_result(given, dataset_argument(given), mapping_argument(given, "indexers"));
}

Value without_positions(const Dataset& dataset, NamedValues indexers) {
  for (auto& [dim, indexer] : indexers) {
    const NodePtr all = counting(dataset.length(dim));
    const Value gone = selected_part({dim, {dim}, all}, {{dim, indexer}}).data;
    indexer = ~to_array(call("isin", {all, gone}));
  }
  return dataset.selected(indexers).value();
}

/// `head`, `tail` and `thin`. One number is for every dimension.
auto by_counts(Slice (*slice_for)(Index count, Index length)) {
  return [slice_for](const Arguments& given) {
    const Dataset dataset = with_rows_named(dataset_argument(given));
    NamedValues counts =
        given["n"].is<GroupPtr>() ? mapping_argument(given, "n") : keyword_arguments(given);
    if (counts.empty()) {
      for (const std::string& dim : dims_argument(given, dataset))
        counts.emplace_back(dim, given["n"]);
    }
    for (auto& [dim, count] : counts) {
      if (to_index(count) < 0)
        throw Error("{} needs a count that is not negative", given.function_name());
      count = slice_for(to_index(count), dataset.length(dim));
    }
    return dataset.selected(counts).value();
  };
}

/// Gaps come last in either direction. As in xarray, a descending order puts last whatever has a
/// gap in any key.
NodePtr order_by(const std::vector<NodePtr>& keys, bool is_ascending) {
  std::vector<Value> columns;  // For lexsort, to which the last one counts most.
  std::vector<Value> have_values;
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    const DType dtype = (*key)->dtype();
    columns.emplace_back(*key);
    if (is_ascending && is_text(dtype)) columns.emplace_back(is_nan(*key));
    if (!is_ascending && dtype_with_gaps(dtype) == dtype)
      have_values.emplace_back(each("logical_not", is_nan(*key)));
  }
  columns.insert(columns.end(), have_values.begin(), have_values.end());
  const NodePtr order = materialized(to_array(call("lexsort", {tuple_of(columns)})));
  return is_ascending ? order : reversed_along(order, 0);
}

/// pandas's order for a direction for each key: gaps come last in each, and ties stay in order.
NodePtr order_by_each(const std::vector<NodePtr>& keys, const std::vector<Value>& are_ascending) {
  std::vector<Value> columns;
  for (std::size_t key = keys.size(); key-- > 0;) {
    const NodePtr ranks =
        to_array(items_of(call("unique", {keys[key], boolean(false), boolean(true)}))[1]);
    columns.emplace_back(to_flag(are_ascending[key]) ? ranks : -ranks);
    if (can_have_gaps(keys[key]->dtype())) columns.emplace_back(is_nan(keys[key]));
  }
  return materialized(to_array(call("lexsort", {tuple_of(columns)})));
}

Value sort_by(const Arguments& given) {
  const Dataset dataset = dataset_argument(given);
  const Value& by = given["variables"];
  std::map<std::string, std::vector<NodePtr>> keys;
  for (const Value& item : by.is<Sequence>() ? items_of(by) : std::vector{by}) {
    const Variable key = item.is<std::string>() ? dataset.coordinate(to_string(item))
                                                : matched_variable(dataset, "", item);
    if (key.dims.size() != 1 || key.data->size() != dataset.length(key.dims[0]))
      throw given.error("variables", "each key of sortby must lie along one dimension");
    keys[key.dims[0]].push_back(key.data);
  }
  if (const Value& each = given["ascending"]; each.is<Sequence>()) {
    if (keys.size() != 1 || length_of(each) != std::ssize(keys.begin()->second))
      throw given.error("ascending",
                        "a list needs one direction for each key, along one dimension");
    const NodePtr order = order_by_each(keys.begin()->second, items_of(each));
    return dataset.selected({{keys.begin()->first, as_slice_if_regular(order)}}).value();
  }
  NamedValues indexers;
  for (const auto& [dim, columns] : keys)
    indexers.emplace_back(dim, as_slice_if_regular(order_by(columns, given.flag("ascending"))));
  return dataset.selected(indexers).value();
}

Value drop_duplicates(const Arguments& given) {
  const Dataset dataset = dataset_argument(given);
  const bool keeps_last = given.choice("keep", "first last") == 1;
  NamedValues indexers;
  for (const std::string& dim : dims_argument(given, dataset)) {
    const NodePtr labels = dataset.coordinate(dim).data;
    const NodePtr firsts = to_array(items_of(
        call("unique", {keeps_last ? reversed_along(labels, 0) : labels, boolean(true)}))[1]);
    indexers.emplace_back(
        dim, as_slice_if_regular(sorted(keeps_last ? labels->size() - 1 - firsts : firsts)));
  }
  return dataset.selected(indexers).value();
}

Value reindex_to(const Arguments& given, const NamedValues& labels) {
  Dataset dataset = dataset_argument(given);
  for (const auto& [dim, values] : labels) {
    dataset.length(dim);
    Variable index = Variable::of(dim, values, Variable::Role::coordinate);
    if (index.dims.size() != 1) throw Error("the labels for '{}' must have one axis", dim);
    index.dims = {dim};
    dataset = reindexed(dataset, index, Matching::from(given), given["fill_value"]);
  }
  return dataset.value();
}

Value squeeze_dimensions(const Arguments& given) {
  const Dataset dataset = array_or_dataset(given[{}]);
  NamedValues indexers;
  for (const std::string& dim : dims_argument(given, dataset)) {
    if (dataset.length(dim) == 1) {
      indexers.emplace_back(dim, integer(0));
    } else if (given.has("dim")) {
      throw given.error("dim", "'{}' has length {}, so it cannot be squeezed out", dim,
                        dataset.length(dim));
    }
  }
  const Dataset squeezed = dataset.with_data([&](const Variable& variable) {
    Axes unnamed;
    for (int axis = 0; axis < variable.data->ndim() && !given.has("dim"); ++axis) {
      if (variable.dims[axis].empty() && variable.data->length(axis) == 1) unnamed.push_back(axis);
    }
    return variable
        .subset(reshape(variable.data, permuted(variable.data->shape(),
                                                other_axes(unnamed, variable.data->ndim()))))
        .without_axes(unnamed);
  });
  return selection_result(given, squeezed, indexers);
}

/// `shift` and `roll`.
Value moved_along(const Arguments& given, bool wraps) {
  Dataset dataset = with_rows_named(array_or_dataset(given[{}]));
  const bool is_number = given["shifts"].is<Number>();
  NamedValues shifts = is_number ? keyword_arguments(given) : mapping_argument(given, "shifts");
  // As in pandas, rows move by one unless a number is given.
  const bool lacks_dimension = shifts.empty() && (is_number || !given.has("shifts"));
  if (lacks_dimension && dataset.has_dim(Dataset::rows)) {
    shifts.emplace_back(Dataset::rows, is_number ? given["shifts"] : integer(1));
  } else if (lacks_dimension || is_number) {
    throw Error("this needs a dimension and a distance, as in x.{}(time=1)",
                unqualified_name(given.function_name()));
  }
  for (const auto& [dim, places] : shifts) {
    const Index length = dataset.length(dim);
    const Index shift = wraps ? to_index(places) : std::clamp(to_index(places), -length, length);
    for (Variable& variable : dataset.variables) {
      const std::optional<int> axis = variable.axis_of(dim);
      if (!axis || !(variable.is_data() || given.flag("roll_coords"))) continue;
      const Index before = std::max<Index>(shift, 0);
      const Index after = std::max<Index>(-shift, 0);
      variable = wraps ? variable.subset(rolled(variable.data, *axis, shift))
                       : variable.modified(padded_with_gaps(
                             slice_along(variable.data, *axis, after, length - before), *axis,
                             before, after, given["fill_value"]));
    }
  }
  return dataset.value();
}

}  // namespace

Builtins selection_functions() {
  Builtins functions{
      {"sel", "x, indexers=None, method=None, tolerance=None, drop=False, **labels",
       "Selects by label: one, a list, a slice with both ends, a partial date or a mask. `method` "
       "is 'nearest', 'ffill' or 'bfill'.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.sel(lat=slice(15, 30))", select_by_label},
      {"isel", "x, indexers=None, drop=False, **positions",
       "Selects by position. Named arrays of positions pick points.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.isel(lat=[2, 0])", select_by_position},
      {"drop_sel", "x, indexers=None, **labels", "Leaves out these labels.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.drop_sel(lat=20)",
       [](const Arguments& given) {
         const Dataset dataset = dataset_argument(given);
         NamedValues labels = mapping_argument(given, "indexers");
         // As in pandas, a date is here one instant, and no range.
         for (auto& [name, label] : labels) {
           if (label.is<std::string>()) label = list_of({label});
         }
         return without_positions(dataset, indexers_by_label(dataset, labels, {}));
       }},
      {"drop_isel", "x, indexers=None, **positions", "Leaves out these positions.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.drop_isel(lat=0)",
       [](const Arguments& given) {
         return without_positions(dataset_argument(given), mapping_argument(given, "indexers"));
       }},
      {"drop_duplicates", "x, dim, *, keep='first'",
       "Keeps the first or the last position of each label.",
       "named([1, 2, 4], 't', t=[0, 0, 1]).drop_duplicates('t')", drop_duplicates},
      {"head", "x, n=5, **counts", "The first positions along each dimension, or the first rows.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.head(2)",
       by_counts([](Index count, Index /*length*/) {
         return Slice{0, count};
       })},
      {"tail", "x, n=5, **counts", "The last ones.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.tail(lat=1)",
       by_counts(
           [](Index count, Index length) { return Slice{std::max<Index>(length - count, 0)}; })},
      {"thin", "x, n=None, **steps", "Every so many positions.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.thin(lat=2)",
       by_counts([](Index count, Index /*length*/) { return Slice{.step = count}; })},
      {"sortby", "x, variables, ascending=True",
       "Sorts by coordinates, columns or 1-D arrays. The first key counts most, and gaps come "
       "last. As in pandas, `ascending` may be a list with a direction for each key.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.sortby('lat', ascending=False)", sort_by},
      {"reindex", "x, indexers=None, method=None, tolerance=None, fill_value=None, **labels",
       "Has these labels, with gaps at those that are new.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.reindex(lat=[10, 15])",
       [](const Arguments& given) {
         return reindex_to(given, mapping_argument(given, "indexers"));
       }},
      {"reindex_like", "x, other, method=None, tolerance=None, fill_value=None",
       "`reindex`, to the coordinates of another.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x[:2].reindex_like(x)",
       [](const Arguments& given) {
         return reindex_to(given, labels_shared_with(dataset_argument(given), given["other"]));
       }},
      {"xr.squeeze", "x, dim=None, drop=False",
       "Drops dimensions of length 1, whose coordinates become scalars.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x[1:2].squeeze('lat').lat",
       squeeze_dimensions},
      {"shift", "x, shifts=None, fill_value=None, **places",
       "Moves the data along its coordinates, which leaves gaps.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.shift(lat=1)",
       [](const Arguments& given) { return moved_along(given, false); }},
      {"xr.roll", "x, shifts=None, roll_coords=False, **places",
       "The same, but what falls off one end comes in at the other.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); x.roll(lat=1)",
       [](const Arguments& given) { return moved_along(given, true); }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
