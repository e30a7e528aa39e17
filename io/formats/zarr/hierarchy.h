#pragma once

#include <map>

#include "io/formats/json.h"
#include "io/store/object_store.h"

namespace ndc::io::zarr {

/// The metadata of an array or a group.
struct Node {
  int version = 3;
  bool is_array = false;
  Json document = Json::object();  ///< Without the attributes.
  Json attributes = Json::object();
  std::string stamp = {};  ///< The store's version of the document when it was read.

  /// Of the document, in the node's folder.
  std::string file_name() const {
    return version == 3 ? "zarr.json" : is_array ? ".zarray" : ".zgroup";
  }

  /// Its attributes as they are stored.
  Metadata metadata() const { return {attributes_from_json(attributes, "")}; }

  /// The names and contents of the files that hold it.
  std::map<std::string, Json> files() const;

  static Node group(int version);
};

/// The names of all such files, and of version 2's consolidated metadata.
inline constexpr std::string_view metadata_files = "zarr.json .zarray .zgroup .zattrs .zmetadata";

/// Nothing if it is missing.
std::optional<Json> read_document(const ObjectStore& store, const std::string& key);

/// The nodes of a store, by their paths. Thread-safe.
class Hierarchy {
 public:
  /// Consolidated metadata serves only a remote store, where it saves requests and may be the only
  /// listing. Elsewhere the nodes' own documents are at hand, and cannot be stale.
  explicit Hierarchy(ObjectStorePtr store);

  const ObjectStorePtr& store() const { return store_; }

  std::optional<Node> find(const std::string& path) const;

  /// The nodes in a group. Throws if the store cannot list them.
  Strings names_in(const std::string& path) const;

 private:
  std::optional<Node> read(
      const std::string& path,
      const std::function<std::optional<Json>(const std::string&)>& document_at) const;

  ObjectStorePtr store_;
  std::optional<std::map<std::string, Json>> consolidated_;  ///< The documents, by their keys.
  int version_ = 3;                                          ///< The one to try first.
};

/// The file that consolidates the metadata below a group: its name and content.
std::pair<std::string, Json> consolidated_file(const Hierarchy& hierarchy, const std::string& path);

}  // namespace ndc::io::zarr
