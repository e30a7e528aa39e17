#include <mutex>

#include "engine/storage/groups/attributes.h"
#include "io/codecs/recode.h"
#include "io/conventions/saving/anndata_items.h"
#include "io/conventions/saving/appending.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/conventions/saving/variable_plan.h"
#include "io/formats/array_groups.h"
#include "io/formats/zarr/array_reader.h"
#include "io/formats/zarr/array_writer.h"
#include "io/formats/zarr/commit.h"
#include "io/formats/zarr/save_checks.h"
#include "io/formats/zarr/zarr.h"
#include "io/store/paths.h"

namespace ndc::io::zarr {
namespace {

/// The rows of an array from `first` on.
SourcePtr rows_from(const SourcePtr& whole, Index first) {
  const ArrayType type{whole->type().dtype,
                       with_length(whole->type().shape, 0, whole->type().shape[0] - first)};
  return function_source(type, whole->layout(), whole->cost(), whole->describe(),
                         [whole, first](Region region, std::byte* out) {
                           region[0].start += first;
                           whole->read(region, out);
                         });
}

/// Whether they are an array without a name, after the attributes of the file that it came from.
bool is_lone_array(std::span<const Item> items) {
  return items.size() == 2 && items[0].is_group() && items[1].path.empty() && !items[1].is_group();
}

/// Each saved array is a new folder, and each append new files, which wait beside the store.
class ZarrEdit final : public Edit {
 public:
  explicit ZarrEdit(const Replacement& lock)
      : name_(lock.draft()->name()), target_(lock.target()), draft_(lock) {
    if (!is_zarr_folder(target_) && !names_in_readable_folder(target_).empty())
      throw Error("cannot save into {}: it is a folder with other files, and no Zarr store", name_);
  }

  void save(std::span<const Item> items, const StoreOptions& options) override {
    const FolderDraft::Changes before = changes_;
    const Index mark = draft_.mark();
    try {
      const bool is_whole_group = items[0].is_group() && !is_lone_array(items);
      write(prepared({items.begin(), items.end()}, options), options, is_whole_group);
    } catch (...) {
      changes_ = before;
      shapes_.clear();
      draft_.discard_since(mark);
      throw;
    }
  }

  Member content(const ReadOptions& options) const override {
    return open_zarr_store(draft_.store_with(changes_), "", options).value();
  }

  void copy_to(const File& empty) override {
    empty.write_at(0, std::as_bytes(std::span(draft_.description_of(changes_).words())));
  }

  void commit() override {
    refresh();
    for (const auto& [group, dimension] : grown_) {
      if (const std::optional<Error> uneven = uneven_dimension(group, dimension))
        warn(Error("{}, so xarray cannot open it until they are", uneven->what()));
    }
    commit_changes(draft_, changes_, target_);
  }

 private:
  std::string address_at(const std::string& path) const { return address_in(name_, path); }

  /// As of the last call of refresh().
  std::optional<Node> node_at(const std::string& path) const {
    return Hierarchy(store_).find(path);
  }
  void refresh() { store_ = draft_.store_with(changes_); }

  SaveChecks checks() const { return {name_, store_}; }

  /// Names a lone array, and chooses Zarr's version. Returns whether the root is made anew.
  bool plan_root(std::vector<Item>& items, const StoreOptions& options) {
    const std::optional<Node> root = node_at("");
    // An array without a name is the whole store, unless that is a group and stays.
    if (is_lone_array(items)) items.erase(items.begin());
    if (items[0].path.empty() && !items[0].is_group() && root && !holds_one_array(*root) &&
        !options.replace)
      items[0].path = is_anndata_root(root->metadata()) ? "X" : default_member;
    const bool is_new = !root || (items[0].path.empty() && !options.append &&
                                  (options.replace || holds_one_array(*root)));
    version_ = options.zarr_format.value_or(root ? root->version : 3);
    if (!is_new && version_ != root->version)
      throw Error("{} is of Zarr's version {}, which it keeps", name_, root->version)
          .hint("add --replace, or save to a new store");
    if (root && is_new && options.no_clobber) throw already_exists(name_);
    return is_new;
  }

