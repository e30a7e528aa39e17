#include "engine/algorithms/sort/distinct.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/text_ranks.h"
#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/library/table.h"
#include "engine/library/xarray/date_functions.h"
#include "engine/library/xarray/frequency.h"
#include "engine/library/xarray/groupby.h"

namespace ndc::library {
namespace {

Value reduce_by_labels(const Arguments& given) {
  const NodePtr x = given.array_of_ndim({}, 1);
  if (given["labels"].is<std::string>())
    throw given.error("labels", "the labels are an array, not a name")
        .hint("write groupby(t.price, t.region), or x.groupby(NAME).mean()");
  NodePtr labels = given.array_of_ndim("labels", 1, 1);
  if (is_text(labels->dtype())) labels = RankedText(labels).ranks;
  const int axis = given.axis(x);
  given.choice("how", "mean sum count min max std");
  if (labels->size() != x->length(axis))
    throw given.error("labels", "there are {} for axis {}, which has length {}",
                      counted(labels->size(), "label"), axis, x->length(axis));
  Aggregation how = Aggregation::named(given.get("how", to_string));
  how.skips_nan = false;
  const NodePtr names = distinct_values(labels);
  const Groups groups{materialized(insertion_points(names, labels, Side::left)), names->size()};
  return how.from_statistic(group_statistic(x, axis, groups, how.statistic().value()));
}

/// A variable by name, a field of dates as in "time.month", or an array. Labels without names lie
/// along the first axis, which gets a name if it has none.
Variable key_values(Dataset& dataset, const Value& key) {
  if (const auto* name = key.as<std::string>()) {
    const std::size_t dot = name->rfind('.');
    if (dot == name->npos || dataset.find(*name) != nullptr) {
      Variable values = dataset.coordinate(*name);
      values.name = *name;
      return values;
    }
    const Variable dates = dataset.coordinate(name->substr(0, dot));
    return {name->substr(dot + 1), dates.dims, date_field(dates.data, name->substr(dot + 1))};
  }
  const std::string name = own_name(with_groups_opened(key));
  Variable values = matched_variable(dataset, name.empty() ? "group" : name, key);
  if (dataset.form == Dataset::Form::array && values.dims == Strings{""} &&
      !dataset.array_data().dims.empty()) {
    std::string& first = dataset.variables[0].dims[0];
    if (first.empty()) first = "dim_0";
    values.dims = {first};
  }
  if (values.dims.empty() || has_name(values.dims, ""))
    throw Error("expected a name, or labels with names for their dimensions, but got {}",
                describe(key));
  require_lengths_of(dataset, values, "label");
  return values;
}

Value group_by(const Arguments& given) {
  if (given.has("how") || given.has("axis")) return call(*find_function("groupby"), given.all());
  Dataset dataset = array_or_dataset(given[{}]);
  if (dataset.form == Dataset::Form::group) dataset = with_rows_named(std::move(dataset));
  const Value& by = given["labels"];
  const auto is_key = [&](const Value& item) {
    const auto* name = item.as<std::string>();
    return name != nullptr ? dataset.form != Dataset::Form::array ||
                                 dataset.find(name->substr(0, name->rfind('.'))) != nullptr
                           : has_items(item);
  };
  const bool has_several =
      by.is<Sequence>() && length_of(by) > 0 && std::ranges::all_of(items_of(by), is_key);
  std::vector<GroupKey> keys;
  Strings taken;
  for (const Value& key : has_several ? items_of(by) : std::vector{by}) {
    const Variable values =
        given.get("labels", [&](const Value& /*all*/) { return key_values(dataset, key); });
    if (values.dims.empty())
      throw given.error("labels", "'{}' is one value, so there is nothing to group", values.name);
    if (has_name(taken, values.name) ||
        (!values.axis_of(values.name) && dataset.has_dim(values.name)))
      throw given.error("labels", "the result would have two dimensions named '{}'", values.name)
          .hint("give the labels another name, as in labels.rename('NAME')");
    taken.push_back(values.name);
    keys.push_back(GroupKey::of(values));
  }
  return ObjectPtr(std::make_shared<GroupBy>(std::move(dataset), std::move(keys)));
}

/// The dates to resample, and the frequency.
std::pair<Variable, Value> resampled_dates(const Arguments& given, const Dataset& dataset) {
  NamedValues rules =
      given["rule"].is<std::string>() ? keyword_arguments(given) : mapping_argument(given, "rule");
  if (given.has("on") && given["rule"].is<std::string>())
    rules.emplace_back(given.get("on", to_string), given["rule"]);
  if (rules.size() != 1 || (given.has("on") != given["rule"].is<std::string>()))
    throw Error("resample takes one coordinate or column of dates, and a frequency")
        .hint("write x.resample(time='MS'), or t.resample('MS', on='date')");
  const Variable dates = dataset.coordinate(rules[0].first);
  if (!is_datetime(dates.data->dtype()) || dates.dims.size() != 1)
    throw Error("resample needs dates along one dimension, but '{}' is {}", dates.name,
                describe(dates.data));
  if (!exec::holds_anywhere(~is_nan(dates.data)))
    throw Error("'{}' has no dates to resample", dates.name);
  return {dates, rules[0].second};
}

Value resample(const Arguments& given) {
  const Dataset dataset = array_or_dataset(given[{}]);
  const auto [dates, rule] = resampled_dates(given, dataset);
  const Frequency frequency(to_string(rule));
  const auto is_right = [&](std::string_view parameter) {
    return given.has(parameter) ? given.choice(parameter, "left right") == 1
                                : frequency.marks_ends();
  };
  if (given.has("offset") && !frequency.is_fixed())
    throw given.error("offset", "only a fixed frequency takes an offset");
  // A period that ends on a day includes all of that day.
  const NodePtr times = frequency.marks_ends() && is_right("closed")
                            ? in_unit(dates.data, TimeUnit::day)
                            : dates.data;
  const auto extreme = [&](std::string_view ufunc) {
    return computed_now(reduce_regrouped(ufunc_named(ufunc), times, {}));
  };
  const NodePtr first = extreme("fmin");
  const std::size_t from = given.choice("origin", "start_day start epoch");
  NodePtr origin = from == 0   ? in_unit(first, TimeUnit::day)
                   : from == 1 ? first
                               : time_constant(0, first->dtype());
  if (given.has("offset")) origin = origin + given.get("offset", to_duration);
  const NodePtr start = frequency.first_edge(first, origin, is_right("closed"));
  const NodePtr edges = computed_now(
      frequency.dates_from(start, frequency.count_between(start, extreme("fmax")) + 1));
  const NodePtr codes =
      where(is_nan(times), -1,
            insertion_points(edges, times, is_right("closed") ? Side::left : Side::right) - 1);
  const Index skipped = is_right("label") ? 1 : 0;
  const NodePtr labels =
      slice_along(edges, 0, skipped, skipped + read_index(reduce_max(codes, {})) + 1);
  GroupKey key{relabelled(dates, cast(labels, promote(labels->dtype(), dates.data->dtype()))),
               dates.computed(codes)};
  key.labels.dims = {dates.name};
  key.labels.role = Variable::Role::coordinate;
  return ObjectPtr(std::make_shared<GroupBy>(dataset, std::vector{std::move(key)}));
}

Value aggregate_groups(const Arguments& given) {
  const auto& grouping = receiver_as<Grouping>(given);
  Aggregation how = given.has("func") ? Aggregation::named(given.get("func", to_string))
                                      : Aggregation::from(given);
  how.ddof = given.optional("ddof", to_real).value_or(0);
  if (grouping.is_spelt_as_in_pandas() && how.is_spread() && given.find("ddof") == nullptr) {
    warn(CurrentSpan::get(), [] {
      return Error("this spread is NumPy's, with ddof=0, and not that of pandas, with ddof=1")
          .hint("say which is meant with ddof=");
    });
  }
  if (how.kind >= Aggregation::Kind::argmin || (how.kind == Aggregation::Kind::quantile && !how.q))
    throw given.error("func", "agg does not take '{}'", given.get("func", to_string));
  return grouping.aggregated(how, given.has("dim")
                                      ? std::optional(dims_argument(given, grouping.dataset()))
                                      : std::nullopt);
}

/// pandas's `agg` with a list of reductions, or a dict of them by column.
Value aggregate_several(const Arguments& given) {
  const Value& func = given["func"];
  if (func.is<std::string>()) return aggregate_groups(given);
  if (receiver_as<Grouping>(given).dataset().form != Dataset::Form::table ||
      !(is_dict(func) || func.is<Sequence>()))
    throw given
        .error("func", "agg takes a name such as 'mean', or for a table a list or a dict of those")
        .hint("write dict(low=g.min(), high=g.max()), or g.map(FUNCTION)");
  const auto& groups = receiver_as<GroupBy>(given);
  Value result = without_member(table_value(groups.sizes()), "size");
  const Strings keys = table_value(result)->names();
  const auto add = [&](const Value& columns, const Value& reductions) {
    for (const std::string& how : to_strings(reductions)) {
      std::vector<Argument> arguments{{{}, columns}, {{}, how}};
      if (const Argument* ddof = given.find("ddof")) arguments.push_back(*ddof);
      const GroupPtr part = table_value(call(given.function(), arguments));
      const bool is_only_column = !is_dict(func) && part->names().size() == keys.size() + 1;
      for (const std::string& name : part->names()) {
        if (has_name(keys, name)) continue;
        const std::string label = reductions.is<std::string>() ? name
                                  : is_only_column             ? how
                                                               : formatted("{}_{}", name, how);
        if (has_name(table_value(result)->names(), label))
          throw given.error("func", "the result would have two columns named '{}'", label);
        result = with_member(table_value(result), label, member_value(part, name));
      }
    }
  };
  if (is_dict(func)) {
    for (const auto& [name, open] : entries_of(*func.as<GroupPtr>())) {
      if (has_name(keys, name) || groups.dataset().find(name) == nullptr)
        throw given.error("func", "there is no column '{}' to reduce", name);
      add(groups.item(name).value(), open());
    }
  } else {
    add(given[{}], func);
  }
  return result;
}

Value upsample(const Arguments& given) {
  const auto& groups = receiver_as<GroupBy>(given);
  const Variable& labels = groups.only_key().labels;
  const std::string name(unqualified_name(given.function_name()));
  if (groups.dataset().index(labels.name) == nullptr)
    throw Error("{} goes with resample along a dimension", name);
  const Value whole = groups.dataset().value();
  const Value indexers = dictionary_of({{labels.name, labels.data}});
  if (name == "interpolate") return call("xr.interp", {whole, indexers, given["kind"]});
  return call("reindex", {whole, indexers, name == "asfreq" ? Value() : name, given["tolerance"]});
}

}  // namespace

Builtins groupby_functions() {
  Builtins functions = all_with(
      Method::passthrough,
      {
          {"ndarray.groupby", "x, labels, how=None, axis=None",
           "Groups by a coordinate or a column, a field of dates such as 'time.month', an array, "
           "or a list of those. A reduction follows, or arithmetic with one, or a loop over labels "
           "and members. With `how` or `axis`, it is the function.",
           "g = named([1, 10, 3], 't', t=[7, 9, 7]).groupby('t'); g - g.mean()", group_by},
          {"resample",
           "x, rule=None, *, on=None, closed=None, label=None, origin='start_day', offset=None, "
           "**frequency",
           "Groups dates by one of pandas's frequencies: a count, and s, min, h, D, W, MS, ME, QS, "
           "QE, YS or YE, as in '6h' and 'QS-DEC'.",
           "named(arange(40), 'time', time=date_range('2024', "
           "periods=40)).resample(time='MS').max()",
           resample},
          {"grouped.mean grouped.sum grouped.prod grouped.min grouped.max grouped.median "
           "grouped.count grouped.all grouped.any grouped.first grouped.last",
           "g, dim=None, *, skipna=True, min_count=None, keep_attrs=None",
           "Reduces each group or window, without its gaps. `dim` may add other dimensions. A "
           "group with no members gives a gap.",
           "table(k=['a', 'b', 'a'], v=[1, 2, 5]).groupby('k').sum().v", aggregate_groups},
          {"grouped.std grouped.var", "g, dim=None, *, skipna=True, ddof=0, keep_attrs=None",
           "The same, for the spread.", "array([1, 2, 5]).groupby([0, 1, 0]).std()",
           aggregate_groups},
          {"grouped.quantile", "g, q, dim=None, *, method='linear', skipna=True, keep_attrs=None",
           "The same, for quantiles.", "array([1, 2, 5]).groupby([0, 1, 0]).quantile(0.25)",
           aggregate_groups},
          {"grouped.agg", "g, func, *, ddof=0",
           "The reduction of that name. For a table, also a list of them, or a dict by column.",
           "array([1, 2, 5]).groupby([0, 1, 0]).agg('max')", aggregate_several},
          {"grouped.size", "g", "How many members each group has.",
           "array([1, 2, 5]).groupby([0, 1, 0]).size()",
           [](const Arguments& given) { return receiver_as<GroupBy>(given).sizes(); }},
          {"grouped.map", "g, func", "Joins what a function gives for each group.",
           "array([1, 2, 5]).groupby([0, 1, 0]).map(ptp)",
           [](const Arguments& given) {
             return receiver_as<GroupBy>(given).mapped([&](const Value& part) {
               return call_value(given["func"], {{{}, part}});
             });
           }},
          {"grouped.cumsum", "g, dim=None", "Running totals within each group.",
           "array([1, 2, 5]).groupby([0, 1, 0]).cumsum()",
           [](const Arguments& given) {
             const auto& groups = receiver_as<GroupBy>(given);
             const Value dim = given.has("dim") ? given["dim"] : groups.only_key().codes.dims[0];
             return groups.mapped([&](const Value& part) {
               return call("xr.cumsum", {part, dim});
             });
           }},
          {"grouped.ffill grouped.bfill grouped.nearest grouped.asfreq", "g, tolerance=None",
           "After `resample`: the value before, after, nearest to or at each new date.",
           "named([1, 5], 't', t=date_range('2024', periods=2)).resample(t='12h').ffill()",
           upsample},
          {"grouped.interpolate", "g, kind='linear'",
           "After `resample`: `interp` at the new dates.",
           "named([1, 5], 't', t=date_range('2024', periods=2)).resample(t='12h').interpolate()",
           upsample},
      });
  functions.push_back(
      {"groupby", "x, labels:labels, how='mean', axis=0",
       "The mean, sum, count, min, max or std of the slices that share a label: one slice for each "
       "of `unique(labels)`, which may be text. Gaps count, as in NumPy.",
       "groupby([1, 10, 3, 20], [7, 9, 7, 9], 'mean')", reduce_by_labels, Method::transform,
       Traits{.keeps_names_in_python = true, .has_own_method = true}});
  return functions;
}

}  // namespace ndc::library
