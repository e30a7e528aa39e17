#include "io/hdf5/ties.h"

#include <hdf5_hl.h>

#include <algorithm>

#include "engine/core/warnings.h"
#include "io/hdf5/dataset_writer.h"
#include "io/hdf5/links.h"

namespace ndc::hdf5 {
namespace {

std::string parent_of(const std::string& path) {
  return path.substr(0, path.find('/') == path.npos ? 0 : path.rfind('/'));
}

/// A 1-D array under the name of its own dimension is that dimension's scale, as in netCDF. So is
/// the copy of a scale under its old name.
bool is_own_scale(const Item& item) {
  const Strings names = dimension_names_in(item.structure);
  if (names.size() != 1 || (item.records && table_in(*item.records))) return false;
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
  return length == scale.length &&
         (!values || (scale.values && are_same_coordinates(*values, *scale.values)));
}

void Ties::release(const DatasetPtr& dataset) {
  // Under another name it lives on.
  if (basic_info(dataset->id(), output_.action()).rc > 1 ||
      !released_.insert(dataset->object->place()).second)
    return;
  const std::vector<DatasetPtr> scales = scales_of(*dataset);
  for (unsigned axis = 0; axis < scales.size(); ++axis) {
    if (!scales[axis]) continue;
    deserted_.insert(scales[axis]->object->place());
    to_detach_.push_back({dataset, scales[axis], axis});
  }
}

std::vector<ScaleUse> Ties::lasting_uses(const Dataset& scale) const {
  std::vector<ScaleUse> uses = uses_of(scale.id());
  std::erase_if(uses, [&](const ScaleUse& use) { return released_.contains(use.dataset); });
  return uses;
}

void Ties::require_replaceable(const DatasetPtr& dataset, const Item& item) {
  if (lasting_uses(*dataset).empty()) return;
  if (!is_bare_dimension(dataset->id()) || item.shape() != Shape{dimension_length(*dataset)} ||
      is_sparse(item.structure)) {
    throw Error("cannot save {}: it is a dimension scale, which other arrays refer to",
                dataset->address)
        .hint("save it under another name");
  }
  pass_on_uses(dataset, item.path);
}

void Ties::pass_on_uses(const DatasetPtr& scale, const std::string& path) {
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
  const bool is_replaced = std::count(item_paths_.begin(), item_paths_.end(), path) > 0;
  const DatasetPtr dataset = is_replaced ? nullptr : find_dataset(output_, path);
  if (!dataset || dataset->shape.size() != 1 || !is_scale(dataset->id())) return std::nullopt;
  return Scale{dataset, dimension_length(*dataset), coordinates_in(dataset)};
}

bool Ties::is_free(const std::string& path) const {
  const auto is_in_the_way = [&](const std::string& other) {
    return other == path || other.starts_with(path + "/");
  };
  return std::none_of(item_paths_.begin(), item_paths_.end(), is_in_the_way) &&
         H5Lexists(output_.id(), path.c_str(), H5P_DEFAULT) <= 0;
}

/// No coordinates are lost, but those of the array that is being replaced, to its new ones.
bool Ties::gives_way(const Scale& scale, const Wanted& wanted) const {
  if (!scale.values && scale.length == wanted.length) return true;
  return deserted_.contains(scale.dataset->object->place()) &&
         lasting_uses(*scale.dataset).empty() && (wanted.values || !scale.values);
}

Ties::Scale Ties::write_scale(const Wanted& wanted, const std::string& path) const {
  const StoreOptions storing{.append = wanted.grows};
  if (wanted.values)
    return {write_dataset(output_, item_copying(*wanted.values, path), storing), wanted.length,
            wanted.values, true};
  return {write_unfilled(output_, path, wanted.length, storing), wanted.length, std::nullopt, true};
}

std::string Ties::scale_for(const Wanted& wanted, const std::string& group) {
  for (const auto& [path, scale] : scales_) {
    if (wanted.values && scale.origin == address_of(*wanted.values) && wanted.fits(scale))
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
      above = parent_of(above);
      const std::string outer = join_member_paths(above, name);
      if (const std::optional<Scale> found = find_scale(outer); found && wanted.fits(*found))
        std::tie(path, scale) = std::pair(outer, found);
    }
    // xarray takes no dimension twice in one array.
    const auto is_used = [&](const Tie& tie) {
      return wanted.name.empty() && tie.scale == path && tie.dataset == ties_.back().dataset;
    };
    if (std::any_of(ties_.begin(), ties_.end(), is_used)) continue;
    if (!scale || !wanted.fits(*scale)) {
      if (scale ? scales_.contains(path) || !gives_way(*scale, wanted) : !is_free(path)) continue;
      if (scale) pass_on_uses(scale->dataset, path);
      scale = write_scale(wanted, path);
    }
    scales_.emplace(path, *scale);
    if (attempt > 0 && !wanted.name.empty()) {
      warn(Error("{} has another '{}', so netCDF and xarray will call this dimension '{}'",
                 output_.file->name(), wanted.name, name)
               .hint("h5py and ndc show its own name; to avoid this, save it in a group or a file "
                     "of its own"));
    }
    return path;
  }
}

void Ties::plan(std::span<const Item> items, std::span<const DatasetPtr> datasets) {
  std::vector<std::pair<Tie, Wanted>> axes;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Item& item = items[index];
    item_paths_.push_back(item.path);
    const bool has_heirs = std::any_of(heirs_.begin(), heirs_.end(),
                                       [&](const Tie& heir) { return heir.scale == item.path; });
    if (!datasets[index] || (!item.structure && !has_heirs)) continue;
    const Shape& shape = datasets[index]->shape;
    if (has_heirs || is_own_scale(item)) {
      const std::optional<Member> own = item.metadata.is_dimension_scale && item.structure
                                            ? item.structure->dimensions[0].coordinates()
                                            : std::nullopt;
      const Lock lock;
      scales_[item.path] = {datasets[index],
                            shape[0],
                            open_dataset(datasets[index], {.raw = true}),
                            false,
                            own ? address_of(*own) : "",
                            own ? lone_string(item.metadata.attributes->find("NAME")) : ""};
      if (item.structure && item.structure->dimensions[0].name != last_name(item.path))
        ties_.push_back({datasets[index], 0, "", item.structure->dimensions[0].name});
      continue;
    }
    for (unsigned axis = 0; axis < shape.size(); ++axis) {
      const Dimension& dimension = item.structure->dimensions[axis];
      axes.push_back(
          {{datasets[index], axis, parent_of(item.path), dimension.name},
           {dimension.name, shape[axis], dimension.coordinates(), options_.append && axis == 0}});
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
  for (const auto& [path, scale] : scales_) {
    if (scale.needs_link) link(output_, scale.dataset->id(), path);
    if (scale.needs_link && scale.values) linked[path] = scale.dataset;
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
    if (!label.empty()) check(H5DSset_label(dataset->id(), axis, label.c_str()), action);
    if (!scale.empty())
      check(H5DSattach_scale(dataset->id(), scales_.at(scale).dataset->id(), axis), action);
  }
  return linked;
}

}  // namespace ndc::hdf5
