#include "cli/session/variable_items.h"

#include <algorithm>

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
  const bool is_other = index != nullptr ? !are_equal_variables(*index, dataset.variables[0])
                                         : has_name(dims_of(array), name);
  return is_other ? std::string(io::default_member) : name;
}

bool has_no_data_but(const GroupPtr& group, const std::string& name) {
  // A loop of saves must not open every member each time.
  constexpr std::size_t most_coordinates = 64;
  return group->names().size() <= most_coordinates &&
         std::ranges::all_of(data_names(group),
                             [&](const std::string& other) { return other == name; });
}

}  // namespace

std::vector<ValueItem> variable_items(ItemConverter& converter, const Value& array,
                                      const SaveOptions& options, const Destination& destination) {
  const bool is_plain = array.kind() ? kind_as<Named>(array) == nullptr : !attached_labels(array);
  if (is_plain) return {converter.item_of(array, "", false)};
  const std::string name =
      destination.member.empty() ? name_in_file(array) : last_name(destination.member);
  const Labels& labels = labels_in(array);
  const Dataset dataset = Dataset::of(array);
  const bool is_new = destination.is_new();
  const GroupPtr parent = is_new || labels.coordinates.empty() ? nullptr : destination.parent();
  const bool is_alone = !parent || has_no_data_but(parent, name);
  Strings present;
  std::vector<const Variable*> written;
  for (const Variable& coordinate : labels.coordinates) {
    const Variable* const bounded = labels.find(coordinate.bounded);
    const bool is_lone_label =
        coordinate.is_lone_label || (bounded != nullptr && bounded->is_lone_label);
    const bool follows_rows = !coordinate.dims.empty() && dims_of(array)[0] == coordinate.dims[0];
    if (coordinate.name == name ||
        (is_lone_label && (!destination.member.empty() || !is_alone || options.storing.append)))
      continue;
    const std::optional<Value> old = parent ? find_member(parent, coordinate.name) : std::nullopt;
    if (options.storing.append ? follows_rows && is_alone && (old || !parent)
                               : !old || (is_alone && !options.storing.no_clobber)) {
      written.push_back(&coordinate);
    } else if (!old) {
      continue;
    } else if (!options.storing.append &&
               (old->is<GroupPtr>() || !are_equal_variables(coordinate, Variable::of("", *old)))) {
      warn(Error("{} is there already with other values, so '{}' is saved without it",
                 parent->address_of(coordinate.name), name)
               .hint("to avoid this, save it in a group or a file of its own"));
      continue;
    }
    present.push_back(coordinate.name);
  }
  const auto is_saved = std::bind_front(has_name, present);
  std::vector<ValueItem> items{
      converter.item_of(with_references_to(array, is_saved, true), "", false)};
  if (destination.member.empty()) items[0].item.path = name;
  for (const Variable* coordinate : written) {
    converter.note_coordinate(coordinate->name);
    items.push_back(converter.item_of(
        with_references_to(dataset.array(*coordinate), is_saved, false), coordinate->name, true));
    items.back().item.is_beside = true;
  }
  if (const Metadata whole = is_new ? labels.of_dataset() : Metadata();
      whole.attributes && before_last_name(destination.member).empty()) {
    items.push_back({Item{
        .path = "",
        .metadata = without_attributes({whole.attributes, whole.spent_attributes}, {"coordinates"}),
        .is_beside = true}});
  }
  return items;
}

}  // namespace ndc::cli
