#include "io/hdf5/appended_rows.h"

#include <algorithm>

#include "engine/core/warnings.h"
#include "io/appending.h"
#include "io/hdf5/conventions.h"
#include "io/hdf5/dataset_writer.h"
#include "io/hdf5/links.h"

namespace ndc::hdf5 {
namespace {

/// Throws if a longer copy could not take the dataset's place for all who use it.
void require_own_elements(const Dataset& dataset) {
  const H5O_info_t info = basic_info(dataset.id(), "read " + dataset.address);
  const bool is_elsewhere =
      H5Pget_layout(dataset.creation) == H5D_VIRTUAL || H5Pget_external_count(dataset.creation) > 0;
  if (info.rc <= 1 && !is_elsewhere) return;
  throw Error("cannot append to {}: it cannot grow, and {}", dataset.address,
              is_elsewhere ? "its elements are in other files"
                           : "it has another name, which would keep the old rows")
      .hint("save the concatenation instead");
}

/// The scale of the first axis, if it is unlimited.
DatasetPtr growing_scale(const Dataset& dataset) {
  const DatasetPtr scale = scales_of(dataset).at(0);
  return scale && scale->limits()[0] == H5S_UNLIMITED ? scale : nullptr;
}

/// As `lat` does in a file of arrays along time and lat, to which it adds no rows.
bool labels_only_later_axes(const Item& coordinates, std::span<const Item> items) {
  const Strings own = dimension_names_in(coordinates.structure);
  if (own.size() != 1 || !("/" + coordinates.path).ends_with("/" + own[0])) return false;
  bool is_used = false;
  for (const Item& item : items) {
    const Strings names = dimension_names_in(item.structure);
    if (&item == &coordinates || names.empty()) continue;
    if (names[0] == own[0]) return false;
    is_used = is_used || std::count(names.begin(), names.end(), own[0]) > 0;
  }
  return is_used;
}

}  // namespace

std::vector<Item> with_coordinates_to_append(const Output& output, std::span<const Item> given) {
  std::vector<Item> items;
  std::copy_if(given.begin(), given.end(), std::back_inserter(items), [&](const Item& item) {
    const Lock lock;
    return !labels_only_later_axes(item, given) || !find_dataset(output, item.path);
  });
  for (const Item& item : std::vector(items)) {
    const std::optional<Member> added =
        item.structure ? item.structure->dimensions[0].coordinates() : std::nullopt;
    const Lock lock;
    const DatasetPtr old = item.is_group() ? nullptr : find_dataset(output, item.path);
    const DatasetPtr scale = old && !old->shape.empty() ? growing_scale(*old) : nullptr;
    const std::optional<Member> before =
        scale && scale->shape[0] == old->shape[0] ? coordinates_in(scale) : std::nullopt;
    if (!before || stores_encoded_numbers(old->id())) continue;
    const std::string path = output.opened->path_at(scale->object->place()).substr(1);
    if (std::any_of(items.begin(), items.end(),
                    [&](const Item& other) { return other.path == path; }))
      continue;
    if (added && old->shape.size() == item.shape().size() &&
        kind_name(*before) == kind_name(*added) && !stores_encoded_numbers(scale->id())) {
      items.push_back(item_copying(*added, path));
      continue;
    }
    warn(Error("the new rows of {} have no coordinates of {} to add to {}", old->address,
               kind_name(*before), scale->address)
             .hint("append those to it too; a slice such as x[0:1] keeps its coordinates, where "
                   "x[0] has none"));
  }
  return items;
}

DatasetPtr append_to(const Output& output, const DatasetPtr& old, Item& item, StoreOptions options,
                     std::vector<DatasetPtr>& extended, Ties& ties) {
  std::optional<Lock> lock(std::in_place);
  if (stores_encoded_numbers(old->id())) {
    throw Error("cannot append to {}: its numbers are packed, or in MATLAB's order", old->address)
        .hint("save the concatenation under another name");
  }
  const Member before = open_dataset(old, {.raw = true});
  const Index rows = rows_added(before, item);
  const Member named = open_dataset(old, {});
  const bool extends = can_extend(*old, item, rows);
  const bool stays_tied = extends && (growing_scale(*old) || !scales_of(*old)[0]);
  if (!stays_tied) ties.release(old);
  lock.reset();
  const StructurePtr dimensions = appended_dimensions(named, item);
  item.structure = stays_tied ? nullptr : dimensions;
  if (extends) {
    extended.push_back(old);
    extend(output, *old, item, rows);
    lock.emplace();
    return std::make_shared<Dataset>(old->object, old->address);
  }
  lock.emplace();
  is_taken(output, item, true);
  require_own_elements(*old);
  const Metadata metadata = metadata_of(before);
  if (options.chunks.empty()) options.chunks = metadata.chunks;
  if (!options.compression && !metadata.filters.empty()) {
    const std::string& last = metadata.filters.back();
    options.compression = Compression::parse(last == "zstd" || last == "lzf" ? last : "gzip");
  }
  Item longer = appended(before, item);
  if (dimensions) longer.metadata.spent_attributes.emplace_back("DIMENSION_LABELS");
  lock.reset();
  return write_dataset(output, longer, options, old.get());
}

}  // namespace ndc::hdf5
