#include "cli/session/container_items.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/exec/evaluate.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/walk.h"

namespace ndc::cli {
namespace {

/// Lists a group and everything below it as items. An object that is reached twice becomes a link.
class GroupFlattener {
 public:
  GroupFlattener(ItemConverter& converter, const SaveOptions& options, const io::Format& format)
      : converter_(converter), options_(options), format_(format) {}

  std::vector<ValueItem> items_of(const Value& value) {
    add(value, "");
    // A soft link to something outside what is saved becomes a copy.
    while (!soft_links_.empty()) {
      for (const auto& [target, path] : std::exchange(soft_links_, {})) add(target, path, true);
    }
    return std::move(items_);
  }

 private:
  /// Whether it is saved as a link, or waits to see if it can be.
  bool add_as_link(const Value& value, const std::string& path, bool has_waited) {
    const Link link =
        format_.holds_links && !options_.storing.append ? metadata_in(value).link : Link();
    if (link.object.empty() || link.address.empty()) return false;
    if (link.is_soft && !path.empty() && !has_waited) {
      soft_links_.emplace_back(value, path);
      return true;
    }
    const auto& [first_path, first_address] =
        saved_objects_.try_emplace(link.object, path, link.address).first->second;
    // One member under two names of the program's choosing is two copies.
    if (first_address == link.address) return false;
    items_.push_back({Item{.path = path, .metadata = {.link = link}, .link_target = first_path}});
    return true;
  }

  void add(const Value& value, const std::string& path, bool has_waited = false) {
    if (add_as_link(value, path, has_waited)) return;
    const Dictionary* const dictionary = dictionary_in(value);
    if (is_plain_group(value) && dictionary == nullptr)
      return add_file_group(*value.as<GroupPtr>(), path);
    add_item(value, path);
    if (!items_.back().item.is_group()) return;
    const auto is_saved = [&](const std::string& name) {
      return dictionary->entry(name) != nullptr;
    };
    const bool names_coordinates = dictionary->origin() == Dictionary::Origin::dataset ||
                                   format_.data_model == io::DataModel::netcdf;
    const Strings data = names_coordinates ? data_names(*value.as<GroupPtr>()) : Strings();
    const std::set<std::string> data_set(data.begin(), data.end());
    for (const auto& [name, open] : entries_of(*value.as<GroupPtr>())) {
      if (name.empty()) throw Error("a member without a name cannot be saved");
      try {
        add(names_coordinates ? with_references_to(open(), is_saved, data_set.contains(name))
                              : open(),
            join_member_paths(path, name));
      } catch (Error& error) {
        if (error.cause() != Error::Cause::dangling_link) throw error.about(name);
        warn(Error("{}, so it is not copied", error.what()));
      }
    }
  }

  void add_item(const Value& value, const std::string& path) {
    if ((options_.dtype || options_.storing.append) && is_plain_group(value))
      converter_.note_coordinates(*value.as<GroupPtr>(), path);
    Item& item = items_.emplace_back(converter_.item_of(value, path, !path.empty())).item;
    // A value cannot have one name twice, but its copy can.
    const auto* leaf = value.is<NodePtr>() && !item.metadata.link.object.empty()
                           ? to_array(value)->as<op::Leaf>()
                           : nullptr;
    const StructurePtr stored = leaf != nullptr ? leaf->source->structure() : nullptr;
    const Strings names = dimension_names_in(stored);
    if (std::ranges::any_of(names, [&](const std::string& name) {
          return !name.empty() && std::ranges::count(names, name) > 1;
        }))
      item.structure = stored;
  }

  void add_file_group(const GroupPtr& group, const std::string& path) {
    std::set<std::string> links;
    const auto add_visit = [&](const Visit& visit) {
      const std::string own_path = join_member_paths(path, visit.path);
      const std::optional<Member> member =
          visit.is_cycle() ? member_at(group, visit.path) : visit.member;
      if (member && !visit.path.empty() && add_as_link(exact_value_of(*member), own_path, false))
        return void(links.insert(visit.path));
      if (visit.is_dead_end()) return warn(Error("{}, so it is not copied", visit.failure->what()));
      if (visit.failure && visit.path.empty()) throw Error(*visit.failure);
      if (visit.failure)
        throw Error(*visit.failure)
            .hint("nothing was saved; to leave it out, delete it first, as in del x.NAME");
      add_item(exact_value_of(*visit.member), own_path);
    };
    walk(group, add_visit,
         [&](const std::string& below) { return links.contains(parent_member_path(below)); });
  }

