#include "io/formats/zarr/save_checks.h"

#include <set>

#include "io/conventions/categoricals.h"
#include "io/conventions/sparse_groups.h"
#include "io/formats/zarr/array_spec.h"
#include "io/store/paths.h"

namespace ndc::io::zarr {

bool holds_one_array(const Node& node) {
  if (node.is_array) return true;
  const AttributeReader attributes = attribute_reader(node.metadata(), "");
  return is_sparse_group(attributes) || is_categorical_group(attributes);
}

std::string address_in(const std::string& store_name, const std::string& path) {
  return path.empty() ? store_name : store_name + ":/" + path;
}

Strings SaveChecks::members_left_by(std::span<const Item> items) const {
  std::set<std::string> saved;
  for (const Item& item : items) {
    for (std::string path = item.path; saved.insert(path).second;) path = parent_member_path(path);
    for (const std::string& name : dimension_names_in(item.structure))
      saved.insert(join_member_paths(parent_member_path(item.path), name));
  }
  Strings kept;
  for (const Item& item : items) {
    for (const std::string& name : item.is_group() && items[0].is_group()
                                       ? Hierarchy(store_).names_in(item.path)
                                       : Strings()) {
      if (const std::string path = join_member_paths(item.path, name); !saved.contains(path))
        kept.push_back("/" + path);
    }
  }
  return kept;
}

void SaveChecks::require_own_folder(const std::string& path) const {
  const std::string place = store_->place_of(path);
  if (place.empty() || node_at(path) ||
      (!file_exists(place) && names_in_readable_folder(place).empty()))
    return;
  throw Error("cannot save {}: {} is there, and is no part of Zarr", address_at(path),
              store_->name_of(path));
}

void SaveChecks::require_groups_above(const std::string& path) const {
  for (std::string above = path; !above.empty();) {
    const std::optional<Node> node = node_at(above = parent_member_path(above));
    if (node && holds_one_array(*node))
      throw Error("cannot save {}: {} is an array", address_at(path), address_at(above))
          .hint("replace it as a whole, or save to a new store");
  }
}

void SaveChecks::require_savable(const Item& item, const StoreOptions& options) const {
  const std::string address = address_at(item.path);
  for (const std::string& name : split_member_path(item.path)) {
    if (name.starts_with("__") || name.find_first_not_of('.') == name.npos ||
        is_among(name, metadata_files) || !is_utf8(name) || name.find('\0') != name.npos)
      throw Error("cannot save {}: Zarr does not allow the name '{}'", address, name);
  }
  if (joined(split_member_path(item.path), "/") != item.path)
    throw Error("cannot save {}: Zarr does not allow that name", address);
  require_groups_above(item.path);
  if (!item.is_group()) require_own_folder(item.path);
  const std::optional<Node> old = node_at(item.path);
  if (!old || (item.is_group() && !holds_one_array(*old))) return;
  if (options.no_clobber) throw already_exists(address);
  if (options.append) {
    if (old->is_array) ArraySpec::of(*old, address);
    if (!old->is_array && holds_one_array(*old)) throw no_appending_to_parts(address);
    throw Error("cannot append to {}: it is {}", address, old->is_array ? "an array" : "a group");
  }
  if (!holds_one_array(*old))
    throw Error("cannot save {}: it is a group", address)
        .hint("to replace it with all its members, add --replace");
}

}  // namespace ndc::io::zarr
