#include <cstring>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/zip_store.h"
#include "io/conventions/categoricals.h"
#include "io/conventions/cf_packing.h"
#include "io/conventions/sparse_groups.h"
#include "io/conventions/variables.h"
#include "io/formats/zarr/array_reader.h"
#include "io/formats/zarr/zarr.h"
#include "io/store/paths.h"

namespace ndc::io::zarr {
namespace {

using HierarchyPtr = std::shared_ptr<const Hierarchy>;

/// Whether it is the placeholder that anndata writes for None.
bool is_none(const Node& node) { return field(node.attributes, "encoding-type") == "null"; }

/// None as it reads from an .h5ad file. In Zarr, anndata stores False for it.
Member open_none(const Node& node, const std::string& address) {
  const auto empty = std::make_shared<StoredArray>(ArrayType{DType::float32, {0}}, address);
  empty->allocate();
  return with_metadata(empty, [node] {
    Metadata metadata = node.metadata();
    metadata.has_no_shape = true;
    return metadata;
  });
}

/// xarray's _FillValue. In version 2 that is the array's fill value, and in version 3 an attribute
/// that holds a float as base64.
std::optional<Member> missing_value_of(const Node& node, const ArraySpec& spec) {
  const DType dtype = spec.element.dtype;
  if (!spec.element.is_plain()) return std::nullopt;
  if (node.version == 2 && spec.has_fill && node.attributes.contains("_ARRAY_DIMENSIONS") &&
      (is_integer(dtype) || kind_of(dtype) == DTypeKind::real)) {
    auto fill = StoredArray::in_memory({dtype, {}});
    std::ranges::copy(bytes_of(spec.fill), fill->data());
    return fill;
  }
  const Json& given = field(node.attributes, "_FillValue");
  const std::optional<std::string> bytes =
      given.is_string() ? from_base64(given.get<std::string>()) : std::nullopt;
  if (kind_of(dtype) != DTypeKind::real || !bytes || bytes->size() != sizeof(double))
    return std::nullopt;
  return one_number(std::bit_cast<double>(number_in(*bytes, false)), computed_as(dtype));
}

Encoding encoding_of(const ArraySpec& spec) {
  Encoding encoding{.fill = spec.has_fill && spec.element.is_plain() ? spec.fill : "",
                    .zarr_compressor = document_text(spec.compressor),
                    .shape = spec.shape,
                    .chunk = spec.chunk,
                    .shard = spec.shard};
  // Other formats take gzip, which all their readers have.
  if (!spec.compressor.is_null()) encoding.compression = parse_compression("gzip");
  return encoding;
}

class ZarrVariables final : public Variables {
 public:
  /// Without a path, it stands for what lies above an array at the root.
  ZarrVariables(HierarchyPtr hierarchy, std::optional<std::string> path)
      : hierarchy_(std::move(hierarchy)), path_(std::move(path)) {}

  std::optional<StoredVariable> stored(const std::string& name) const override {
    const std::optional<Node> node = child(name);
    return node && node->is_array ? std::optional(variable(name, *node)) : std::nullopt;
  }

  GroupPtr group(bool raw, bool decodes_times) const override;

  std::shared_ptr<const Variables> parent() const override {
    if (!path_ || path_->empty()) return nullptr;
    return std::make_shared<ZarrVariables>(hierarchy_, parent_member_path(*path_));
  }

  std::optional<Node> child(const std::string& name) const {
    if (!path_ || name.empty() || name == "." || name == ".." ||
        name.find_first_of(std::string_view("/\0", 2)) != name.npos)
      return std::nullopt;
    return hierarchy_->find(path_of(name));
  }

  Member open_node(const std::string& name, const Node& node, bool raw, bool decodes_times) const {
    if (is_none(node) && !raw) return open_none(node, address_at(path_of(name)));
    if (node.is_array) return open(variable(name, node), raw, decodes_times);
    const auto members = std::make_shared<ZarrVariables>(hierarchy_, path_of(name));
    GroupPtr plain = members->group(raw, decodes_times);
    if (raw) return plain;
    const AttributeReader attributes = attribute_reader(plain->metadata(), plain->address());
    if (is_categorical_group(attributes)) return open_categorical(plain);
    if (is_sparse_group(attributes))
      return open_sparse_group(attributes, members->group(true, false));
    return plain;
  }

  const Hierarchy& hierarchy() const { return *hierarchy_; }
  std::string path_of(const std::string& name) const {
    return join_member_paths(path_.value_or(""), name);
  }
  std::string address_at(const std::string& path) const {
    return hierarchy_->store()->name_of("") + ":/" + path;
  }

 private:
  StoredVariable variable(const std::string& name, const Node& node) const {
    const std::string address =
        path_ ? address_at(path_of(name)) : hierarchy_->store()->name_of("");
    const ArraySpec spec = ArraySpec::of(node, address);
    Json attributes = node.attributes;
    attributes.erase("_ARRAY_DIMENSIONS");
    Metadata metadata{.attributes = attributes_from_json(attributes, address),
                      .spent_attributes = {"_nczarr_array", "_nczarr_attr", "_NCZARR_ATTR"},
                      .encoding = shared(encoding_of(spec)),
                      .chunks = spec.chunk,
                      .filters = spec.codec_names};
    for (const char* own : {"scale_factor", "add_offset"}) {
      const Json& number = field(attributes, own);
      if (number.is_number() &&
          field(field(field(attributes, "_nczarr_attr"), "types"), own) == "<f4")
        metadata = with_attribute(std::move(metadata), own,
                                  one_number(number.get<float>(), DType::float32));
    }
    if (!spec.shard.empty()) metadata.filters.push_back(formatted("shards {}", spec.shard));
    if (const std::optional<Member> fill = missing_value_of(node, spec))
      metadata = with_attribute(std::move(metadata), "_FillValue", fill);
    return {name,
            open_chunks(hierarchy_->store(), path_of(name), node, spec, address),
            spec.dimensions,
            metadata,
            {metadata.encoding->fill, false}};
  }

