#include "engine/interpreter/datasets/labels.h"

#include <algorithm>

#include "engine/exec/configuration.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/values/convert.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/references.h"
#include "engine/types/calendar.h"

namespace ndc::interpreter {
namespace {

/// Adds what `owner` refers to among the members of the array's group, if it fits the array.
void add_referenced(Labels& labels, const Variable& array, const Variable& owner,
                    const std::function<GroupPtr()>& open_group) {
  for (const auto& [kind, name] : references_in(owner.metadata)) {
    if (has_name(array.dims, name) || name == array.name || labels.find(name) != nullptr) continue;
    Variable found;
    try {
      const GroupPtr group = open_group();
      const std::optional<Member> member = group ? group->find(name) : std::nullopt;
      if (!member || !std::holds_alternative<SourcePtr>(*member)) continue;
      found = Variable::of(name, exact_value_of(*member));
    } catch (const Error&) {
      continue;  // What cannot be read spoils no other member.
    }
    found.describe_by(kind, owner.name);
    const std::span dims = found.cell_dims();
    const bool fits = std::ranges::all_of(dims, [&](const std::string& dim) {
      const std::optional<int> axis = array.axis_of(dim);
      return axis && array.data->length(*axis) == found.data->length(&dim - dims.data());
    });
    if (!fits) continue;
    labels.coordinates.push_back(found);
    add_referenced(labels, array, found, open_group);
  }
}

Labels labels_from_file(const Value& value) {
  const Metadata metadata = metadata_in(value);
  const Variable array{metadata.name, dims_of(value), to_array(value), metadata};
  Labels labels{array.name};
  const std::function<GroupPtr()> open_group = array.metadata.parent;
  if (!open_group) return labels;
  labels.of_dataset = [open_group] {
    const GroupPtr group = open_group();
    return group ? group->metadata() : Metadata();
  };
  add_referenced(labels, array, array, open_group);
  for (const NamedAxis& axis : axes_in(value)) {
    try {
      if (axis.coordinates.exist())
        add_referenced(labels, array, {axis.name, {}, nullptr, axis.coordinates.metadata()()},
                       open_group);
    } catch (const Error&) {
      continue;  // Whatever needs those coordinates says why they cannot be read.
    }
  }
  return labels;
}

/// Whether a dimension without coordinates has the same positions in the result.
bool keeps_positions(const Builtin& function, const std::vector<Argument>& given) {
  constexpr std::array keeping{Method::call,       Method::call_on_first, Method::reduce,
                               Method::accumulate, Method::assign,        Method::at,
                               Method::broadcast};
  if (function.method != Method::rearrange) return std::ranges::count(keeping, function.method) > 0;
  const Request request(function, given);
  const NamedAxes axes = axes_in(with_groups_opened(request.subject().value));
  const std::optional<Selection> selection = request.rearrangement([&](const Argument& argument) {
    return request.given().role_of(argument) == Role::axis ? with_axis_numbers(argument.value, axes)
                                                           : argument.value;
  });
  return selection && std::ranges::all_of(selection->parts, [](const Selection::Part& part) {
           return part.positions.step > 0;
         });
}

bool is_true_of(const Value& result, const Variable& coordinate, const Value& operand,
                bool keeps_positions) {
  const NamedAxes before = axes_in(operand);
  const NamedAxes after = axes_in(result);
  return std::ranges::all_of(coordinate.cell_dims(), [&](const std::string& dim) {
    const std::optional<int> from = find_axis(before, dim);
    const std::optional<int> to = find_axis(after, dim);
    if (!from || !to || shape_in(operand)[*from] != shape_in(result)[*to]) return false;
    const Coordinates& labels = before[*from].coordinates;
    if (!labels.exist()) return keeps_positions;
    if (!after[*to].coordinates.exist()) return false;
    return labels.are_identical_to(after[*to].coordinates) ||
           (keeps_positions &&
            are_equal_variables(Variable::index_of(before[*from]), Variable::index_of(after[*to])));
  });
}

/// The index as one for each name. Nothing if it pairs arrays of positions, or has a mask with
/// several axes.
std::optional<NamedValues> index_by_name(const Strings& dims, const Value& index) {
  NamedValues indexers;
  if (const Dictionary* keywords = dictionary_in(index)) {
    for (const auto& [name, open] : keywords->entries()) indexers.emplace_back(name, open());
    return indexers;
  }
  const std::span<const Value> items = tuple_items(index);
  if (std::ranges::count_if(items, has_items) > 1) return std::nullopt;
  const auto takes_axis = [](const Value& item) {
    return !item.is<None>() && !item.is<Ellipsis>();
  };
  std::size_t axis = 0;
  for (const Value& item : items) {
    if (item.is<Ellipsis>()) axis += dims.size() - std::ranges::count_if(items, takes_axis);
    if (!takes_axis(item)) continue;
    if (!item.is<Slice>()) {
      const NodePtr positions = to_index_array(item);
      if (positions->ndim() > 1 || (positions->ndim() == 0 && positions->dtype() == DType::boolean))
        return std::nullopt;
    }
    if (!dims.at(axis).empty()) indexers.emplace_back(dims[axis], item);
    ++axis;
  }
  return indexers;
}

/// A coordinate follows the index, and that of a dimension becomes a scalar if one position is
/// taken.
Labels labels_of_part(const Value& array, const Value& index, const Value& part) {
  Labels labels = labels_in(array);
  const NamedAxes axes = axes_in(array);
  const Strings left = dims_of(part);
  const std::optional<NamedValues> indexers = index_by_name(names_of(axes), index);
  if (!indexers) {
    std::erase_if(labels.coordinates, [](const Variable& one) { return !one.dims.empty(); });
    return labels;
  }
  std::vector<Variable> coordinates = std::exchange(labels.coordinates, {});
  for (const NamedAxis& axis : axes) {
    if (!has_name(left, axis.name) && axis.coordinates.exist())
      coordinates.push_back(Variable::index_of(axis));
  }
  if (coordinates.empty()) return labels;
  // A mask is in the order of its own coordinates.
  NamedValues matched = *indexers;
  for (auto& [dim, indexer] : matched) indexer = in_order_of(array, with_groups_opened(indexer));
  for (const Variable& coordinate : coordinates) {
    Variable selected = selected_part(coordinate, matched);
    if (std::ranges::all_of(selected.cell_dims(), std::bind_front(has_name, left)))
      labels.coordinates.push_back(std::move(selected));
  }
  return labels;
}

Labels common_labels(const Value& result, const std::vector<Value>& operands,
                     bool keeps_positions) {
  Labels common{labels_in(operands[0]).name, {}, labels_in(operands[0]).of_dataset};
  const Strings dims = dims_of(result);
  Strings conflicts = dims;
  for (const Value& operand : operands) {
    const Labels& own = labels_in(operand);
    if (own.name != common.name) common.name.clear();
    for (const Variable& coordinate : own.coordinates) {
      if (!is_true_of(result, coordinate, operand, keeps_positions)) continue;
      const Variable* const earlier = common.find(coordinate.name);
      if (earlier == nullptr) common.coordinates.push_back(coordinate);
      // As in xarray, a coordinate on which the operands disagree is dropped.
      if (earlier != nullptr && !are_equal_variables(*earlier, coordinate))
        conflicts.push_back(coordinate.name);
    }
  }
  std::erase_if(common.coordinates, [&](const Variable& one) {
    return has_name(conflicts, one.name) ||
           (has_name(conflicts, one.bounded) && !one.axis_of(one.bounded));
  });
  return common;
}

}  // namespace

const Variable* Labels::find(const std::string& wanted) const {
  const auto found = std::ranges::find(coordinates, wanted, &Variable::name);
  return found != coordinates.end() ? &*found : nullptr;
}

const Labels& labels_in(const Value& value) {
  static const Labels none;
  Labels* const labels = attached_labels(value).get();
  if (labels != nullptr && labels->is_unread) *labels = labels_from_file(value);
  return labels != nullptr ? *labels : none;
}

std::string own_name(const Value& array) {
  return attached_labels(array) ? labels_in(array).name : metadata_in(array).name;
}

Value with_labels_of_arguments(Value result, const Builtin& function,
                               const std::vector<Argument>& given) {
  const Method method = function.method;
  const auto may_have_labels = [](const Argument& argument) {
    return attached_labels(argument.value) || is_plain_group(argument.value);
  };
  if (method <= Method::inspect || std::ranges::none_of(given, may_have_labels)) return result;
  if (method == Method::accumulate && result.is<Sequence>())
    return with_each(
        result, [&](const Value& item) { return with_labels_of_arguments(item, function, given); });
  if (!result.is<NodePtr>() ||
      (result.kind() ? kind_as<Named>(result) == nullptr : to_array(result)->ndim() > 0))
    return result;
  const Arguments arguments(function, given);
  std::vector<Value> operands;
  // As in xarray, `x.where(..)` is still x, and so is the only variable of a dataset.
  std::optional<std::string> name;
  for (const Argument& argument : given) {
    if (method != Method::call && &argument != &arguments.subject()) continue;
    Value operand = with_groups_opened(argument.value);
    if (!attached_labels(operand)) continue;
    if (!name && (is_plain_group(argument.value) ||
                  (&argument == given.data() && function.traits.keeps_quantity != nullptr &&
                   function.traits.keeps_quantity(arguments))))
      name = labels_in(operand).name;
    operands.push_back(std::move(operand));
  }
  if (operands.empty()) return result;
  if (method == Method::subscript)
    return with_labels(result, labels_of_part(operands[0], arguments["index"], result));
  const bool has_any = std::ranges::any_of(
      operands, [](const Value& operand) { return !labels_in(operand).coordinates.empty(); });
  Labels common = common_labels(result, operands, has_any && keeps_positions(function, given));
  if (name) common.name = *name;
  return with_labels(result, std::move(common));
}

bool are_equal_variables(const Variable& first, const Variable& second) {
  if (first.data == second.data) return first.dims == second.dims;
  const std::array dtypes{first.data->dtype(), second.data->dtype()};
  if (!std::ranges::is_permutation(first.dims, second.dims) ||
      label_kind(dtypes[0]) != label_kind(dtypes[1]) ||
      !count_alike(dtypes[0].calendar(), dtypes[1].calendar()))
    return false;
  const NodePtr other = second.lined_up(first.dims);
  if (other->shape() != first.data->shape()) return false;
  // A grid mapping is only its attributes, and its value may never have been written.
  if (first.role == Variable::Role::grid_mapping || exec::settings().headers_only) {
    const Strings names = attribute_names(first.metadata);
    return std::ranges::all_of(
        names, std::bind_front(agree_on_attribute, first.metadata, second.metadata));
  }
  return !exec::holds_anywhere(~equal_or_both_nan(first.data, other));
}

std::optional<Value> find_coordinate(const Value& array, const std::string& name) {
  if (!array.is<NodePtr>() || name.empty()) return std::nullopt;
  const Labels& labels = labels_in(array);
  if (labels.find(name) == nullptr && !has_name(dims_of(array), name))
    return labels.name == name ? std::optional(array) : std::nullopt;
  const Dataset dataset = Dataset::of(array);
  return with_lone_string(dataset.array(dataset.coordinate(name)));
}

Value with_references_to(const Value& array,
                         const std::function<bool(const std::string&)>& is_saved, bool is_data) {
  if (!array.is<NodePtr>() || !attached_labels(array)) return array;
  NamedAxes axes = axes_in(array);
  const auto is_there = [&](const std::string& name) {
    return is_saved(name) || find_axis(axes, name);
  };
  const auto drop_dangling = [&](Metadata& own) {
    if (std::ranges::all_of(references_in(own), is_there, &Reference::name)) return false;
    own = with_references_renamed(
        own, [&](const std::string& name) { return is_there(name) ? name : ""; });
    return true;
  };
  Metadata metadata = metadata_in(array);
  bool is_changed = drop_dangling(metadata);
  for (NamedAxis& axis : axes) {
    Metadata own = axis.coordinates.exist() ? axis.coordinates.metadata()() : Metadata();
    if (!drop_dangling(own)) continue;
    axis.coordinates =
        Coordinates(with_metadata(axis.coordinates.values().value(), [own] { return own; }));
    is_changed = true;
  }
  const std::vector<Reference> present = references_in(metadata);
  for (const Variable& coordinate : labels_in(array).coordinates) {
    if (!is_data || !is_saved(coordinate.name) || coordinate.role == Variable::Role::bounds ||
        std::ranges::count(present, coordinate.name, &Reference::name) > 0)
      continue;
    const std::string attribute =
        coordinate.role == Variable::Role::coordinate ? "coordinates" : "grid_mapping";
    const std::string before = lone_string(find_attribute(metadata, attribute));
    if (!before.empty() && attribute == "grid_mapping") continue;
    metadata =
        with_text_attribute(std::move(metadata), attribute,
                            before.empty() ? coordinate.name : before + " " + coordinate.name);
    is_changed = true;
  }
  if (!is_changed) return array;
  return with_labels_of(
      with_metadata(with_axes(to_array(array), std::move(axes)), [metadata] { return metadata; }),
      array);
}

}  // namespace ndc::interpreter