  ItemConverter& converter_;
  const SaveOptions& options_;
  const io::Format& format_;
  std::vector<ValueItem> items_;

  /// The path of each object of a file that is among the items, and the address that it had.
  std::map<std::string, std::pair<std::string, std::string>> saved_objects_;
  std::vector<std::pair<Value, std::string>> soft_links_;
};

/// Bounds were read with the units of their coordinate. Where that is saved with the same, they go
/// without again.
void drop_inherited_attributes(std::vector<ValueItem>& items) {
  for (ValueItem& bounds : items) {
    const Strings names = encoding_in(bounds.item.metadata).inherited_attributes;
    const auto is_its_coordinate = [&](const ValueItem& other) {
      return std::ranges::count(references_in(other.item.metadata), last_name(bounds.item.path),
                                &Reference::name) > 0 &&
             before_last_name(other.item.path) == before_last_name(bounds.item.path) &&
             std::ranges::all_of(names, std::bind_front(agree_on_attribute, other.item.metadata,
                                                        bounds.item.metadata));
    };
    if (!names.empty() && element_encoding_in(bounds.item.metadata) &&
        std::ranges::any_of(items, is_its_coordinate))
      bounds.item.metadata = without_attributes(std::move(bounds.item.metadata), names);
  }
}

/// Lets the arrays of one save be written in shared passes.
void share_passes_between(std::vector<ValueItem>& items) {
  struct Queue {
    std::vector<NodePtr> arrays;
    std::vector<Sink*> sinks;
  };
  const auto queue = std::make_shared<Queue>();
  const std::function<void()> write = [queue] {
    const Queue due = std::exchange(*queue, {});
    exec::write_arrays(due.arrays, due.sinks);
  };
  for (ValueItem& one : items) {
    if (!one.item.numbers || is_sparse(one.item.structure)) continue;
    one.item.numbers->queue_fill = [queue, write, array = one.written](Sink& sink) {
      queue->arrays.push_back(array);
      queue->sinks.push_back(&sink);
      return std::function(write);
    };
  }
}

}  // namespace

std::vector<ValueItem> container_items(const Value& given, const SaveOptions& asked,
                                       const io::Format& format, Destination& destination) {
  const SaveOptions options = with_encodings_of_bounds(asked, given);
  ItemConverter converter(options, format);
  Value value = given;
  if (!destination.member.empty() && is_plain_group(value)) {
    // A whole file with one array stands for it, as it does everywhere else that one is expected.
    const GroupPtr& group = *value.as<GroupPtr>();
    if (const auto only = group->is_whole_file() ? find_only_array(group) : std::nullopt)
      value = exact_value_of(*only);
    if (const Value data = data_only(value); data.is<NodePtr>()) value = data;
  }
  const bool is_netcdf = format.data_model == io::DataModel::netcdf;
  if (is_netcdf) value = dataset_to_add(value, options, destination);
  std::vector<ValueItem> items = is_netcdf && value.is<NodePtr>()
                                     ? variable_items(converter, value, options, destination)
                                     : GroupFlattener(converter, options, format).items_of(value);
  // Where an array can be the whole file, one that has neither a name nor coordinates is.
  if (format.array_member.empty() && destination.member.empty() && value.is<NodePtr>() &&
      own_name(value).empty() &&
      (is_sparse(items[0].item.structure) || Dataset::of(value).variables.size() == 1)) {
    items.resize(1);
    items[0].item.path.clear();
  }
  converter.finish();
  drop_inherited_attributes(items);
  share_passes_between(items);
  return items;
}

}  // namespace ndc::cli
