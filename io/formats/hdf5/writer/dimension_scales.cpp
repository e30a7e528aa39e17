#include "io/formats/hdf5/writer/dimension_scales.h"

#include <hdf5_hl.h>

#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/formats/hdf5/stored_encoding.h"
#include "io/formats/hdf5/writer/dataset_writer.h"
#include "io/formats/hdf5/writer/links.h"
#include "io/formats/hdf5/writer/netcdf_numbering.h"

namespace ndc::io::hdf5 {
namespace {

std::string as_link_name(std::string name) {
  std::replace(name.begin(), name.end(), '/', '_');
  return name == "." || name == ".." ? name + "_" : name;
}

}  // namespace

bool DimensionScales::AxisRequest::fits(const Scale& scale) const {
  // An axis that has no name must not make others grow with it.
  if (length != scale.length ||
      (name.empty() && !values && (grows || is_unlimited(*scale.dataset))))
    return false;
  return !values || (!origin.empty() && origin == scale.origin) ||
         (scale.values && are_same_coordinates(*values, *scale.values));
}

std::optional<DimensionScales::Scale> DimensionScales::find_scale(const std::string& path) const {
  if (const auto planned = scales_.find(path); planned != scales_.end()) return planned->second;
  const DatasetPtr dataset = item_paths_.contains(path) ? nullptr : find_dataset(output_, path);
  if (!dataset || dataset->shape.empty() || !is_scale(dataset->id())) return std::nullopt;
  const std::optional<Member> values = coordinates_in(dataset);
  if (dataset->shape.size() > 1 && !is_netcdf_variable(*dataset)) return std::nullopt;
  const std::optional<Index> former = released_.former_length(*dataset);
  return Scale{dataset, former ? *former : dimension_length(*dataset), values};
}

bool DimensionScales::is_free(const std::string& path) const {
  const auto below = item_paths_.lower_bound(path + "/");
  return !item_paths_.contains(path) && (below == item_paths_.end() || !is_within(*below, path)) &&
         !exists(output_, path);
}

/// netCDF programs find a dimension by its name, in the nearest group that has one.
bool DimensionScales::would_hide_a_dimension(const std::string& path) const {
  const std::string group = parent_member_path(path);
  for (std::string above = group; output_.is_netcdf() && !above.empty();) {
    above = parent_member_path(above);
    const std::string outer = join_member_paths(above, last_name(path));
    const auto is_planned_below = [&](const ScaleAttachment& attachment) {
      return attachment.scale == outer &&
             attachment.dataset->address.starts_with(output_.address_of(group + "/"));
    };
    if (std::ranges::any_of(attachments_, is_planned_below)) return true;
    const DatasetPtr scale = find_dataset(output_, outer);
    for (const ScaleUse& use : scale ? released_.lasting_uses(*scale) : std::vector<ScaleUse>()) {
      if (output_.opened->path_at(use.dataset).starts_with("/" + group + "/")) return true;
    }
  }
  return false;
}

/// Whether a scale with values at that path would give netCDF two variables of one name.
bool DimensionScales::has_renamed_variable(const std::string& path) const {
  return output_.is_netcdf() &&
         !is_free(before_last_name(path) + std::string(renamed_by_netcdf) + last_name(path));
}

/// Whether the scale may be replaced. The only coordinates that may be lost are those of an array
/// that is being replaced by one with new coordinates.
bool DimensionScales::may_replace(const Scale& scale, const AxisRequest& wanted) const {
  const bool is_bare = is_bare_dimension(scale.dataset->id());
  if (is_bare && wanted.values && scale.length == wanted.length) return true;
  const bool is_unused =
      (released_.former_length(*scale.dataset) || (is_bare && scale.length == 0)) &&
      released_.lasting_uses(*scale.dataset).empty();
  return is_unused && (is_bare || (wanted.values && scale.values));
}

DimensionScales::Scale DimensionScales::write_scale(const AxisRequest& wanted,
                                                    const std::string& path) const {
  const StoreOptions storing{.append = wanted.grows};
  if (wanted.values) {
    Item item = item_copying(*wanted.values, path);
    const ElementEncodingPtr encoding = element_encoding_in(item.metadata);
    if (encoding && (!netcdf_stores(*encoding) || item.records))
      item.metadata = without_element_encoding(std::move(item.metadata));
    if (output_.is_netcdf())
      item = as_netcdf_coordinates(std::move(item), output_.address_of(path));
    return {write_dataset(output_, item, storing), wanted.length, wanted.values, true,
            wanted.origin};
  }
  return {write_unfilled(output_, path, wanted.length, storing), wanted.length, std::nullopt, true};
}

std::string DimensionScales::scale_for(const AxisRequest& wanted, const std::string& group) {
  for (const auto& [path, scale] : scales_) {
    if (!output_.is_netcdf() && !wanted.origin.empty() && scale.origin == wanted.origin &&
        wanted.fits(scale))
      return path;
  }
  for (Index attempt = 0;; ++attempt) {
    const std::string name = wanted.name.empty() ? formatted("{}{}", nameless_dimension, attempt)
                             : attempt == 0
                                 ? as_link_name(wanted.name)
                                 : formatted("{}_{}", as_link_name(wanted.name), attempt);
    std::string path = join_member_paths(group, name);
    std::optional<Scale> scale = find_scale(path);
    for (std::string above = group; !scale && is_free(path) && !above.empty();) {
      above = parent_member_path(above);
      const std::string outer = join_member_paths(above, name);
      const std::optional<Scale> found = find_scale(outer);
      if (found && wanted.fits(*found)) std::tie(path, scale) = std::pair(outer, found);
      if (found && output_.is_netcdf()) break;
    }
    // xarray takes no dimension twice in one array.
    const auto is_used = [&](const ScaleAttachment& attachment) {
      return wanted.name.empty() && attachment.scale == path &&
             attachment.dataset == attachments_.back().dataset;
    };
    if (std::any_of(attachments_.end() - std::min<Index>(std::ssize(attachments_), max_dimensions),
                    attachments_.end(), is_used))
      continue;
    if (!scale || !wanted.fits(*scale)) {
      if (scale ? scales_.contains(path) || !may_replace(*scale, wanted) : !is_free(path)) continue;
      if ((wanted.values && has_renamed_variable(path)) || (!scale && would_hide_a_dimension(path)))
        continue;
      if (scale) released_.pass_on_uses(scale->dataset, path);
      scale = write_scale(wanted, path);
    }
    scales_.emplace(path, *scale);
    if (attempt > 0 && !wanted.name.empty()) {
      warn(Error("{} has another '{}', so {} will call this dimension '{}'", output_.file->name(),
                 wanted.name, output_.is_netcdf() ? "netCDF" : "xarray", name)
               .hint("to avoid this, save it in a group or a file of its own"));
    }
    return path;
  }
}

void DimensionScales::plan(std::span<const Item> items, std::span<const DatasetPtr> datasets) {
  std::vector<std::pair<ScaleAttachment, AxisRequest>> axes;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Item& item = items[index];
    item_paths_.insert(item.path);
    const bool takes_over_uses = released_.has_passed_on(item.path);
    if (!datasets[index] || (!item.structure && !takes_over_uses)) continue;
    const Shape& shape = datasets[index]->shape;
    if (takes_over_uses || is_own_scale(item)) {
      const Lock lock;
      if (would_hide_a_dimension(item.path)) {
        throw Error("cannot save {}: variables in its group use another dimension of that name",
                    datasets[index]->address)
            .hint("save it under another name");
      }
      const bool was_scale = item.metadata.is_dimension_scale && item.structure;
      scales_[item.path] = {datasets[index],
                            shape[0],
                            open_dataset(datasets[index], {}),
                            false,
                            item.metadata.link.object,
                            was_scale && !output_.is_netcdf()
                                ? lone_string(find_attribute(item.metadata, "NAME"))
                                : ""};
      if (item.structure && item.structure->dimensions[0].name != last_name(item.path))
        attachments_.push_back({datasets[index], 0, "", item.structure->dimensions[0].name});
    }
    const unsigned first_axis = scales_.contains(item.path) ? 1 : 0;
    if (!item.structure) continue;
    for (unsigned axis = first_axis; axis < shape.size(); ++axis) {
      const Dimension& dimension = item.structure->dimensions[axis];
      const std::optional<Member> values = dimension.coordinates();
      const Lock lock;
      axes.push_back(
          {{datasets[index], axis, parent_member_path(item.path), dimension.name},
           {dimension.name, shape[axis], values, datasets[index]->limits()[axis] == H5S_UNLIMITED,
            values ? metadata_of(*values).link.object : ""}});
    }
  }
  // Axes with coordinates go first, so that those without can share their scales.
  std::stable_partition(axes.begin(), axes.end(),
                        [](const auto& axis) { return axis.second.values.has_value(); });
  const Lock lock;
  for (const auto& [attachment, wanted] : axes) {
    const std::string group = attachment.scale;
    attachments_.push_back({attachment.dataset, attachment.axis, "", attachment.label});
    attachments_.back().scale = scale_for(wanted, group);
  }
}

