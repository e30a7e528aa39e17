#include "cli/session/netcdf_saving.h"

#include <algorithm>

#include "engine/exec/evaluate.h"
#include "engine/interpreter/calls/builtin.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/values/convert.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::cli {
namespace {

/// Under a dimension's name, anything but its coordinates would be taken for those.
std::string name_in_file(const Value& array) {
  const std::string name = own_name(array);
  if (name.empty() || name.find('/') != name.npos || labels_in(array).find(name) != nullptr)
    return std::string(io::default_member);
  const Dataset dataset = Dataset::of(array);
  const Variable* const index = dataset.index(name);
  const bool is_other = index != nullptr ? !are_equal_variables(*index, dataset.array_data())
                                         : has_name(dims_of(array), name);
  return is_other ? std::string(io::default_member) : name;
}

/// Whether the group has data, and a save of these names replaces all of it.
bool has_only_data_among(const GroupPtr& group, const Strings& names) {
  // A loop of saves must not open every member each time.
  constexpr std::size_t most_coordinates = 64;
  if (group->names().size() > most_coordinates + names.size()) return false;
  const Strings data = data_names(group);
  return !data.empty() && std::ranges::all_of(data, std::bind_front(has_name, names));
}

bool is_in_file(const Variable& variable, const Value& old) {
  return !old.is<GroupPtr>() && are_equal_variables(variable, Variable::of("", old));
}

/// For a save that replaces all the data in the group at `path`.
void note_outdated_bounds(const Dataset& saved, const GroupPtr& group, const std::string& path,
                          Destination& destination) {
  for (const Variable& index : saved.variables) {
    const std::optional<Value> old =
        index.is_index() ? find_member(group, index.name) : std::nullopt;
    for (const auto& [kind, name] :
         old ? references_in(metadata_in(*old)) : std::vector<Reference>()) {
      if (kind == Reference::Kind::bounds && saved.find(name) == nullptr &&
          find_member(group, name) && !is_in_file(index, *old))
        destination.outdated.push_back(join_member_paths(path, name));
    }
  }
}

/// Whether another variable has been appended under the array's first label already.
bool has_first_row(const GroupPtr& group, const Dataset& array) {
  const Variable* const index = array.index(array.array_data().dims[0]);
  if (index == nullptr) return false;
  const std::optional<Value> old = find_member(group, index->name);
  return old && exec::holds_anywhere(
                    to_array(call("isin", {slice_along(index->data, 0, 0, 1), to_array(*old)})));
}

/// Whether it is the one label that a selection left of a dimension, or the bounds of that.
bool comes_from_index(const Labels& labels, const Variable& coordinate) {
  const Variable* const bounded = labels.find(coordinate.bounded);
  return coordinate.was_index || (bounded != nullptr && bounded->was_index);
}

/// One time step of an array is appended along time, unless the variable in the file has no such
/// axis.
Value as_rows(const Value& array, const std::string& name, const Destination& destination) {
  for (const Variable& label : labels_in(array).coordinates) {
    if (!label.was_index || !is_datetime(label.data->dtype())) continue;
    const GroupPtr parent = destination.group_at(parent_member_path(destination.member));
    const std::optional<Value> old = parent ? find_member(parent, name) : std::nullopt;
    if (!old || (old->is<NodePtr>() && !dims_of(*old).empty() && dims_of(*old)[0] == label.name))
      return call("xr.expand_dims", {array, label.name});
  }
  return array;
}

}  // namespace