  HierarchyPtr hierarchy_;
  std::optional<std::string> path_;
};

class ZarrGroup final : public Group {
 public:
  ZarrGroup(std::shared_ptr<const ZarrVariables> variables, bool raw, bool decodes_times)
      : variables_(std::move(variables)), raw_(raw), decodes_times_(decodes_times) {}

  std::string address() const override { return variables_->address_at(path()); }

  Strings names() const override {
    Strings names = variables_->hierarchy().names_in(path());
    std::erase_if(names, [&](const std::string& name) { return is_absent_raw(name); });
    std::ranges::sort(names);
    return names;
  }

  std::optional<Member> find(const std::string& name) const override {
    const std::optional<Node> node = variables_->child(name);
    return node && !is_absent_raw(name)
               ? std::optional(variables_->open_node(name, *node, raw_, decodes_times_))
               : std::nullopt;
  }

  Metadata metadata() const override {
    const std::optional<Node> node = variables_->hierarchy().find(path());
    return {
        attributes_from_json(node ? node->attributes : Json::object(), address()),
        {"_nczarr_group", "_nczarr_superblock", "_nczarr_attr", "_NCZARR_ATTR", "_NCProperties"}};
  }

  /// Symbolic links between folders may form a cycle.
  std::string identity() const override {
    const ObjectStore& store = *variables_->hierarchy().store();
    const std::string version = store.version_of(join_member_paths(path(), "zarr.json"));
    return version != "none" ? version : store.version_of(join_member_paths(path(), ".zgroup"));
  }

 private:
  std::string path() const { return variables_->path_of(""); }

  /// An AnnData object without `raw` has a placeholder there in Zarr, and nothing in HDF5.
  bool is_absent_raw(const std::string& name) const {
    const std::optional<Node> node =
        !raw_ && name == "raw" ? variables_->child(name) : std::nullopt;
    return node && is_none(*node);
  }

  std::shared_ptr<const ZarrVariables> variables_;
  bool raw_;
  bool decodes_times_;
};

GroupPtr ZarrVariables::group(bool raw, bool decodes_times) const {
  if (!path_) return nullptr;
  return std::make_shared<ZarrGroup>(
      std::static_pointer_cast<const ZarrVariables>(shared_from_this()), raw, decodes_times);
}

/// The folder in a zip archive whose metadata is nearest to its top, with its slash.
std::optional<std::string> root_folder_in(zip::Archive& archive) {
  std::optional<std::string> root;
  for (const zip::Entry& entry : archive.entries()) {
    const std::string folder = before_last_name(entry.name);
    if (is_among(last_name(entry.name), "zarr.json .zarray .zgroup") &&
        (!root || folder.size() < root->size()))
      root = folder;
  }
  return root;
}

}  // namespace
}  // namespace ndc::io::zarr

namespace ndc::io {

bool is_zarr_folder(const std::string& path) {
  return is_folder(path) && (file_exists(path + "/zarr.json") || file_exists(path + "/.zarray") ||
                             file_exists(path + "/.zgroup"));
}

bool is_zarr_group(const std::string& path) {
  if (!is_zarr_folder(path)) return false;
  const std::optional<zarr::Node> node =
      zarr::Hierarchy(std::make_shared<FolderStore>(path)).find("");
  return node && !node->is_array;
}

std::optional<Member> open_zarr_store(const ObjectStorePtr& store, const std::string& path,
                                      const ReadOptions& options) {
  const auto hierarchy = std::make_shared<zarr::Hierarchy>(store);
  const std::optional<zarr::Node> node = hierarchy->find(path);
  if (!node) return std::nullopt;
  return std::make_shared<zarr::ZarrVariables>(
             hierarchy, path.empty() ? std::nullopt : std::optional(parent_member_path(path)))
      ->open_node(last_name(path), *node, options.raw, options.decodes_times);
}

bool is_zipped_zarr(const File& file) {
  constexpr Index name_length_at = 26;
  constexpr Index name_at = 30;
  if (!file.has_at(0, "PK\x03\x04")) return false;
  // An .npz file is told by its first entry, which spares it a second listing.
  const auto length = static_cast<Index>(number_in(file.bytes_at(name_length_at, 2), false));
  if (file.bytes_at(name_at, length).ends_with(".npy")) return false;
  zip::Archive archive(borrowed(file));
  return zarr::root_folder_in(archive).has_value();
}

Member open_zipped_zarr(const FilePtr& file, const ReadOptions& options) {
  const auto archive = std::make_shared<zip::Archive>(file);
  const std::optional<Member> root = open_zarr_store(
      zip_store(file, archive, zarr::root_folder_in(*archive).value_or("")), "", options);
  if (!root) throw Error("{} holds no Zarr store", file->name());
  return *root;
}

}  // namespace ndc::io