std::map<std::string, DatasetPtr> DimensionScales::attach() {
  const std::string action = output_.action();
  std::map<std::string, DatasetPtr> linked;
  for (ScaleAttachment& again : released_.reattachments()) attachments_.push_back(std::move(again));
  for (const auto& [path, scale] : scales_) {
    if (scale.needs_link) link(output_, scale.dataset->id(), path);
    if (scale.needs_link && scale.values) linked[path] = scale.dataset;
    if (const std::optional<int> id = released_.inherited_id(path))
      set_dimension_id(output_, scale.dataset->id(), *id);
    if (is_scale(scale.dataset->id())) continue;
    const std::string name = !scale.values
                                 ? formatted("{}.{:10}", bare_dimension_mark, scale.length)
                             : scale.title.empty() ? last_name(path)
                                                   : scale.title;
    output_.reserve(0);
    check(H5DSset_scale(scale.dataset->id(), name.c_str()), action);
  }
  for (const auto& [dataset, axis, scale, label] : attachments_) {
    output_.reserve(0);
    // To netCDF a label is an attribute, and one that its classic model lacks.
    if (!label.empty() && !output_.is_netcdf())
      check(H5DSset_label(dataset->id(), axis, label.c_str()), action);
    if (scale.empty()) continue;
    const DatasetPtr target = find_dataset(output_, scale);
    if (is_scale(dataset->id())) {
      record_dimensions(output_, *dataset, {dataset, target});
    } else {
      check(H5DSattach_scale(dataset->id(), target->id(), axis), action);
    }
  }
  return linked;
}

}  // namespace ndc::io::hdf5
