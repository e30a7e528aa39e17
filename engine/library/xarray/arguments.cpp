#include "engine/library/xarray/arguments.h"

#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/member_wise.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/kinds/label_matching.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"
#include "engine/types/time.h"

namespace ndc::library {

Dataset dataset_argument(const Arguments& given) { return given.get({}, Dataset::of); }

Dataset array_or_dataset(const Value& value) {
  return Dataset::of(has_several_arrays(value) ? value : with_groups_opened(value));
}

Strings to_strings(const Value& value) {
  if (value.is<std::string>()) return {to_string(value)};
  Strings strings;
  for (const Value& item : items_of(value)) {
    if (has_name(strings, to_string(item)))
      throw Error("the name '{}' comes twice", to_string(item));
    strings.push_back(to_string(item));
  }
  return strings;
}

Strings dims_of_data(const Dataset& dataset) {
  Strings dims;
  for (const Variable& variable : dataset.variables) {
    for (const std::string& dim : variable.is_data() ? variable.dims : Strings()) {
      if (!dim.empty() && !has_name(dims, dim)) dims.push_back(dim);
    }
  }
  return dims;
}

Strings dims_argument(const Arguments& given, const Dataset& dataset, std::string_view parameter) {
  return given.get(parameter, [&](const Value& value) {
    if (value.is<None>() || value.is<Ellipsis>()) return dims_of_data(dataset);
    if (!holds_text(value) && !value.is<Sequence>())
      throw Error("expected the name of a dimension, but got {}", describe(value));
    Strings dims = to_strings(value);
    for (const std::string& dim : dims) dataset.length(dim);
    return dims;
  });
}

std::string dim_argument(const Arguments& given, const Dataset& dataset,
                         std::string_view parameter) {
  const Strings dims = dims_argument(given, dataset, parameter);
  if (dims.size() == 1) return dims[0];
  throw given.error(parameter, "{} needs the name of one dimension", given.function_name());
}

Dataset with_rows_named(Dataset dataset) {
  if (!dims_of_data(dataset).empty()) return dataset;
  for (Variable& variable : dataset.variables) {
    if (!variable.is_data() || variable.dims.empty()) continue;
    variable.dims[0] = Dataset::rows;
    dataset.has_unnamed_rows = true;
  }
  return dataset;
}

Strings dims_without(Strings dims, const Strings& gone) {
  std::erase_if(dims, std::bind_front(has_name, gone));
  return dims;
}

Variable with_dims_first(Variable variable, const Strings& order) {
  Axes rest = c_order(variable.data->ndim());
  Axes axes;
  for (const std::string& dim : order) {
    const auto found = std::ranges::find(rest, dim, [&](int axis) { return variable.dims[axis]; });
    if (found == rest.end()) continue;
    axes.push_back(*found);
    rest.erase(found);
  }
  axes.insert(axes.end(), rest.begin(), rest.end());
  variable.data = transpose(variable.data, Shape(axes.begin(), axes.end()));
  Strings dims;
  dims.reserve(axes.size());
  for (const int axis : axes) dims.push_back(variable.dims[axis]);
  variable.dims = std::move(dims);
  return variable;
}

NamedValues keyword_arguments(const Arguments& given) {
  NamedValues keywords;
  for (const Argument* argument : given.other_keywords())
    keywords.emplace_back(argument->keyword, argument->value);
  return keywords;
}

NamedValues mapping_argument(const Arguments& given, std::string_view parameter) {
  NamedValues mapping;
  if (given.has(parameter)) {
    const auto* group = given[parameter].as<GroupPtr>();
    if (group == nullptr)
      throw given
          .error(parameter, "expected keywords or a dict, but got {}", describe(given[parameter]))
          .hint("as in x.{}(time=..)", unqualified_name(given.function_name()));
    for (const std::string& name : member_names(*group))
      mapping.emplace_back(name, member_value(*group, name));
  }
  std::ranges::move(keyword_arguments(given), std::back_inserter(mapping));
  return mapping;
}

Value matched_with(const Dataset& dataset, const Value& array) {
  Value opened = with_groups_opened(array);
  if (kind_as<Named>(opened) == nullptr) return opened;
  LabelMatcher matcher;
  for (const std::string& dim : dims_of(opened)) {
    if (const Variable* index = dataset.index(dim)) matcher.matched(dataset.array(*index));
  }
  return matcher.matched(opened);
}

Variable matched_variable(const Dataset& dataset, const std::string& name, const Value& array) {
  if (dataset.form != Dataset::Form::table) return Variable::of(name, matched_with(dataset, array));
  Variable variable = Variable::of(name, in_order_of_keys(*table_value(dataset.value()), array));
  if (!variable.dims.empty()) variable.dims[0] = Dataset::rows;
  return variable;
}

Value lined_up_with(const Dataset& dataset, const Variable& variable, const Value& array) {
  const Value matched = matched_with(dataset, array);
  return kind_as<Named>(matched) != nullptr ? Variable::of("", matched).lined_up(variable.dims)
                                            : matched;
}

Variable broadcast_along(const Dataset& dataset, Variable variable, const Strings& dims) {
  for (const std::string& dim : dims_without(dims, variable.dims)) {
    variable.data = broadcast_to(expand_dims(variable.data, variable.data->ndim()),
                                 followed_by(variable.data->shape(), {dataset.length(dim)}));
    variable.dims.push_back(dim);
  }
  return variable;
}

void require_lengths_of(const Dataset& dataset, const Variable& variable, std::string_view items) {
  for (const std::string& dim : variable.dims) {
    const Index count = variable.data->length(variable.axis_of(dim).value());
    if (count != dataset.length(dim))
      throw Error("there are {} along '{}', which has length {}", counted(count, items), dim,
                  dataset.length(dim));
  }
}

NamedValues labels_shared_with(const Dataset& dataset, const Value& other) {
  NamedValues labels;
  const Dataset model = Dataset::of(other);
  for (const auto& size : dataset.sizes()) {
    if (const Variable* index = model.index(size.first)) {
      labels.emplace_back(size.first, index->value());
    } else if (model.has_dim(size.first) && model.length(size.first) != size.second) {
      throw Error("the other has no labels along '{}', and another length", size.first);
    }
  }
  if (labels.empty() && (dataset.form == Dataset::Form::table || dims_of_data(dataset).empty()))
    throw Error("this needs arrays with named dimensions").hint("name them with named(x, NAMES)");
  return labels;
}

NodePtr computed_now(const NodePtr& array) { return make_leaf(exec::computed_source(array)); }

NodePtr in_seconds_at_least(const NodePtr& dates) {
  return is_datetime(dates->dtype()) && dates->dtype().unit() < TimeUnit::second
             ? in_unit(dates, TimeUnit::second)
             : dates;
}

DType dtype_with_gaps(DType dtype) {
  return !is_integral(dtype) ? dtype : itemsize(dtype) <= 2 ? DType::float32 : DType::float64;
}

NodePtr with_gaps(const NodePtr& array, const NodePtr& is_kept, const Value& fill) {
  if (!fill.is<None>()) return where(is_kept, array, to_operand(fill));
  const DType dtype = dtype_with_gaps(array->dtype());
  return where(is_kept, cast(array, dtype), missing_value(dtype));
}

NodePtr padded_with_gaps(const NodePtr& array, int axis, Index before, Index after,
                         const Value& fill) {
  if (before == 0 && after == 0) return array;
  const NodePtr blank =
      is_number(array->dtype()) ? constant(false, array->dtype()) : missing_value(array->dtype());
  const NodePtr gap = with_gaps(blank, constant(false, DType::boolean), fill);
  const auto gaps = [&](Index count) {
    return broadcast_to(gap, with_length(array->shape(), axis, count));
  };
  return concatenate({gaps(before), cast(array, gap->dtype()), gaps(after)}, axis);
}

Variable relabelled(const Variable& index, const NodePtr& labels) {
  Variable result = index.modified(labels);
  const Encoding encoding = encoding_in(index.metadata);
  if (is_encoded_as(index.metadata, ElementEncoding::Kind::cf_time) && labels->size() > 0 &&
      can_cast(labels->dtype(), encoding.elements->time)) {
    const NodePtr times = cast(labels, encoding.elements->time);
    std::vector<std::int64_t> stored(times->size());
    const SourcePtr source = exec::resident_source(times, "coordinates");
    try {
      encoding.elements->encode(source->resident(), times->size(),
                                reinterpret_cast<std::byte*>(stored.data()));
      result = index.subset(times);
    } catch (const Error&) {
      result = index.modified(times);  // They get units of their own when they are saved.
    }
  }
  result.metadata =
      without_attributes(std::move(result.metadata), {"bounds", "climatology", "actual_range"});
  return result;
}

NodePtr as_distances(const NodePtr& labels, const NodePtr& origin, TimeUnit unit) {
  if (!is_time(labels->dtype())) return cast(labels, DType::float64);
  const NodePtr one = time_constant(1, DType::timedelta64.with_step(unit));
  const NodePtr start = subscript_axis(origin, 0, Index{0});
  return (is_datetime(labels->dtype()) && is_in_months(labels->dtype())
              ? in_unit(labels, TimeUnit::day) - start
              : labels - start) /
         one;
}

}  // namespace ndc::library
