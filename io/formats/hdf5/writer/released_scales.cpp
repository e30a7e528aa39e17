#include "io/formats/hdf5/writer/released_scales.h"

#include <hdf5_hl.h>
#include <algorithm>
#include "io/formats/hdf5/dimension_ids.h"
#include "io/formats/hdf5/writer/links.h"

namespace ndc::io::hdf5 {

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

void ReleasedScales::release(const DatasetPtr& dataset) {
  // A dataset that has another name stays in the file.
  if (basic_info(dataset->id(), output_.action()).rc > 1 ||
      !released_.insert(dataset->object->place()).second)
    return;
  const std::vector<DatasetPtr> scales = scales_of(*dataset);
  for (unsigned axis = 0; axis < scales.size(); ++axis) {
    if (!scales[axis]) continue;
    if (!scales[axis]->shape.empty())
      former_lengths_.emplace(scales[axis]->object->place(), dimension_length(*scales[axis]));
    to_detach_.push_back({dataset, scales[axis], axis});
  }
}

void ReleasedScales::transfer(const DatasetPtr& old, const DatasetPtr& longer) {
  const std::vector<DatasetPtr> scales = scales_of(*old);
  for (unsigned axis = 0; axis < scales.size(); ++axis) {
    if (scales[axis])
      transferred_.push_back(
          {longer, axis, output_.opened->path_at(scales[axis]->object->place()).substr(1)});
  }
}

void ReleasedScales::release_cleared() {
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

std::vector<ScaleUse> ReleasedScales::lasting_uses(const Dataset& scale) const {
  std::vector<ScaleUse> uses = uses_of(scale.id());
  std::erase_if(uses, [&](const ScaleUse& use) { return released_.contains(use.dataset); });
  return uses;
}

void ReleasedScales::require_replaceable(const DatasetPtr& dataset, const Item& item) {
  if (lasting_uses(*dataset).empty()) return pass_on_uses(dataset, item.path);
  const bool gets_values = is_bare_dimension(dataset->id()) &&
                           item.shape().size() == (is_own_scale(item) ? item.shape().size() : 1) &&
                           item.shape()[0] == dimension_length(*dataset) &&
                           !is_sparse(item.structure);
  if (!gets_values && !(appends_ && is_unlimited(*dataset))) {
    throw Error("cannot save {}: it is a dimension scale, which other arrays refer to",
                dataset->address)
        .hint("save it under another name");
  }
  pass_on_uses(dataset, item.path);
}

void ReleasedScales::pass_on_uses(const DatasetPtr& scale, const std::string& path) {
  if (const std::optional<int> id = dimension_id(scale->id())) inherited_ids_[path] = *id;
  for (const auto& [place, axis] : lasting_uses(*scale)) {
    const DatasetPtr user = dataset_at(output_.opened, place, scale->address);
    if (!user) continue;
    passed_on_.push_back({user, static_cast<unsigned>(axis), path});
    to_detach_.push_back({user, scale, passed_on_.back().axis});
  }
}

void ReleasedScales::detach() {
  for (const auto& [dataset, scale, axis] : std::exchange(to_detach_, {})) {
    output_.reserve(0);
    // This fails if another program has left the scale's list of uses wrong. Ignoring that makes
    // the file no worse.
    H5DSdetach_scale(dataset->id(), scale->id(), axis);
  }
}

bool ReleasedScales::has_passed_on(const std::string& path) const {
  return std::ranges::count(passed_on_, path, &ScaleAttachment::scale) > 0;
}

std::optional<Index> ReleasedScales::former_length(const Dataset& scale) const {
  const auto found = former_lengths_.find(scale.object->place());
  return found != former_lengths_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<int> ReleasedScales::inherited_id(const std::string& path) const {
  const auto found = inherited_ids_.find(path);
  return found != inherited_ids_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<ScaleAttachment> ReleasedScales::reattachments() const {
  std::vector<ScaleAttachment> all = passed_on_;
  all.insert(all.end(), transferred_.begin(), transferred_.end());
  return all;
}

}  // namespace ndc::io::hdf5