  /// Clears what the items replace, and adapts them to the store's data model.
  std::vector<Item> prepared(std::vector<Item> items, const StoreOptions& options) {
    refresh();
    const bool has_new_root = plan_root(items, options);
    check_together(items, options, name_);
    const std::string top = items[0].path;
    const bool is_anndata = has_new_root ? top.empty() && is_anndata_root(items[0].metadata)
                                         : is_anndata_root(node_at("").value().metadata());
    if (!has_new_root && !is_anndata) checks().require_groups_above(top);
    if (!has_new_root && options.replace) checks().require_own_folder(top);
    const GroupPtr original = is_anndata && !has_new_root ? std::get<GroupPtr>(content({}))
                                                          : listed_group({name_ + ":/"});
    Strings cleared = options.outdated;
    if (has_new_root || options.replace) cleared.insert(cleared.begin(), top);
    // The reader hides anndata's placeholder for a missing `raw`, but it is in the way.
    if (is_anndata && !has_new_root && !original->find("raw") && node_at("raw") &&
        std::ranges::any_of(items, [](const Item& item) { return is_within(item.path, "raw"); }))
      cleared.emplace_back("raw");
    for (const std::string& path : cleared) clear(path, path.empty() ? draft_.new_folder() : "");
    refresh();
    const bool may_keep = !options.replace && !options.append && !options.no_clobber;
    const Strings kept = may_keep ? checks().members_left_by(items) : Strings();
    if (is_anndata) items = for_anndata(original, cleared, std::move(items), options.append);
    warn_of_kept_members(name_, kept);
    return items;
  }

  void write(std::vector<Item> items, const StoreOptions& options, bool is_whole_group) {
    const std::shared_ptr<const FolderStore> store = store_;
    const VariablesBefore before{
        name_, std::bind_front(&ZarrEdit::shapes_in, this),
        [store](const std::string& path) { return open_zarr_store(store, path, {}).value(); }};
    const std::vector<Item> rows =
        options.append ? take_appended_rows(before, items) : std::vector<Item>();
    items = with_coordinate_variables(before, std::move(items));
    // A group comes before what is in it.
    std::ranges::stable_sort(items, {}, &Item::path);
    for (const Item& item : items) checks().require_savable(item, options);
    PendingFills fills;
    std::set<std::string> groups;
    for (const Item& item : rows) append(item, before.open(item.path), options, fills);
    for (const Item& item : rows) {
      const Strings& names = before.find(item.path)->dimensions;
      if (!names.empty() && !names[0].empty())
        grown_.emplace(parent_member_path(item.path), names[0]);
    }
    for (const auto& [group, dimension] : grown_) {
      // One array may go ahead of the others, but a whole dataset should leave none behind.
      if (std::optional<Error> uneven =
              is_whole_group && options.append ? uneven_dimension(group, dimension) : std::nullopt)
        throw uneven->about("cannot append")
            .hint("append them all at once, or each to its own member: -o {}:/NAME", name_);
    }
    for (const Item& item : items) {
      make_groups_above(item.path, groups);
      if (item.is_group()) groups.insert(item.path);
      item.is_group() ? put_group(item.path, item.metadata) : put_item(item, options, fills);
    }
    fills.finish();
  }

  void clear(const std::string& path, std::string place) {
    changes_.replace_folder(path, std::move(place));
    shapes_.clear();
  }

  const std::map<std::string, VariableShape>& shapes_in(const std::string& group) {
    const auto [known, is_new] = shapes_.try_emplace(group);
    const std::optional<Node> own = is_new ? node_at(group) : std::nullopt;
    if (!own) return known->second;
    for (const std::string& name :
         own->is_array ? Strings{""} : Hierarchy(store_).names_in(group)) {
      try {
        const std::optional<Node> node = node_at(join_member_paths(group, name));
        if (!node || !node->is_array) continue;
        const ArraySpec spec = ArraySpec::of(*node, address_at(join_member_paths(group, name)));
        known->second[name] = {spec.dimensions, spec.shape};
      } catch (const Error&) {  // An array that cannot be read spoils no other.
      }
    }
    return known->second;
  }

  /// Zarr has no dimensions of its own to keep their arrays in step.
  std::optional<Error> uneven_dimension(const std::string& group, const std::string& dimension) {
    std::map<Index, std::string> by_length;
    for (const auto& [name, variable] : shapes_in(group)) {
      if (!variable.dimensions.empty() && variable.dimensions[0] == dimension)
        by_length.emplace(variable.shape[0], name);
    }
    if (by_length.size() < 2) return std::nullopt;
    return Error("in {}, '{}' and '{}' are not equally long along '{}'", address_at(group),
                 by_length.begin()->second, by_length.rbegin()->second, dimension);
  }

  void make_groups_above(const std::string& path, std::set<std::string>& known) {
    if (path.empty() || !known.insert(parent_member_path(path)).second) return;
    make_groups_above(parent_member_path(path), known);
    if (!node_at(parent_member_path(path))) put_group(parent_member_path(path), {});
  }

  void write_node(const std::string& path, const Node& node, const std::string& folder) {
    for (const auto& [name, document] : node.files()) {
      const std::string place =
          folder.empty() ? draft_.new_place() : formatted("{}/{}", folder, name);
      write_file(place, address_at(path), bytes_of(document_text(document)));
      if (folder.empty()) changes_.files[join_member_paths(path, name)] = place;
    }
  }

  std::string new_folder_at(const std::string& path) {
    std::string folder = draft_.new_folder();
    changes_.replace_folder(path, folder);
    return folder;
  }

