#include "io/formats/hdf5/writer/append_plan.h"

#include <algorithm>
#include <set>

#include "engine/base/warnings.h"
#include "io/conventions/saving/appending.h"
#include "io/formats/hdf5/dimensions.h"
#include "io/formats/hdf5/writer/links.h"

namespace ndc::io::hdf5 {
namespace {

DatasetPtr dataset_for(const Output& output, const Item& item) {
  const Lock lock;
  return item.is_group() ? nullptr : find_dataset(output, item.path);
}

Member decoded(const DatasetPtr& dataset) {
  const Lock lock;
  return open_dataset(dataset, {});
}

/// In a group of arrays along time and lat, those that begin with lat, and a single value such as a
/// grid mapping, get no rows. They must be as the file has them.
void drop_fixed_arrays(const Output& output, std::vector<Item>& items) {
  std::set<std::string> later_axes = later_dimensions(items);
  // Where one dimension is unlimited, the file has said which axis grows.
  std::set<std::string> limited;
  bool has_unlimited = false;
  for (const Item& item : items) {
    const DatasetPtr old = dataset_for(output, item);
    const Strings names = dimension_names_in(item.structure);
    if (!old || names.empty() || names[0].empty()) continue;
    const Lock lock;
    const DatasetPtr scale = old->shape.empty() || is_scale(old->id()) ? old : scales_of(*old)[0];
    const bool grows = is_unlimited(scale ? *scale : *old);
    has_unlimited = has_unlimited || grows;
    if (!grows) limited.insert(names[0]);
  }
  if (has_unlimited) later_axes.merge(limited);
  for (Item& item : items) {
    const Strings names = dimension_names_in(item.structure);
    item.is_fixed = !names.empty() && later_axes.contains(names[0]);
  }
  std::set<haddr_t> seen;
  std::erase_if(items, [&, is_group = items.size() > 1](const Item& item) {
    const DatasetPtr old = dataset_for(output, item);
    if (!old || !is_group) return false;
    // Two links to one dataset add their rows once.
    if (!seen.insert(old->object->place()).second) return true;
    const Strings names = dimension_names_in(item.structure);
    const Member before = decoded(old);
    if (!shape_of(before).empty() && (names.empty() || !later_axes.contains(names[0])))
      return false;
    require_repeated(item, before);
    return true;
  });
}

/// The items of a save that lie along one unlimited dimension.
struct Records {
  DatasetPtr scale;
  std::vector<std::size_t> items = {};
  Index most_rows = 0;  ///< The most that any of their datasets has, except the scale.
  Index added_rows = 0;
  std::optional<Member> added_coordinates = {};
  std::optional<std::size_t> own_item = {};  ///< The scale's, if it is saved too.
};

std::map<haddr_t, Records> records_of(const Output& output, std::span<const Item> items) {
  std::map<haddr_t, Records> all;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Item& item = items[index];
    const DatasetPtr old = dataset_for(output, item);
    if (!old || old->shape.empty()) continue;
    const bool has_rows = item.shape().size() == shape_of(decoded(old)).size();
    const std::optional<Member> coordinates =
        has_rows && item.structure ? item.structure->dimensions[0].coordinates() : std::nullopt;
    const Lock lock;
    const DatasetPtr scale = is_scale(old->id()) ? old : scales_of(*old)[0];
    if (!scale || !is_unlimited(*scale)) continue;
    Records& records = all.try_emplace(scale->object->place(), Records{scale}).first->second;
    records.items.push_back(index);
    if (scale == old) {
      records.own_item = index;
      continue;
    }
    records.most_rows = std::max(records.most_rows, old->shape[0]);
    records.added_rows =
        std::max(records.added_rows, has_rows && !item.shape().empty() ? item.shape()[0] : 1);
    if (!coordinates) continue;
    if (records.added_coordinates &&
        !are_same_coordinates(*records.added_coordinates, *coordinates))
      throw Error("cannot append to {}: the new rows of its variables have different coordinates",
                  scale->address)
          .hint("append them one by one");
    records.added_coordinates = coordinates;
  }
  return all;
}

/// Where the new coordinates begin among those that the variables have not reached, as after
/// another variable was appended first. Nothing if they are all new.
std::optional<Index> find_overlap(const Member& known, Index written, const Records& records) {
  const Member added = coordinates_like(known, *records.added_coordinates, 0);
  const Index count = shape_of(added)[0];
  if (count == 0 || written <= records.most_rows) return std::nullopt;
  const Member ahead = coordinates_like(known, known, records.most_rows);
  const Index length = written - records.most_rows;
  for (const Index probe : {Index{0}, count - 1}) {
    for (Index start = 0; start < length; ++start) {
      if (!have_same_labels(ahead, start, added, probe, 1)) continue;
      if (probe == 0 && have_same_labels(ahead, start, added, 0, std::min(count, length - start)))
        return records.most_rows + start;
      throw Error(
          "cannot append to {}: it has some of the new coordinates, but with others between them",
          records.scale->address)
          .hint("append the rows one by one, as x[n:n + 1]");
    }
  }
  return std::nullopt;
}

}  // namespace

AppendPlan plan_append(const Output& output, std::vector<Item> items) {
  drop_fixed_arrays(output, items);
  AppendPlan plan{std::move(items)};
  for (const auto& [place, records] : records_of(output, plan.items)) {
    const Lock lock;
    std::optional<Member> known = coordinates_in(records.scale);
    if (known && records.added_coordinates)
      known = comparable_with(*known, *records.added_coordinates);
    const std::string path = output.opened->path_at(place).substr(1);
    const Index written = records.scale->shape[0];
    Index first = std::max(records.most_rows, records.own_item ? written : 0);
    Index first_coordinate = first;
    if (known && records.added_coordinates) {
      require_same_quantity(metadata_of(*known), metadata_of(*records.added_coordinates),
                            records.scale->address);
      const std::optional<Index> overlap = find_overlap(*known, written, records);
      first = overlap.value_or(dimension_length(*records.scale));
      first_coordinate = overlap ? written : first;
      const Index skipped = std::min(first_coordinate - first, records.added_rows);
      if (output.is_netcdf() && skipped < records.added_rows)
        require_new_bounds(path, *known, plan.items, [&](const std::string& bounds) {
          return find_dataset(output, bounds) != nullptr;
        });
      Item& own = records.own_item ? plan.items[*records.own_item] : plan.items.emplace_back();
      own = item_copying(coordinates_like(*known, *records.added_coordinates, skipped), path);
    } else if (known && !records.own_item && first + records.added_rows != written) {
      warn(Error("the new rows along {} have no coordinates, and go to position {} of its {}",
                 records.scale->address, first, written)
               .hint("append coordinates to it too; a slice such as x[0:1] keeps its own, where "
                     "x[0] has none"));
    }
    for (const std::size_t index : records.items) plan.first_rows[plan.items[index].path] = first;
    plan.first_rows[path] = first_coordinate;
  }
  return plan;
}

}  // namespace ndc::io::hdf5
