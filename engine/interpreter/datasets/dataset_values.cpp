// How the language's groups, arrays and tables become a Dataset, and come from one.

#include <algorithm>

#include "engine/base/interrupt.h"
#include "engine/base/warnings.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/kinds/label_matching.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/members.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/walk.h"

namespace ndc::interpreter {
namespace {

Dataset dataset_of_array(const Value& array) {
  const Labels& labels = labels_in(array);
  Dataset dataset{
      Dataset::Form::array, {Variable::of("", array)}, labels.of_dataset, own_name(array)};
  for (const NamedAxis& axis : axes_in(array)) {
    if (axis.coordinates.exist()) dataset.variables.push_back(Variable::index_of(axis));
  }
  dataset.variables.insert(dataset.variables.end(), labels.coordinates.begin(),
                           labels.coordinates.end());
  return dataset;
}

Dataset dataset_of_table(const GroupPtr& table) {
  if (table->rows().value().size() != 1)
    throw Error("the rows of this table are not along one axis");
  Dataset dataset{Dataset::Form::table};
  const Strings keys = key_columns(*table);
  for (const auto& [name, open] : entries_of(table)) {
    Variable& variable = dataset.variables.emplace_back(Variable::of(name, open()));
    variable.dims[0] = Dataset::rows;
    if (has_name(keys, name)) variable.role = Variable::Role::coordinate;
  }
  return dataset;
}

void require_one_length(const Dataset& dataset) {
  std::map<std::string, const Variable*> first;
  for (const Variable& variable : dataset.variables) {
    for (const std::string& dim : variable.dims) {
      if (dim.empty()) continue;
      const Variable& other = *first.try_emplace(dim, &variable).first->second;
      const auto length = [&](const Variable& one) {
        return one.data->length(one.axis_of(dim).value());
      };
      if (length(variable) == length(other)) continue;
      const auto subject = [](const Variable& one) {
        return one.name.empty() ? "the array" : "'" + one.name + "'";
      };
      throw Error("the dimension '{}' has length {} in {} and {} in {}", dim, length(other),
                  subject(other), length(variable), subject(variable));
    }
  }
}

/// Gives each variable the role that others' attributes or Labels give it.
void assign_roles(Dataset& dataset, const Metadata& of_group,
                  const std::map<std::string, Labels>& labels) {
  std::map<std::string, Variable*> by_name;
  for (Variable& variable : dataset.variables) {
    by_name[variable.name] = &variable;
    if (variable.is_index()) variable.role = Variable::Role::coordinate;
  }
  const auto follow = [&](const std::vector<Reference>& references, const std::string& owner) {
    for (const auto& [kind, name] : references) {
      if (by_name.contains(name) && name != owner && !by_name[name]->is_index())
        by_name[name]->describe_by(kind, owner);
    }
  };
  follow(references_in(of_group), "");
  std::set<std::string> owned;
  for (const auto& [owner, own] : labels) {
    for (const Variable& coordinate : own.coordinates) {
      if (!by_name.contains(coordinate.name) || by_name[coordinate.name]->is_index()) continue;
      by_name[coordinate.name]->role = coordinate.role;
      by_name[coordinate.name]->bounded = coordinate.bounded;
      by_name[coordinate.name]->was_index = coordinate.was_index;
      if (coordinate.role != Variable::Role::bounds) owned.insert(coordinate.name);
    }
  }
  for (const Variable& variable : dataset.variables)
    follow(references_in(variable.metadata), variable.name);
  for (Variable& variable : dataset.variables) {
    if (!variable.is_data() || !labels.contains(variable.name)) continue;
    std::ranges::copy_if(owned, std::back_inserter(variable.foreign), [&](const std::string& name) {
      return labels.at(variable.name).find(name) == nullptr;
    });
  }
}

Dataset dataset_of_group(const GroupPtr& group) {
  if (origin_of(group) == Dictionary::Origin::stack)
    throw Error("a stack of files is no dataset")
        .hint("join them by their coordinates: open_mfdataset(PATTERN)");
  Metadata metadata = group->metadata();
  metadata.link = {};
  Dataset dataset;
  dataset.set_attributes_from(metadata);
  const bool is_from_program = origin_of(group) == Dictionary::Origin::program;
  std::map<std::string, Labels> labels;
  std::map<std::string, NamedAxis> axes;
  Strings inner_groups;
  LabelMatcher matcher;
  for (const std::string& name : member_names(group)) {
    throw_if_interrupted();
    Value member = member_value(group, name);
    if (member.is<GroupPtr>()) {
      inner_groups.push_back(name);
      continue;
    }
    const Labels own = labels_in(member);
    const NodePtr before = to_array(member);
    if (dictionary_in(group) != nullptr) member = matcher.matched(member);
    if (to_array(member) == before && attached_labels(member)) labels[name] = own;
    dataset.variables.push_back(Variable::of(name, member));
    for (const NamedAxis& axis : axes_in(member)) {
      if (!axes.contains(axis.name) && axis.coordinates.exist()) axes[axis.name] = axis;
    }
  }
  if (!inner_groups.empty()) {
    warn(CurrentSpan::get(), [&] {
      return Error("the groups inside {} are left out: {}", group->address(),
                   some_names(inner_groups))
          .hint("each is a dataset of its own, as in x.NAME");
    });
  }
  for (const auto& [dim, axis] : axes) {
    if (dataset.find(dim) == nullptr) dataset.variables.push_back(Variable::index_of(axis));
  }
  for (const auto& [owner, own] : labels) {
    for (const Variable& coordinate : own.coordinates) {
      if (is_from_program && dataset.find(coordinate.name) == nullptr &&
          !axes.contains(coordinate.name))
        dataset.variables.push_back(coordinate);
    }
  }
  require_one_length(dataset);
  assign_roles(dataset, metadata, labels);
  return dataset;
}

/// Makes the values of one Dataset, which share their Coordinates.
class ArrayMaker {
 public:
  explicit ArrayMaker(const Dataset& dataset) : dataset_(dataset) {
    for (const Variable& variable : dataset.variables) {
      if (variable.is_index()) {
        indexes_.emplace(
            variable.name,
            Coordinates(with_metadata(variable.data, [own = variable.metadata] { return own; })));
      } else if (!variable.is_data()) {
        others_.push_back(&variable);
      }
    }
  }

