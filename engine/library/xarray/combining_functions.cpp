#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/sort/distinct.h"
#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/table.h"
#include "engine/library/xarray/dataset_functions.h"
#include "engine/library/xarray/label_lookup.h"
#include "engine/storage/composite/derived.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::library {
namespace {

constexpr std::string_view join_names = "outer inner left right exact override";

struct Combining {
  std::string_view join = "outer";
  bool is_join_given = false;
  bool repeats_data = true;  ///< Whether data that lacks the dimension gets it.
  bool takes_first = false;  ///< Whether the first of two variables wins without a comparison.
  Value fill;

  explicit Combining(const Arguments& given)
      : is_join_given(given.has("join")),
        repeats_data(!given.has("data_vars") ||
                     given.choice("data_vars", "all minimal different") == 0),
        takes_first(given.has("compat") &&
                    given.choice("compat", "no_conflicts equals override") == 2),
        fill(given["fill_value"]) {
    if (is_join_given) join = split_text(join_names)[given.choice("join", join_names)];
    if (given.has("coords")) given.choice("coords", "minimal different");
  }

  void align_all(std::vector<Dataset>& parts, const Strings& except) const {
    if (!align(parts, join, except, fill) || is_join_given) return;
    warn(CurrentSpan::get(), [] {
      return Error("the parts have different coordinates, so the result has all of them, with gaps")
          .hint("to say that this is meant, add join='outer'; to go by position, join='override'");
    });
  }
};

std::vector<Dataset> datasets_in(const Value& values) {
  std::vector<Dataset> datasets;
  for (const Value& value : items_of(values)) datasets.push_back(Dataset::of(value));
  if (datasets.empty()) throw Error("there is nothing to combine");
  const auto is_group = [](const Dataset& one) { return one.form == Dataset::Form::group; };
  if (std::ranges::any_of(datasets, is_group))
    std::ranges::transform(datasets, datasets.begin(), &Dataset::as_group);
  return datasets;
}

/// One source for many parts keeps the graph small.
NodePtr joined_arrays(const std::vector<NodePtr>& parts, int axis) {
  constexpr std::size_t many = 64;
  NodePtr whole = concatenate(parts, axis);
  if (parts.size() < many || whole->size() == 0) return whole;
  std::vector<SourcePtr> sources;
  for (const NodePtr& part : parts) {
    if (part->size() > 0)
      sources.push_back(exec::source_without_stages(cast(part, whole->dtype())));
    if (!sources.empty() && !sources.back()) return whole;
  }
  return make_leaf(joined_source(whole->type(), std::move(sources), axis));
}

/// A column without values has no dtype of its own, whatever a CSV reader has made of it. It takes
/// that of the others if it has no rows, or if they hold text or dates.
void adapt_blank_columns(std::vector<Dataset>& tables) {
  std::map<std::string, DType> dtypes;
  for (const Dataset& table : tables) {
    for (const Variable& column : table.variables) {
      if (column.data->size() > 0 && column.data->dtype() != DType::float64)
        dtypes.emplace(column.name, column.data->dtype());
    }
  }
  for (Dataset& table : tables) {
    for (Variable& column : table.variables) {
      const auto other = dtypes.find(column.name);
      if (other == dtypes.end() || column.data->dtype() != DType::float64) continue;
      if (column.data->size() == 0) {
        column.data = zeros({other->second, column.data->shape()});
      } else if (!is_number(other->second) && !exec::holds_anywhere(~is_nan(column.data))) {
        column.data = broadcast_to(missing_value(other->second), column.data->shape());
      }
    }
  }
}

/// A part that lacks the variable gives gaps.
Variable concatenated_variable(const Variable& model, const std::vector<Dataset>& parts,
                               const std::string& dim, const Value& fill) {
  Variable result = model.subset(nullptr);
  if (!model.axis_of(dim)) result.dims.insert(result.dims.begin(), dim);
  const int axis = result.axis_of(dim).value();
  const NodePtr first = model.axis_of(dim) ? model.data : expand_dims(model.data, 0);
  std::vector<NodePtr> arrays;
  for (const Dataset& part : parts) {
    const Variable* const own = part.find(model.name);
    const Index length = part.length(dim);
    if (own == nullptr) {
      arrays.push_back(padded_with_gaps(slice_along(first, axis, 0, 0), axis, 0, length, fill));
      result.metadata = without_element_encoding(std::move(result.metadata));
      continue;
    }
    const NodePtr array = own->lined_up(result.dims);
    arrays.push_back(broadcast_to(array, with_length(array->shape(), axis, length)));
    if (model.is_index()) require_one_calendar(model.metadata, own->metadata, dim);
    if (!model.is_data() && units_differ(model.metadata, own->metadata))
      throw Error("this joins arrays in {} and in {}", units_in(model.metadata),
                  units_in(own->metadata));
    warn_if_joining_unlike(model.metadata, own->metadata);
    result.metadata = common_metadata(result.metadata, own->metadata);
    if (own->data->dtype() != model.data->dtype())
      result.metadata = without_element_encoding(std::move(result.metadata));
  }
  result.data = joined_arrays(arrays, axis);
  return result;
}

Dataset concatenated(std::vector<Dataset> parts, const std::string& dim, const Combining& how) {
  const bool is_new =
      std::ranges::none_of(parts, [&](const Dataset& one) { return one.has_dim(dim); });
  for (Dataset& part : parts) {
    if (part.has_dim(dim)) continue;
    part = with_new_dimension(std::move(part), dim, 1);
    if (is_new) continue;
    // xarray takes the dimensions in the order in which the parts first have them.
    part = part.with_data([&](const Variable& data) {
      return with_dims_first(data, dims_without(data.dims, {dim}));
    });
  }
  if (parts[0].form == Dataset::Form::table) adapt_blank_columns(parts);
  how.align_all(parts, {dim});
  Dataset result{parts[0].form, {}, parts[0].metadata, parts[0].array_name};
  std::set<std::string> done;
  for (const Dataset& part : parts) {
    for (const Variable& model : part.variables) {
      if (!done.insert(model.name).second) continue;
      const auto has_it = [&](const Dataset& other) { return other.find(model.name) != nullptr; };
      const auto agrees = [&](const Dataset& other) {
        return !has_it(other) || are_equal_variables(model, *other.find(model.name));
      };
      try {
        const bool grows = model.axis_of(dim) || (model.is_data() && how.repeats_data);
        if (!grows && (model.is_index() || model.role >= Variable::Role::bounds ||
                       how.takes_first || std::ranges::all_of(parts, agrees))) {
          result.variables.push_back(model);
        } else if (model.is_data() || std::ranges::all_of(parts, has_it)) {
          result.variables.push_back(concatenated_variable(model, parts, dim, how.fill));
        }
      } catch (Error& error) {
        if (model.name.empty()) throw;
        throw error.about(model.name);
      }
    }
  }
  return result;
}

Value concat_along(const Arguments& given) {
  const Combining how(given);
  if (given["dim"].is<std::string>())
    return concatenated(given.get({}, datasets_in), to_string(given["dim"]), how).value();
  const Value& labels = given["dim"];
  if (kind_as<Named>(labels) == nullptr || dims_of(labels).size() != 1)
    throw given.error("dim", "dim is a name, or a 1-D named array of labels, but this is {}",
                      describe(labels));
  const std::string dim = dims_of(labels)[0];
  Dataset result = concatenated(given.get({}, datasets_in), dim, how);
  result.set(Variable::of(dim, labels));
  return result.value();
}

Dataset merged(std::vector<Dataset> parts, const Combining& how) {
  std::ranges::transform(parts, parts.begin(), &Dataset::as_group);
  how.align_all(parts, {});
  Dataset result = parts[0];
  for (const Dataset& part : std::span(parts).subspan(1)) {
    for (const Variable& variable : part.variables) {
      const Variable* const old = result.find(variable.name);
      if (old == nullptr) result.variables.push_back(variable);
      if (old == nullptr || how.takes_first || old->is_index() ||
          are_equal_variables(*old, variable))
        continue;
      // Each may fill the other's gaps.
      const NodePtr other = std::ranges::is_permutation(old->dims, variable.dims)
                                ? variable.lined_up(old->dims)
                                : nullptr;
      if (!other || other->shape() != old->data->shape() ||
          exec::holds_anywhere(not_equal(old->data, other) & ~is_nan(old->data) & ~is_nan(other)))
        throw Error("the parts have different values for '{}'", variable.name)
            .hint("rename or drop one, or keep the first with compat='override'");
      result.set(old->modified(where(is_nan(old->data), other, old->data)));
    }
  }
  return result;
}

/// Parts with the same variables, which tile a larger grid.
Dataset tiled(std::vector<Dataset> parts, const Combining& how) {
  if (parts.size() == 1) return parts[0];
  for (const Variable& index : parts[0].variables) {
    const auto has_it = [&](const Dataset& part) {
      return part.index(index.name) != nullptr && part.length(index.name) > 0;
    };
    if (!index.is_index() || !std::ranges::all_of(parts, has_it)) continue;
    std::vector<NodePtr> firsts;
    bool falls = false;
    for (const Dataset& part : parts) {
      firsts.push_back(slice_along(part.index(index.name)->data, 0, 0, 1));
      falls = falls || !is_monotonic(part.index(index.name)->data);
    }
    NodePtr starts = computed_now(joined_arrays(firsts, 0));
    // Grids that were written at different precisions begin at the same place.
    if (kind_of(starts->dtype()) == DTypeKind::real &&
        std::ranges::any_of(parts, [&](const Dataset& part) {
          return part.index(index.name)->data->dtype() == DType::float32;
        }))
      starts = cast(starts, DType::float32);
    const std::vector<Value> distinct = items_of(call("unique_inverse", {starts}));
    if (length_of(distinct[0]) == 1) continue;
    std::vector<std::vector<Dataset>> slabs(length_of(distinct[0]));
    auto part = parts.begin();
    for (const Number& slab : exec::read_numbers(to_array(distinct[1])))
      slabs[static_cast<std::size_t>(integer_value(slab))].push_back(*part++);
    if (falls) std::ranges::reverse(slabs);
    std::vector<Dataset> in_order;
    in_order.reserve(slabs.size());
    for (std::vector<Dataset>& slab : slabs) in_order.push_back(tiled(std::move(slab), how));
    Dataset whole = concatenated(std::move(in_order), index.name, how);
    const NodePtr labels = whole.index(index.name)->data;
    if (is_monotonic(labels, falls) && !exec::holds_anywhere(~differs_from_previous(labels, false)))
      return whole;
    throw Error("the parts overlap along '{}', or are not in order within themselves", index.name)
        .hint("to join them as they are listed, use concat, or concat_dim='{}'", index.name);
  }
  throw Error("the parts begin at the same coordinates, so those do not say how to join them")
      .hint("name a dimension, old or new: use concat, or concat_dim='NAME'");
}

Value combine_by_coordinates(const Arguments& given) {
  const Combining how(given);
  std::vector<Dataset> parts = given.get({}, datasets_in);
  if (given.has("concat_dim"))
    return concatenated(std::move(parts), given.get("concat_dim", to_strings).at(0), how).value();
  std::map<std::set<std::string>, std::vector<Dataset>> by_variables;
  for (const Dataset& part : parts) {
    std::set<std::string> names;
    for (const Variable& variable : part.variables) {
      if (variable.is_data()) names.insert(variable.name);
    }
    by_variables[names].push_back(part);
  }
  parts.clear();
  for (auto& entry : by_variables) parts.push_back(tiled(std::move(entry.second), how));
  return (parts.size() == 1 ? parts[0] : merged(std::move(parts), how)).value();
}

Value align_values(const Arguments& given) {
  std::vector<Dataset> datasets(given.rest().size());
  std::ranges::transform(given.rest(), datasets.begin(), Dataset::of);
  std::ranges::transform(datasets, datasets.begin(), with_rows_named);
  const Strings excluded = given.optional("exclude", to_strings).value_or(Strings());
  align(datasets, split_text(join_names)[given.choice("join", join_names)], excluded,
        given["fill_value"]);
  std::map<std::string, Index> lengths;
  for (const Dataset& dataset : datasets) {
    for (const auto& [dim, length] : dataset.sizes()) {
      if (lengths.emplace(dim, length).first->second != length && !has_name(excluded, dim))
        throw Error("the lengths along '{}' differ, and there are no labels to align them by", dim);
    }
  }
  std::vector<Value> values(datasets.size());
  std::ranges::transform(datasets, values.begin(), &Dataset::value);
  return tuple_of(std::move(values));
}

Value merge_values(const Arguments& given) {
  std::vector<Value> parts =
      given["objects"].is<Sequence>() ? items_of(given["objects"]) : std::vector{given["objects"]};
  if (given.has("other")) parts.push_back(given["other"]);
  return merged(datasets_in(list_of(parts)), Combining(given)).value();
}

}  // namespace

Builtins combining_functions() {
  Builtins functions{
      {"xr.concat",
       "objs, dim, *, data_vars=None, coords=None, compat=None, fill_value=None, join=None",
       "Joins arrays or datasets along a dimension, old or new. With `data_vars='minimal'`, "
       "variables that lack it do not get it.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); concat([x[2:], x[:1]], 'lat').lat",
       concat_along},
      {"merge", "objects, other=None, *, compat=None, fill_value=None, join=None",
       "A dataset with the variables of all. They must agree wherever two have a value.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); merge([x.rename('a'), "
       "x.rename('b')]).data_vars.keys()",
       merge_values},
      {"combine_by_coords",
       "datasets, *, concat_dim=None, data_vars=None, coords=None, compat=None, fill_value=None, "
       "join=None",
       "Joins parts in the order of their coordinates, and merges those with different variables.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); combine_by_coords([x[2:], x[:2]])",
       combine_by_coordinates},
      {"align", "*objects, join='inner', exclude=None, fill_value=None",
       "Each with the same labels: by the join 'inner', 'outer', 'left', 'right', 'exact' or "
       "'override'.",
       "x = named([1, 2, 4], 'lat', lat=[10, 20, 30]); align(x[1:], x[:2])", align_values},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
