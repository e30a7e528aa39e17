#include "io/formats/zarr/hierarchy.h"

namespace ndc::io::zarr {
namespace {

Json inline_metadata(Json nodes) {
  return {{"kind", "inline"}, {"must_understand", false}, {"metadata", std::move(nodes)}};
}

/// Adds the documents of the nodes below `top`/`path`, as that version consolidates them.
void add_nodes(const Hierarchy& hierarchy, const std::string& top, const std::string& path,
               int version, Json& all) {
  constexpr Index deepest = 200;
  const std::string group = join_member_paths(top, path);
  if (std::ranges::count(path, '/') > deepest)
    throw Error("{} is more than {} groups deep", hierarchy.store()->name_of(group), deepest);
  for (const std::string& name : hierarchy.names_in(group)) {
    const std::string below = join_member_paths(path, name);
    std::optional<Node> node = hierarchy.find(join_member_paths(top, below));
    if (!node || node->version != version) continue;
    if (version == 3 && !node->is_array)
      node->document["consolidated_metadata"] = inline_metadata(Json::object());
    for (const auto& [file, document] : node->files())
      all[version == 3 ? below : formatted("{}/{}", below, file)] = document;
    if (!node->is_array) add_nodes(hierarchy, top, below, version, all);
  }
}

}  // namespace

std::map<std::string, Json> Node::files() const {
  if (version == 2) return {{file_name(), document}, {".zattrs", attributes}};
  Json whole = document;
  whole["attributes"] = attributes;
  return {{file_name(), std::move(whole)}};
}

Node Node::group(int version) {
  Node node{version, false, {{"zarr_format", version}}};
  if (version == 3) node.document["node_type"] = "group";
  return node;
}

std::optional<Json> read_document(const ObjectStore& store, const std::string& key) {
  constexpr Index longest = 32 * mebibyte;
  ScratchFrame frame;
  const std::optional<Bytes> bytes = store.read(key, longest, frame);
  if (!bytes) return std::nullopt;
  return std::optional<Json>(std::in_place, parse_document(text_of(*bytes), store.name_of(key)));
}

Hierarchy::Hierarchy(ObjectStorePtr store) : store_(std::move(store)) {
  if (!store_->is_remote()) return;
  // Without the right to list a bucket, S3 answers 403 for a key that is missing.
  std::optional<Error> refusal;
  const auto probe = [&](const std::string& key) -> std::optional<Json> {
    try {
      return read_document(*store_, key);
    } catch (const Error& error) {
      if (error.cause() != Error::Cause::access_denied) throw;
      refusal = error;
      return std::nullopt;
    }
  };
  if (const std::optional<Json> root = probe("zarr.json")) {
    const Json& nodes = field(field(*root, "consolidated_metadata"), "metadata");
    if (!nodes.is_object() && field(*root, "node_type") != "array") return;
    consolidated_.emplace().emplace("zarr.json", *root);
    for (const auto& [path, document] : nodes.items())
      consolidated_->emplace(path + "/zarr.json", document);
    return;
  }
  version_ = 2;
  if (const std::optional<Json> all = probe(".zmetadata");
      all && field(*all, "metadata").is_object()) {
    consolidated_ = field(*all, "metadata").get<std::map<std::string, Json>>();
  } else if (refusal && !probe(".zarray") && !probe(".zgroup")) {
    throw Error(*refusal);
  }
}

std::optional<Node> Hierarchy::find(const std::string& path) const {
  if (!consolidated_)
    return read(path, [&](const std::string& key) { return read_document(*store_, key); });
  return read(path, [&](const std::string& key) {
    const auto found = consolidated_->find(key);
    return found != consolidated_->end() && found->second.is_object()
               ? std::optional<Json>(std::in_place, found->second)
               : std::nullopt;
  });
}

std::optional<Node> Hierarchy::read(
    const std::string& path,
    const std::function<std::optional<Json>(const std::string&)>& document_at) const {
  for (Node node : {Node{3}, Node{2, true}, Node{2, false}}) {
    if (store_->is_remote() && node.version != version_) continue;
    const std::string key = join_member_paths(path, node.file_name());
    node.stamp = store_->version_of(key);
    std::optional<Json> document = document_at(key);
    if (!document) continue;
    node.document = std::move(*document);
    if (field(node.document, "zarr_format") != node.version)
      throw Error("{} is not of Zarr's version {}, as its name says", store_->name_of(key),
                  node.version);
    if (node.version == 3) node.is_array = field(node.document, "node_type") == "array";
    const Json attributes = node.version == 3
                                ? field(node.document, "attributes")
                                : document_at(join_member_paths(path, ".zattrs")).value_or(Json());
    if (attributes.is_object()) node.attributes = attributes;
    node.document.erase("attributes");
    return node;
  }
  return std::nullopt;
}

Strings Hierarchy::names_in(const std::string& path) const {
  Strings names;
  if (consolidated_) {
    for (const auto& entry : *consolidated_) {
      const std::string node = parent_member_path(entry.first);
      if (!node.empty() && parent_member_path(node) == path &&
          is_among(last_name(entry.first), "zarr.json .zarray .zgroup"))
        names.push_back(last_name(node));
    }
    return names;
  }
  const std::optional<Strings> folders = store_->folders_in(path);
  if (!folders) {
    throw Error("{} has no consolidated metadata, and HTTP cannot list its members",
                store_->name_of(path))
        .hint("name one, as in URL:/NAME, or run zarr.consolidate_metadata on the store");
  }
  const auto has = [&](const std::string& name, const char* file) {
    return store_->open(join_member_paths(path, name + "/" + file)) != nullptr;
  };
  std::ranges::copy_if(*folders, std::back_inserter(names), [&](const std::string& name) {
    return (version_ == 3 && has(name, "zarr.json")) || has(name, ".zarray") ||
           has(name, ".zgroup");
  });
  return names;
}

std::pair<std::string, Json> consolidated_file(const Hierarchy& hierarchy,
                                               const std::string& path) {
  Node group = hierarchy.find(path).value();
  Json all = group.version == 2 ? Json(group.files()) : Json::object();
  add_nodes(hierarchy, path, "", group.version, all);
  if (group.version == 2)
    return {".zmetadata", {{"zarr_consolidated_format", 1}, {"metadata", std::move(all)}}};
  group.document["consolidated_metadata"] = inline_metadata(std::move(all));
  return *group.files().begin();
}

}  // namespace ndc::io::zarr
