#include "engine/interpreter/datasets/dataset.h"

#include <algorithm>

#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/base/interrupt.h"
#include "engine/graph/creation.h"
#include "engine/interpreter/kinds/label_matching.h"
#include "engine/interpreter/kinds/named_indexing.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/members.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::interpreter {
namespace {

bool is_mask_indexer(const Value& indexer) {
  return has_items(indexer) && is_numeric(indexer) &&
         to_index_array(indexer)->dtype() == DType::boolean;
}

/// Whether it is an array of positions that brings dimensions of its own.
bool is_pointwise(const NamedValues::value_type& indexer) {
  return kind_as<Named>(indexer.second) != nullptr && !is_mask_indexer(indexer.second) &&
         dims_of(indexer.second) != Strings{indexer.first};
}

}  // namespace

Dataset Dataset::as_group() const {
  Dataset group = *this;
  if (std::exchange(group.form, Form::group) != Form::array) return *this;
  if (array_name.empty())
    throw Error("this array has no name").hint("give it one, as in x.rename('tas')");
  const auto main = std::ranges::find_if(group.variables, &Variable::is_data);
  main->name = array_name;
  if (find(array_name) != nullptr) group.variables.erase(main);
  return group;
}

Dataset::Sizes Dataset::sizes() const {
  Sizes all;
  for (const bool takes_data : {true, false}) {
    for (const Variable& variable : variables) {
      // An array has no dimension for the ends of its bounds.
      if (variable.is_data() != takes_data || (form == Form::array && !takes_data)) continue;
      for (const std::string& dim : variable.dims) {
        if (!dim.empty() && std::ranges::count(all, dim, &Sizes::value_type::first) == 0)
          all.emplace_back(dim, variable.data->length(variable.axis_of(dim).value()));
      }
    }
  }
  return all;
}

bool Dataset::has_dim(const std::string& dim) const {
  return std::ranges::count(sizes(), dim, &Sizes::value_type::first) > 0;
}

Index Dataset::length(const std::string& dim) const {
  Strings known;
  for (const auto& [name, count] : sizes()) {
    if (name == dim) return count;
    known.push_back(name);
  }
  if (form == Form::array) throw no_such_dimension(dim, known);
  throw Error("this {} has no dimension named '{}'; it has {}",
              form == Form::table ? "table" : "dataset", dim,
              known.empty() ? "none" : joined(known))
      .suggest(dim, known);
}

const Variable& Dataset::array_data() const {
  return *std::ranges::find_if(variables, &Variable::is_data);
}

const Variable* Dataset::find(const std::string& name) const {
  const auto found = std::ranges::find(variables, name, &Variable::name);
  return found != variables.end() ? &*found : nullptr;
}

const Variable* Dataset::index(const std::string& dim) const {
  const Variable* const found = find(dim);
  return found != nullptr && found->is_index() ? found : nullptr;
}

Variable Dataset::coordinate(const std::string& name) const {
  if (const Variable* found =
          find(form == Form::array && name == array_name && find(name) == nullptr ? "" : name))
    return *found;
  Strings known;
  for (const auto& [dim, count] : sizes()) {
    if (dim == name) return {name, {name}, counting(count), {}, Variable::Role::coordinate};
    if (form != Form::table && find(dim) == nullptr) known.push_back(dim);
  }
  for (const Variable& variable : variables) {
    if (!variable.name.empty()) known.push_back(variable.name);
  }
  throw Error("there is no {} '{}'",
              form == Form::table   ? "column"
              : form == Form::array ? "coordinate"
                                    : "variable",
              name)
      .hint("there are {}", known.empty() ? "none" : some_names(known))
      .suggest(name, known);
}

void Dataset::set(Variable variable) {
  if (variable.is_index()) variable.role = Variable::Role::coordinate;
  const auto old = std::ranges::find(variables, variable.name, &Variable::name);
  if (old == variables.end()) return variables.push_back(std::move(variable));
  if (old->data == variable.data) return void(*old = std::move(variable));
  variable.metadata = without_attributes(std::move(variable.metadata), {"bounds", "climatology"});
  const std::string name = variable.name;
  *old = std::move(variable);
  std::erase_if(variables,
                [&](const Variable& other) { return !name.empty() && other.bounded == name; });
}

