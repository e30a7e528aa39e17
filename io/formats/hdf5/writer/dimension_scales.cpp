#include "io/formats/hdf5/writer/dimension_scales.h"

#include <hdf5_hl.h>

#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "io/formats/hdf5/dimension_ids.h"
#include "io/formats/hdf5/stored_encoding.h"
#include "io/formats/hdf5/writer/dataset_writer.h"
#include "io/formats/hdf5/writer/links.h"
#include "io/formats/hdf5/writer/netcdf_items.h"

namespace ndc::hdf5 {
namespace {

/// A 1-D array under the name of its own dimension is that dimension's scale, as in netCDF. So is
/// the copy of a scale under its old name.
bool is_own_scale(const Item& item) {
  const Strings names = dimension_names_in(item.structure);
  const bool is_characters = is_encoded_as(item.metadata, ElementEncoding::Kind::characters);
  if (names.size() != (is_characters ? 2 : 1) || (item.records && table_in(*item.records)))
    return false;
  if (names[0] == last_name(item.path)) return true;
  const std::optional<Member> own =
      item.metadata.is_dimension_scale ? item.structure->dimensions[0].coordinates() : std::nullopt;
  return own && last_name(address_of(*own)) == last_name(item.path) &&
         names == item.metadata.dimension_names;
}

std::string as_link_name(std::string name) {
  std::replace(name.begin(), name.end(), '/', '_');
  return name == "." || name == ".." ? name + "_" : name;
}

}  // namespace

bool Ties::Wanted::fits(const Scale& scale) const {
  // An axis that has no name must not make others grow with it.
  if (length != scale.length ||
      (name.empty() && !values && (grows || is_unlimited(*scale.dataset))))
    return false;
  return !values || (!origin.empty() && origin == scale.origin) ||
         (scale.values && are_same_coordinates(*values, *scale.values));
}

void Ties::release(const DatasetPtr& dataset) {
  // Under another name it lives on.
  if (basic_info(dataset->id(), output_.action()).rc > 1 ||
      !released_.insert(dataset->object->place()).second)
    return;
  const std::vector<DatasetPtr> scales = scales_of(*dataset);
  for (unsigned axis = 0; axis < scales.size(); ++axis) {
    if (!scales[axis]) continue;
    if (!scales[axis]->shape.empty())
      deserted_.emplace(scales[axis]->object->place(), dimension_length(*scales[axis]));
    to_detach_.push_back({dataset, scales[axis], axis});
  }
}

void Ties::transfer(const DatasetPtr& old, const DatasetPtr& longer) {
  const std::vector<DatasetPtr> scales = scales_of(*old);
  for (unsigned axis = 0; axis < scales.size(); ++axis) {
    if (scales[axis])
      transferred_.push_back(
          {longer, axis, output_.opened->path_at(scales[axis]->object->place()).substr(1)});
  }
}

void Ties::release_cleared() {
  std::vector<DatasetPtr> scales;
  for (const std::string& path : output_.cleared) {
    H5L_info_t link;
    if (path.empty() || H5Lget_info(output_.id(), path.c_str(), &link, H5P_DEFAULT) < 0 ||
        link.type != H5L_TYPE_HARD)
      continue;
    for (const haddr_t place : objects_within(open_inside(output_, path))) {
      const DatasetPtr dataset = dataset_at(output_.opened, place, output_.address_of(path));
      if (dataset) release(dataset);
      if (dataset && is_scale(dataset->id())) scales.push_back(dataset);
    }
  }
  for (const DatasetPtr& scale : scales) {
    if (lasting_uses(*scale).empty()) continue;
    throw Error("cannot replace {}: other arrays have a dimension scale there", scale->address)
        .hint("replace those with it");
  }
}

std::vector<ScaleUse> Ties::lasting_uses(const Dataset& scale) const {
  std::vector<ScaleUse> uses = uses_of(scale.id());
  std::erase_if(uses, [&](const ScaleUse& use) { return released_.contains(use.dataset); });
  return uses;
}

void Ties::require_replaceable(const DatasetPtr& dataset, const Item& item) {
  if (lasting_uses(*dataset).empty()) return pass_on_uses(dataset, item.path);
  const bool gets_values = is_bare_dimension(dataset->id()) &&
                           item.shape().size() == (is_own_scale(item) ? item.shape().size() : 1) &&
                           item.shape()[0] == dimension_length(*dataset) &&
                           !is_sparse(item.structure);
  if (!gets_values && !(options_.append && is_unlimited(*dataset))) {
    throw Error("cannot save {}: it is a dimension scale, which other arrays refer to",
                dataset->address)
        .hint("save it under another name");
  }
  pass_on_uses(dataset, item.path);
}

void Ties::pass_on_uses(const DatasetPtr& scale, const std::string& path) {
  if (const std::optional<int> id = dimension_id(scale->id())) inherited_ids_[path] = *id;
  for (const auto& [place, axis] : lasting_uses(*scale)) {
    const DatasetPtr user = dataset_at(output_.opened, place, scale->address);
    if (!user) continue;
    heirs_.push_back({user, static_cast<unsigned>(axis), path});
    to_detach_.push_back({user, scale, heirs_.back().axis});
  }
}

void Ties::untie() {
  for (const auto& [dataset, scale, axis] : std::exchange(to_detach_, {})) {
    output_.reserve(0);
    // It fails if another program has left the scale's list wrong, which is then no worse.
    H5DSdetach_scale(dataset->id(), scale->id(), axis);
  }
}

std::optional<Ties::Scale> Ties::find_scale(const std::string& path) const {
  if (const auto planned = scales_.find(path); planned != scales_.end()) return planned->second;
  const DatasetPtr dataset = item_paths_.contains(path) ? nullptr : find_dataset(output_, path);
  if (!dataset || dataset->shape.empty() || !is_scale(dataset->id())) return std::nullopt;
  const std::optional<Member> values = coordinates_in(dataset);
  if (dataset->shape.size() > 1 && !is_netcdf_variable(*dataset)) return std::nullopt;
  const auto deserted = deserted_.find(dataset->object->place());
  return Scale{dataset, deserted != deserted_.end() ? deserted->second : dimension_length(*dataset),
               values};
}

bool Ties::is_free(const std::string& path) const {
  const auto below = item_paths_.lower_bound(path + "/");
  return !item_paths_.contains(path) && (below == item_paths_.end() || !is_within(*below, path)) &&
         !exists(output_, path);
}

/// netCDF programs find a dimension by its name, in the nearest group that has one.
bool Ties::would_hide_a_dimension(const std::string& path) const {
  const std::string group = parent_member_path(path);
  for (std::string above = group; output_.is_netcdf && !above.empty();) {
    above = parent_member_path(above);
    const std::string outer = join_member_paths(above, last_name(path));
    const auto is_planned_below = [&](const Tie& tie) {
      return tie.scale == outer &&
             tie.dataset->address.starts_with(output_.address_of(group + "/"));
    };
    if (std::ranges::any_of(ties_, is_planned_below)) return true;
    const DatasetPtr scale = find_dataset(output_, outer);
    for (const ScaleUse& use : scale ? lasting_uses(*scale) : std::vector<ScaleUse>()) {
      if (output_.opened->path_at(use.dataset).starts_with("/" + group + "/")) return true;
    }
  }
  return false;
}

/// netCDF would then have two variables of one name.
bool Ties::has_renamed_variable(const std::string& path) const {
  return output_.is_netcdf &&
         !is_free(before_last_name(path) + std::string(renamed_by_netcdf) + last_name(path));
}

/// No coordinates are lost, but those of the array that is being replaced, to its new ones.
bool Ties::gives_way(const Scale& scale, const Wanted& wanted) const {
  const bool is_bare = is_bare_dimension(scale.dataset->id());
  if (is_bare && wanted.values && scale.length == wanted.length) return true;
  const bool is_unused =
      (deserted_.contains(scale.dataset->object->place()) || (is_bare && scale.length == 0)) &&
      lasting_uses(*scale.dataset).empty();
  return is_unused && (is_bare || (wanted.values && scale.values));
}

Ties::Scale Ties::write_scale(const Wanted& wanted, const std::string& path) const {
  const StoreOptions storing{.append = wanted.grows};
  if (wanted.values) {
    Item item = item_copying(*wanted.values, path);
    const ElementEncodingPtr encoding = element_encoding_in(item.metadata);
    if (encoding && (encoding->kind != ElementEncoding::Kind::cf || item.records))
      item.metadata = without_element_encoding(std::move(item.metadata));
    if (output_.is_netcdf) item = as_netcdf_coordinates(std::move(item), output_.address_of(path));
    return {write_dataset(output_, item, storing), wanted.length, wanted.values, true,
            wanted.origin};
  }
  return {write_unfilled(output_, path, wanted.length, storing), wanted.length, std::nullopt, true};
}

std::string Ties::scale_for(const Wanted& wanted, const std::string& group) {
  for (const auto& [path, scale] : scales_) {
    if (!output_.is_netcdf && !wanted.origin.empty() && scale.origin == wanted.origin &&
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
      if (found && output_.is_netcdf) break;
    }
    // xarray takes no dimension twice in one array.
    const auto is_used = [&](const Tie& tie) {
      return wanted.name.empty() && tie.scale == path && tie.dataset == ties_.back().dataset;
    };
    if (std::any_of(ties_.end() - std::min<Index>(std::ssize(ties_), max_dimensions), ties_.end(),
                    is_used))
      continue;
    if (!scale || !wanted.fits(*scale)) {
      if (scale ? scales_.contains(path) || !gives_way(*scale, wanted) : !is_free(path)) continue;
      if ((wanted.values && has_renamed_variable(path)) || (!scale && would_hide_a_dimension(path)))
        continue;
      if (scale) pass_on_uses(scale->dataset, path);
      scale = write_scale(wanted, path);
    }
    scales_.emplace(path, *scale);
    if (attempt > 0 && !wanted.name.empty()) {
      warn(Error("{} has another '{}', so {} will call this dimension '{}'", output_.file->name(),
                 wanted.name, output_.is_netcdf ? "netCDF" : "xarray", name)
               .hint("to avoid this, save it in a group or a file of its own"));
    }
    return path;
  }
}

void Ties::plan(std::span<const Item> items, std::span<const DatasetPtr> datasets) {
  std::vector<std::pair<Tie, Wanted>> axes;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Item& item = items[index];
    item_paths_.insert(item.path);
    const bool has_heirs = std::any_of(heirs_.begin(), heirs_.end(),
                                       [&](const Tie& heir) { return heir.scale == item.path; });
    if (!datasets[index] || (!item.structure && !has_heirs)) continue;
    const Shape& shape = datasets[index]->shape;
    if (has_heirs || is_own_scale(item)) {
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
                            was_scale && !output_.is_netcdf
                                ? lone_string(find_attribute(item.metadata, "NAME"))
                                : ""};
      if (item.structure && item.structure->dimensions[0].name != last_name(item.path))
        ties_.push_back({datasets[index], 0, "", item.structure->dimensions[0].name});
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
  // Those without coordinates can share the scales of those with them.
  std::stable_partition(axes.begin(), axes.end(),
                        [](const auto& axis) { return axis.second.values.has_value(); });
  const Lock lock;
  for (const auto& [tie, wanted] : axes) {
    const std::string group = tie.scale;
    ties_.push_back({tie.dataset, tie.axis, "", tie.label});
    ties_.back().scale = scale_for(wanted, group);
  }
}

std::map<std::string, DatasetPtr> Ties::tie() {
  const std::string action = output_.action();
  std::map<std::string, DatasetPtr> linked;
  ties_.insert(ties_.end(), heirs_.begin(), heirs_.end());
  ties_.insert(ties_.end(), transferred_.begin(), transferred_.end());
  for (const auto& [path, scale] : scales_) {
    if (scale.needs_link) link(output_, scale.dataset->id(), path);
    if (scale.needs_link && scale.values) linked[path] = scale.dataset;
    if (const auto id = inherited_ids_.find(path); id != inherited_ids_.end())
      set_dimension_id(output_, scale.dataset->id(), id->second);
    if (is_scale(scale.dataset->id())) continue;
    const std::string name = !scale.values
                                 ? formatted("{}.{:10}", bare_dimension_mark, scale.length)
                             : scale.title.empty() ? last_name(path)
                                                   : scale.title;
    output_.reserve(0);
    check(H5DSset_scale(scale.dataset->id(), name.c_str()), action);
  }
  for (const auto& [dataset, axis, scale, label] : ties_) {
    output_.reserve(0);
    // To netCDF a label is an attribute, and one that its classic model lacks.
    if (!label.empty() && !output_.is_netcdf)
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

}  // namespace ndc::hdf5