  void put_group(const std::string& path, const Metadata& metadata) {
    const std::optional<Node> old = node_at(path);
    Node node = old && !holds_one_array(*old) ? *old : Node::group(version_);
    for (const std::string& name : metadata.deleted_attributes) node.attributes.erase(name);
    node.attributes.update(attributes_as_json(metadata));
    if (old && old->is_array) shapes_[parent_member_path(path)].erase(last_name(path));
    const bool is_new = old ? holds_one_array(*old) : !is_folder(store_->place_of(path));
    write_node(path, node, is_new ? new_folder_at(path) : "");
  }

  void put_item(const Item& item, const StoreOptions& options, PendingFills& fills) {
    const std::string address = address_at(item.path);
    // xarray would not find a variable that is stored as a group.
    const bool is_variable =
        !is_sparse(item.structure) && !dimension_names_in(item.structure).empty();
    const std::optional<ArrayGroup> group =
        is_variable ? std::nullopt : as_array_group(item, options, address);
    if (!group) return put_array(as_stored(item, address), options, fills);
    Node node = Node::group(version_);
    node.attributes = attributes_as_json(group->metadata);
    write_node(item.path, node, new_folder_at(item.path));
    shapes_.erase(parent_member_path(item.path));
    for (const ArrayGroup::Part& part : group->parts) put_item(part.item, part.options, fills);
  }

  void put_array(const Item& item, const StoreOptions& options, PendingFills& fills) {
    const std::string address = address_at(item.path);
    const Node node = node_for(item, version_, options, address);
    const ArraySpec spec = ArraySpec::of(node, address);
    const std::string folder = new_folder_at(item.path);
    write_node(item.path, node, folder);
    write_objects(
        spec, item, 0, [folder](const std::string& key) { return folder + "/" + key; }, address,
        fills);
    if (const auto known = shapes_.find(parent_member_path(item.path)); known != shapes_.end())
      known->second[last_name(item.path)] = {spec.dimensions, spec.shape};
  }

  void append(const Item& item, const Member& decoded, const StoreOptions& options,
              PendingFills& fills) {
    const std::string address = address_at(item.path);
    Node node = node_at(item.path).value();
    const ArraySpec old = ArraySpec::of(node, address);
    const Member raw = open_zarr_store(store_, item.path, {.raw = true}).value();
    const Item rows = stored_like(decoded, item);
    const Index added = rows_added(raw, rows);
    if (!is_writable(old) || table_in(raw)) {
      Item longer = appended(raw, rows);
      longer.structure = structure_with_names(old.dimensions);
      longer.is_encoded = true;
      Encoding encoding = encoding_in(longer.metadata);
      encoding.shape = longer.shape();
      longer.metadata.encoding = shared(std::move(encoding));
      return put_array(longer.numbers ? longer : as_stored(longer, address), options, fills);
    }
    // The last objects are written again if they are partly full.
    const Index first = old.shape[0] / old.object_shape()[0] * old.object_shape()[0];
    node.document["shape"][0] =
        shapes_[parent_member_path(item.path)][last_name(item.path)].shape.at(0) =
            old.shape[0] + added;
    write_node(item.path, node, "");
    const auto place_for = [this, path = item.path](const std::string& key) {
      const std::lock_guard lock(mutex_);
      return changes_.files[join_member_paths(path, key)] = draft_.new_place();
    };
    write_objects(ArraySpec::of(node, address),
                  appended(rows_from(std::get<SourcePtr>(raw), first), rows), first, place_for,
                  address, fills);
  }

  std::string name_;
  std::string target_;
  FolderDraft draft_;
  FolderDraft::Changes changes_;
  std::shared_ptr<const FolderStore> store_;
  int version_ = 3;
  std::map<std::string, std::map<std::string, VariableShape>> shapes_;  ///< A cache, by group.
  std::set<std::pair<std::string, std::string>> grown_;  ///< Groups, and their dimensions.
  std::mutex mutex_;
};

}  // namespace
}  // namespace ndc::io::zarr

namespace ndc::io {

std::unique_ptr<Edit> edit_zarr(const Format& /*format*/, Replacement& lock,
                                const StoreOptions& /*options*/) {
  return std::make_unique<zarr::ZarrEdit>(lock);
}

Member open_zarr_draft(const FilePtr& description, const ReadOptions& options) {
  Message message;
  message.words().resize(description->size() / sizeof(Message::Word));
  description->read_at(0, std::as_writable_bytes(std::span(message.words())));
  return open_zarr_store(FolderDraft::described_store(std::move(message)), "", options).value();
}

bool zarr_stores(const ElementEncoding& elements) {
  return elements.kind == ElementEncoding::Kind::anndata ||
         elements.kind == ElementEncoding::Kind::cf ||
         elements.kind == ElementEncoding::Kind::cf_time;
}

}  // namespace ndc::io