void Dataset::erase(const std::string& name) {
  std::erase_if(variables,
                [&](const Variable& one) { return one.name == name || one.bounded == name; });
}

void Dataset::adopt_coordinates(const Dataset& other) {
  const Dataset before = *this;
  for (const Variable& variable : other.variables) {
    const auto is_new = [&](const std::string& name) {
      return name.empty() || before.find(name) == nullptr;
    };
    const auto has_it_as_dim = [&](const Variable& one) {
      return one.axis_of(variable.name).has_value();
    };
    if (!variable.is_data() && is_new(variable.name) && is_new(variable.bounded) &&
        (variable.is_index() || std::ranges::none_of(before.variables, has_it_as_dim)))
      variables.push_back(variable);
  }
}

Dataset Dataset::with_data(const Change& change) const {
  Dataset result{form, {}, metadata, array_name, has_unnamed_rows};
  for (const Variable& variable : variables) {
    throw_if_interrupted();
    try {
      if (auto changed = variable.is_data() ? change(variable) : variable)
        result.variables.push_back(std::move(*changed));
    } catch (Error& error) {
      if (variable.name.empty()) throw;
      throw error.about(variable.name);
    }
  }
  return result;
}

Dataset Dataset::with_data_along(const Strings& dims, const Change& change) const {
  for (const std::string& dim : dims) length(dim);
  return with_data([&](const Variable& variable) {
    return variable.axes_of(dims).empty() ? variable : change(variable);
  });
}

Dataset Dataset::without_coordinates_along(const Strings& dims) const {
  Dataset result = *this;
  std::erase_if(result.variables, [&](const Variable& variable) {
    return !variable.is_data() && !variable.axes_of(dims).empty();
  });
  return result;
}

Dataset Dataset::selected(NamedValues indexers) const {
  Dataset result = *this;
  for (auto& entry : indexers) {
    auto& [dim, indexer] = entry;
    const Index count = length(dim);
    indexer = with_groups_opened(indexer);
    if (!indexer.is<Slice>() &&
        (!is_numeric(indexer) || !is_integral(to_index_array(indexer)->dtype())))
      throw Error("{}= takes positions or a mask, but this is {}", dim, describe(indexer))
          .hint("to choose by label, write x.sel({}=..)", dim);
    if (!is_mask_indexer(indexer)) continue;
    if (shape_in(indexer) != Shape{count} ||
        !(dims_of(indexer)[0].empty() || dims_of(indexer)[0] == dim))
      throw Error("a mask for {}= must lie along that dimension, with length {}", dim, count);
    // It is counted once for all the variables.
    indexer = materialized(
        algorithms::flat_nonzero(to_array(in_order_of(array(coordinate(dim)), indexer))));
  }
  for (Variable& variable : result.variables) variable = selected_part(variable, indexers);
  for (const auto& entry : indexers) {
    if (is_pointwise(entry)) result.adopt_coordinates(of(entry.second));
  }
  return result;
}

Value in_order_of(const Value& array, const Value& indexer) {
  return is_mask_indexer(indexer) ? matched_to(array, indexer) : indexer;
}

Variable selected_part(const Variable& variable, const NamedValues& indexers) {
  NamedValues own;
  std::ranges::copy_if(indexers, std::back_inserter(own), [&](const auto& entry) {
    return variable.axis_of(entry.first).has_value();
  });
  if (std::ranges::any_of(own, is_pointwise)) {
    const Value part = named_part(variable.value(), dictionary_of(own));
    Variable result = variable.subset(to_array(part));
    result.dims = dims_of(part);
    return result;
  }
  Variable result = variable;
  for (const auto& [dim, indexer] : own) {
    const int axis = result.axis_of(dim).value();
    if (has_items(indexer) && shape_in(indexer).size() > 1)
      throw Error("the positions for {}= have several axes, which need names", dim);
    std::vector<algorithms::Selector> selectors(axis, Slice{});
    selectors.push_back(to_selectors(tuple_of({indexer}))[0]);
    const NodePtr part = algorithms::indexed(result.data, selectors);
    result =
        result.subset(part).without_axes(part->ndim() < result.data->ndim() ? Axes{axis} : Axes());
  }
  if (variable.is_index() && result.dims.empty()) result.was_index = true;
  return result;
}

}  // namespace ndc::interpreter