  Value array(const Variable& variable) const {
    Labels labels{
        variable.name.empty() ? dataset_.array_name : variable.name, {}, dataset_.metadata};
    for (const Variable* other : others_) {
      if (other->name != variable.name && !has_name(variable.foreign, other->name) &&
          !has_name(variable.foreign, other->bounded) && !variable.axis_of(other->name) &&
          std::ranges::all_of(other->cell_dims(), std::bind_front(has_name, variable.dims)))
        labels.coordinates.push_back(*other);
    }
    return with_labels(variable.value([&](const std::string& dim) {
      return indexes_.contains(dim) ? indexes_.at(dim) : Coordinates();
    }),
                       std::move(labels));
  }

 private:
  const Dataset& dataset_;
  std::map<std::string, Coordinates> indexes_;
  std::vector<const Variable*> others_;
};

}  // namespace

Dataset Dataset::of(const Value& value) {
  if (const GroupPtr table = table_value(value)) return dataset_of_table(table);
  if (const auto* group = value.as<GroupPtr>()) {
    const bool has_one_member = dictionary_in(value) == nullptr && (*group)->names().size() == 1;
    const std::optional<Member> only = has_one_member ? find_only_array(*group) : std::nullopt;
    return only && table_in(*only) ? dataset_of_table(table_in(*only)) : dataset_of_group(*group);
  }
  return dataset_of_array(value.is<NodePtr>() ? value : Value(to_array(value)));
}

Dataset Dataset::of_arrays(const NamedValues& arrays, const Metadata& of_group) {
  Dataset dataset;
  dataset.set_attributes_from(of_group);
  for (const auto& [name, array] : arrays) {
    dataset.variables.push_back(Variable::of(name, array));
    dataset.variables.back().metadata = metadata_in(array);
  }
  require_one_length(dataset);
  assign_roles(dataset, of_group, {});
  return dataset;
}

void Dataset::set_attributes_from(const Metadata& of_group) {
  metadata = [own = without_attributes(of_group, {"coordinates"})] { return own; };
}

const Variable* Dataset::only_key_column() const {
  const auto is_key = std::not_fn(&Variable::is_data);
  return form == Form::table && std::ranges::count_if(variables, is_key) == 1
             ? &*std::ranges::find_if(variables, is_key)
             : nullptr;
}

Value Dataset::value() const {
  require_one_length(*this);
  if (has_unnamed_rows) {
    Dataset plain = *this;
    plain.has_unnamed_rows = false;
    for (Variable& variable : plain.variables)
      std::ranges::replace(variable.dims, std::string(rows), std::string());
    return plain.value();
  }
  if (form == Form::table) {
    NamedValues columns;
    Metadata own;
    for (const Variable& variable : variables) {
      columns.emplace_back(
          variable.name, with_metadata(variable.data, [kept = variable.metadata] { return kept; }));
      if (!variable.is_data()) own.key_columns.push_back(variable.name);
    }
    const Value table = table_of(columns);
    return own.key_columns.empty() ? table
                                   : changeable_copy(table_value(table), [own] { return own; });
  }
  const ArrayMaker maker(*this);
  if (form == Form::array) return maker.array(array_data());
  std::vector<Dictionary::Entry> entries;
  std::set<std::string> owned;
  for (const Variable& variable : variables) {
    const Value array = maker.array(variable);
    entries.emplace_back(variable.name, Dictionary::Given{array});
    if (!variable.is_data()) continue;
    for (const Variable& coordinate : labels_in(array).coordinates) owned.insert(coordinate.name);
  }
  // As in xarray's files, the group names the coordinates that none of its data does.
  Strings unowned;
  for (const Variable& variable : variables) {
    if (!variable.is_data() && !variable.is_index() && variable.role != Variable::Role::bounds &&
        !owned.contains(variable.name))
      unowned.push_back(variable.name);
  }
  Metadata own = metadata();
  own.link = {};
  if (!unowned.empty())
    own = with_text_attribute(std::move(own), "coordinates", joined(unowned, " "));
  return GroupPtr(std::make_shared<Dictionary>(
      std::move(entries), std::nullopt, [own] { return own; }, 1, Dictionary::Origin::dataset));
}

Value Dataset::array(const Variable& variable) const { return ArrayMaker(*this).array(variable); }

bool is_dataset(const Value& value) {
  if (!is_plain_group(value)) return false;
  const GroupPtr& group = *value.as<GroupPtr>();
  const Dictionary::Origin origin = origin_of(group);
  if (origin != Dictionary::Origin::file && origin != Dictionary::Origin::program)
    return origin == Dictionary::Origin::dataset;
  // Opening each of a checkpoint's thousands of members would take long.
  constexpr std::size_t most_tried = 64;
  Strings names = group->names();
  names.resize(std::min(names.size(), most_tried));
  return std::ranges::any_of(names, [&](const std::string& name) {
    try {
      return kind_as<Named>(member_value(group, name)) != nullptr;
    } catch (const Error&) {
      return false;
    }
  });
}

bool is_flat_dataset(const Value& value) {
  return is_dataset(value) &&
         std::ranges::none_of(entries_of(*value.as<GroupPtr>()), [](const auto& entry) {
           return entry.second().template is<GroupPtr>();
         });
}

Strings data_names(const GroupPtr& group) {
  const std::set<std::string> auxiliaries = auxiliary_coordinates(group);
  Strings names = member_names(group);
  std::erase_if(names, [&](const std::string& name) {
    return auxiliaries.contains(name) || is_coordinate_variable(group, name);
  });
  return names;
}

Strings listed_names(const GroupPtr& group) {
  return origin_of(group) == Dictionary::Origin::dataset ? data_names(group) : member_names(group);
}

Value data_only(const Value& value) {
  const auto* group = value.as<GroupPtr>();
  if (group == nullptr || origin_of(*group) != Dictionary::Origin::dataset) return value;
  NamedValues members;
  for (const std::string& name : data_names(*group))
    members.emplace_back(name, member_value(*group, name));
  return members.size() == 1 ? members[0].second : dictionary_of(members);
}

}  // namespace ndc::interpreter
