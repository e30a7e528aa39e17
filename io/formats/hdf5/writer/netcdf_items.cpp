#include "io/formats/hdf5/writer/netcdf_items.h"

#include <algorithm>
#include <set>

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "io/conventions/saving/fill_values.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/formats/hdf5/attributes.h"
#include "io/formats/hdf5/dimensions.h"
#include "io/formats/hdf5/writer/attribute_writer.h"
#include "io/formats/hdf5/writer/links.h"

namespace ndc::io::hdf5 {
namespace {

/// A dimension scale that is copied with --raw stays a scale, as it keeps its attributes.
bool is_raw_scale(const Item& item) {
  return lone_string(find_attribute(item.metadata, "CLASS")) == "DIMENSION_SCALE" &&
         std::ranges::count(item.metadata.spent_attributes, "CLASS") == 0;
}

class NetcdfItems {
 public:
  NetcdfItems(Output& output, std::span<const Item> items, const StoreOptions& options)
      : output_(output), options_(options) {
    for (const Item& item : items) {
      const Strings names = dimension_names_in(item.structure);
      for (std::size_t axis = 0; axis < names.size(); ++axis) {
        require_netcdf_name(names[axis]);
        lengths_[join_member_paths(parent_member_path(item.path), names[axis])] =
            item.shape()[axis];
        const std::optional<Member> coordinates = item.structure->dimensions[axis].coordinates();
        if (coordinates) note_unlimited(metadata_of(*coordinates));
        if (is_unlimited_in_file(names[axis], item.path)) unlimited_.insert(names[axis]);
      }
      note_unlimited(item.metadata);
    }
  }

  Item adapted(Item item) const {
    const std::string address = output_.address_of(item.path);
    for (const std::string& name : split_member_path(item.path)) require_netcdf_name(name);
    if (item.is_group()) return with_data_model(std::move(item));
    item = with_float32_for_small_floats(std::move(item), address);
    if (is_sparse(item.structure)) return item;
    const std::string renamed = join_member_paths(
        parent_member_path(item.path), std::string(renamed_by_netcdf) + last_name(item.path));
    const auto [at_path, at_renamed] = [&] {
      const Lock lock;
      return std::pair(find_dataset(output_, item.path), find_dataset(output_, renamed));
    }();
    const DatasetPtr old = at_renamed                      ? at_renamed
                           : at_path && !is_bare(*at_path) ? at_path
                                                           : nullptr;
    if (old && (options_.append || options_.no_clobber)) {
      if (at_renamed) item.path = renamed;
      return item;
    }
    if (is_raw_scale(item)) {
      if (item.shape().size() == 1) return item;
      item.metadata = without_attributes(std::move(item.metadata), {"CLASS", "NAME"});
    }
    if (!item.structure) item.structure = dimensions_for_plain(item, old, at_path);
    const Strings names = dimension_names_in(item.structure);
    const bool is_coordinate =
        names == Strings{last_name(item.path)} && !(item.records && table_in(*item.records));
    if (is_coordinate && at_renamed) output_.cleared.push_back(renamed);
    if (!is_coordinate && (at_renamed || (at_path && !old) || lengths_.contains(item.path)))
      item.path = renamed;
    if (!is_coordinate) item.metadata = with_nan_fill(item);
    // Under another name, the copy of a coordinate variable is an ordinary one.
    item.metadata.is_dimension_scale = is_coordinate;
    Encoding encoding = encoding_in(item.metadata);
    encoding.unlimited_dimensions.assign(unlimited_.begin(), unlimited_.end());
    item.metadata.encoding = shared(std::move(encoding));
    return with_netcdf_type(std::move(item), address);
  }

 private:
  static bool is_bare(const Dataset& dataset) {
    const Lock lock;
    return is_bare_dimension(dataset.id());
  }

  void note_unlimited(const Metadata& metadata) {
    for (const std::string& name : encoding_in(metadata).unlimited_dimensions)
      unlimited_.insert(name);
  }

  bool is_unlimited_in_file(const std::string& name, std::string path) const {
    const Lock lock;
    while (!name.empty() && !path.empty()) {
      path = parent_member_path(path);
      const DatasetPtr scale = find_dataset(output_, join_member_paths(path, name));
      if (scale && is_scale(scale->id())) return is_unlimited(*scale);
    }
    return false;
  }

  /// Only a new file takes the mark of the classic model from the one that it is a copy of.
  Item with_data_model(Item group) const {
    const Lock lock;
    H5G_info_t root;
    if (group.path.empty() && H5Gget_info(output_.id(), &root) >= 0 && root.nlinks == 0)
      std::erase(group.metadata.spent_attributes, "_nc3_strict");
    return group;
  }

  /// The dimensions for an array that names none: those of the variable that it replaces, if they
  /// fit, or else the dimension that has the array's own name.
  StructurePtr dimensions_for_plain(const Item& item, const DatasetPtr& old,
                                    const DatasetPtr& at_path) const {
    const Lock lock;
    const Shape shape = item.shape();
    if (StructurePtr before = old ? dimensions_of(old, old->shape) : nullptr) {
      const bool fits =
          shape_of(open_dataset(old, {})) == shape && before->dimensions.size() == shape.size();
      warn(lost_dimensions(old->address, dimension_names_in(before), fits));
      if (fits) return before;
    }
    const auto used = lengths_.find(item.path);
    const std::optional<Index> length = at_path && !old          ? dimension_length(*at_path)
                                        : used != lengths_.end() ? std::optional(used->second)
                                                                 : std::nullopt;
    if (length && shape == Shape{*length}) return structure_with_names({last_name(item.path)});
    return nameless_dimensions(shape.size());
  }

  Output& output_;
  const StoreOptions& options_;
  std::map<std::string, Index> lengths_;  ///< Of dimensions, by the paths of their scales.
  std::set<std::string> unlimited_;
};

}  // namespace

std::vector<Item> for_netcdf(Output& output, std::vector<Item> items, const StoreOptions& options) {
  if (options.compression && options.compression->codec == "lzf")
    throw Error("{} is a netCDF file, which cannot be compressed with lzf", output.file->name());
  const NetcdfItems adapter(output, items, options);
  for (Item& item : items) {
    if (item.link_target)
      throw Error("cannot save {}: netCDF has no links", output.address_of(item.path));
    item = adapter.adapted(std::move(item));
  }
  return items;
}

void add_history(const Output& output, const std::string& line) {
  const Handle root(H5Gopen2(output.id(), "/", H5P_DEFAULT), output.action());
  if (const auto history =
          history_after(read_attribute(root, "history", output.address_of("")), line))
    write_attributes(output, root, with_text_attribute({}, "history", *history));
}

std::string netcdf_path(const std::string& path) {
  const std::string name = last_name(path);
  return name.starts_with(renamed_by_netcdf)
             ? before_last_name(path) + name.substr(renamed_by_netcdf.size())
             : path;
}

}  // namespace ndc::io::hdf5