std::vector<ValueItem> variable_items(ItemConverter& converter, const Value& given,
                                      const SaveOptions& options, Destination& destination) {
  const bool is_plain = given.kind() ? kind_as<Named>(given) == nullptr : !attached_labels(given);
  if (is_plain) return {converter.item_of(given, "", false)};
  const bool appends = options.storing.append;
  const bool names_member = !destination.member.empty();
  const std::string name = names_member ? last_name(destination.member) : name_in_file(given);
  const Value array = appends ? as_rows(given, name, destination) : given;
  const Labels& labels = labels_in(array);
  const Dataset dataset = Dataset::of(array);
  const bool is_new = destination.is_new();
  const bool meets_others =
      !names_member || !std::ranges::all_of(labels.coordinates,
                                            std::bind_front(comes_from_index, std::cref(labels)));
  const std::string folder = parent_member_path(destination.member);
  const GroupPtr parent = !is_new && meets_others ? destination.group_at(folder) : nullptr;
  const bool is_alone = !parent || has_only_data_among(parent, {name});
  const bool replaces_all = is_alone && !appends && !options.storing.no_clobber;
  if (parent && replaces_all) note_outdated_bounds(dataset, parent, folder, destination);
  const std::optional<Value> before = parent && appends ? find_member(parent, name) : std::nullopt;
  Strings present;
  std::vector<const Variable*> written;
  for (const Variable& coordinate : labels.coordinates) {
    if (coordinate.name == name ||
        (comes_from_index(labels, coordinate) && (names_member || !is_alone || appends)))
      continue;
    const std::optional<Value> old = parent ? find_member(parent, coordinate.name) : std::nullopt;
    const bool gets_rows =
        appends && !coordinate.dims.empty() && dims_of(array)[0] == coordinate.dims[0];
    // An append adds no coordinate to rows that were saved without it.
    if (!old && (before || (gets_rows && !is_alone))) continue;
    if (!old || replaces_all ||
        (gets_rows && before && (is_alone || !has_first_row(parent, dataset)))) {
      written.push_back(&coordinate);
    } else if (!gets_rows && !is_in_file(coordinate, *old)) {
      warn(Error("{} is there already with other values, so '{}' is saved without its own",
                 parent->address_of(coordinate.name), name)
               .hint("to avoid this, save it in a group or a file of its own"));
      continue;
    }
    present.push_back(coordinate.name);
  }
  const auto is_saved = std::bind_front(has_name, present);
  std::vector<ValueItem> items{
      converter.item_of(with_references_to(array, is_saved, true), "", false)};
  if (!names_member) items[0].item.path = name;
  for (const Variable* coordinate : written) {
    converter.note_coordinate(coordinate->name);
    items.push_back(converter.item_of(
        with_references_to(dataset.array(*coordinate), is_saved, false), coordinate->name, true));
    items.back().item.is_beside = true;
  }
  if (const Metadata whole = is_new && folder.empty() ? labels.of_dataset() : Metadata();
      whole.attributes) {
    items.push_back({Item{
        .path = "",
        .metadata = without_attributes({whole.attributes, whole.spent_attributes}, {"coordinates"}),
        .is_beside = true}});
  }
  return items;
}

Value dataset_to_add(const Value& dataset, const SaveOptions& options, Destination& destination) {
  const io::StoreOptions& storing = options.storing;
  if (storing.append || storing.replace || storing.no_clobber || !is_plain_group(dataset) ||
      destination.is_new() || !is_dataset(dataset))
    return dataset;
  const GroupPtr group = destination.group_at(destination.member);
  if (!group) return dataset;
  const GroupPtr& own = *dataset.as<GroupPtr>();
  Dataset coordinates;
  for (const std::string& name : own->names()) {
    if (is_coordinate_variable(own, name))
      coordinates.variables.push_back(Variable::of(name, member_value(own, name)));
  }
  if (has_only_data_among(group, data_names(own))) {
    note_outdated_bounds(coordinates, group, destination.member, destination);
    std::erase_if(destination.outdated,
                  [&](const std::string& path) { return has_name(own->names(), last_name(path)); });
    return dataset;
  }
  std::vector<Dictionary::Entry> entries = entries_of(own);
  const auto is_there = [&](const Dictionary::Entry& entry) {
    const Variable* const index = coordinates.find(entry.first);
    if (index == nullptr) return false;
    const std::optional<Value> old = find_member(group, entry.first);
    if (!old || !is_in_file(*index, *old)) return false;
    const Metadata& metadata = index->metadata;
    return std::ranges::all_of(attribute_names(metadata),
                               [&](const std::string& name) {
                                 return has_name(metadata.spent_attributes, name) ||
                                        is_among(name, "units calendar _FillValue") ||
                                        agree_on_attribute(metadata, metadata_in(*old), name);
                               }) &&
           !units_differ(metadata, metadata_in(*old));
  };
  if (std::erase_if(entries, is_there) == 0) return dataset;
  return GroupPtr(std::make_shared<Dictionary>(
      std::move(entries), std::nullopt, [own] { return own->metadata(); }, 1, origin_of(own)));
}

SaveOptions with_encodings_of_bounds(SaveOptions options, const Value& dataset) {
  for (const auto& [name, encoding] : std::map(options.encodings)) {
    const std::optional<Value> times = is_plain_group(dataset) && !encoding.units.empty()
                                           ? find_member(*dataset.as<GroupPtr>(), name)
                                           : std::nullopt;
    for (const Reference& reference :
         times ? references_in(metadata_in(*times)) : std::vector<Reference>()) {
      if (reference.kind == Reference::Kind::bounds &&
          find_member(*dataset.as<GroupPtr>(), reference.name))
        options.encodings.try_emplace(
            reference.name,
            io::RequestedEncoding{.dtype = encoding.dtype, .units = encoding.units});
    }
  }
  return options;
}

}  // namespace ndc::cli
